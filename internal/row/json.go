package row

import (
	"bytes"
	"cmp"
)

// JSONType is what a jsonb value is at its top.
type JSONType uint8

// The JSON types, in PostgreSQL's order.
const (
	JSONNull JSONType = iota
	JSONString
	JSONNumber
	JSONBoolean
	JSONArray
	JSONObject
)

// JSONTypeOf classifies a jsonb datum.
func JSONTypeOf(d Datum) JSONType {
	switch d[0] {
	case 'n':
		return JSONNull
	case '"':
		return JSONString
	case 't', 'f':
		return JSONBoolean
	case '[':
		return JSONArray
	case '{':
		return JSONObject
	}
	return JSONNumber
}

// cutToken divides normalised JSON after its first scalar or punctuation mark.
func cutToken(text []byte) (token, rest []byte) {
	n := 1
	switch text[0] {
	case '[', ']', '{', '}', ',', ':':
	case '"':
		for ; text[n] != '"'; n++ {
			if text[n] == '\\' {
				n++
			}
		}
		n++
	default:
		for n < len(text) && text[n] != ',' && text[n] != ']' && text[n] != '}' {
			n++
		}
	}
	return text[:n:n], text[n:]
}

// cutItem takes the first key or value from the inside of a container.
func cutItem(items []byte) (item, rest []byte) {
	rest = items
	for depth := 0; ; {
		switch rest[0] {
		case '[', '{':
			depth++
		case ']', '}':
			depth--
		}
		if _, rest = cutToken(rest); depth == 0 {
			return items[:len(items)-len(rest)], rest[min(len(rest), 1):]
		}
	}
}

func inside(container []byte) []byte { return container[1 : len(container)-1] }

func countItems(container []byte) (n int) {
	for items := inside(container); len(items) > 0; n++ {
		_, items = cutItem(items)
	}
	return n
}

// JSONField is the jsonb under a key, or NULL. It aliases d.
func JSONField(d Datum, key []byte) Datum {
	if JSONTypeOf(d) != JSONObject {
		return nil
	}
	var scratch [64]byte
	for items := inside(d); len(items) > 0; {
		var name, value []byte
		name, items = cutItem(items)
		value, items = cutItem(items)
		if bytes.Equal(unquote(scratch[:0], name), key) {
			return value
		}
	}
	return nil
}

// JSONElement is the jsonb at an index, or NULL. A negative index counts from the
// end, and as in PostgreSQL a scalar is an array of one. It aliases d.
func JSONElement(d Datum, index int64) Datum {
	if t := JSONTypeOf(d); t != JSONArray {
		if t != JSONObject && (index == 0 || index == -1) {
			return d
		}
		return nil
	}
	if index < 0 {
		index += int64(countItems(d))
	}
	for items := inside(d); len(items) > 0 && index >= 0; index-- {
		var item []byte
		if item, items = cutItem(items); index == 0 {
			return item
		}
	}
	return nil
}

// AppendUnquoted appends the text that a jsonb string holds.
func AppendUnquoted(dst []byte, d Datum) []byte {
	return append(dst, unquote(dst[len(dst):], d)...)
}

func appendSpacedJSON(dst, text []byte) []byte {
	for len(text) > 0 {
		var token []byte
		token, text = cutToken(text)
		if dst = append(dst, token...); token[0] == ',' || token[0] == ':' {
			dst = append(dst, ' ')
		}
	}
	return dst
}

func appendCanonicalJSON(dst, text []byte) []byte {
	for len(text) > 0 {
		var token []byte
		if token, text = cutToken(text); token[0] != '"' {
			token = trimFraction(token)
		}
		dst = append(dst, token...)
	}
	return dst
}

// compareJSON keeps PostgreSQL's exception: at the top, [] precedes every scalar.
func compareJSON(a, b []byte) int {
	switch aEmpty, bEmpty := string(a) == "[]", string(b) == "[]"; {
	case aEmpty && !bEmpty:
		return -1
	case bEmpty && !aEmpty:
		return 1
	}
	return compareJSONValues(a, b)
}

func compareJSONValues(a, b []byte) int {
	t := JSONTypeOf(a)
	if order := cmp.Compare(t, JSONTypeOf(b)); order != 0 || bytes.Equal(a, b) {
		return order
	}
	switch t {
	case JSONString:
		var aText, bText [64]byte
		return bytes.Compare(unquote(aText[:0], a), unquote(bText[:0], b))
	case JSONNumber:
		x, _ := parseDecimal(Type{Kind: Numeric}, a)
		y, _ := parseDecimal(Type{Kind: Numeric}, b)
		return x.Compare(y)
	case JSONNull, JSONBoolean:
		return bytes.Compare(a, b)
	case JSONArray, JSONObject:
	}
	order := cmp.Compare(countItems(a), countItems(b))
	for a, b = inside(a), inside(b); order == 0 && len(a) > 0; {
		var x, y []byte
		x, a = cutItem(a)
		y, b = cutItem(b)
		order = compareJSONValues(x, y)
	}
	return order
}
