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
		depth += nesting(rest[0])
		if _, rest = cutToken(rest); depth == 0 {
			return items[:len(items)-len(rest)], rest[min(len(rest), 1):]
		}
	}
}

func inside(container []byte) []byte { return container[1 : len(container)-1] }

// isPunctuation reports whether c starts a token that starts no value.
func isPunctuation(c byte) bool { return c == ',' || c == ':' || c == ']' || c == '}' }

// countItems counts the keys and values up to the end of the open container, and returns what follows it.
func countItems(text []byte) (n int, rest []byte) {
	for depth := 0; depth >= 0 && len(text) > 0; _, text = cutToken(text) {
		if depth == 0 && !isPunctuation(text[0]) {
			n++
		}
		depth += nesting(text[0])
	}
	return n, text
}

// nesting is how a token that starts with c changes the depth.
func nesting(c byte) int {
	switch c {
	case '[', '{':
		return 1
	case ']', '}':
		return -1
	}
	return 0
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
		n, _ := countItems(inside(d))
		index += int64(n)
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
	for len(a) > 0 {
		x, aRest := cutToken(a)
		y, bRest := cutToken(b)
		if order := compareTokens(x, y); order != 0 {
			return cmp.Or(compareSizes(a, b), order)
		}
		a, b = aRest, bRest
	}
	return 0
}

// compareTokens gives punctuation no meaningful order: where that differs, so do the sizes.
func compareTokens(a, b []byte) int {
	if bytes.Equal(a, b) {
		return 0
	}
	switch t := JSONTypeOf(a); {
	case isPunctuation(a[0]) || isPunctuation(b[0]):
		return 1
	case t != JSONTypeOf(b):
		return cmp.Compare(t, JSONTypeOf(b))
	case t == JSONString:
		var aText, bText [64]byte
		return bytes.Compare(unquote(aText[:0], a), unquote(bText[:0], b))
	case t == JSONNumber:
		x, _ := parseDecimal(Type{Kind: Numeric}, a)
		y, _ := parseDecimal(Type{Kind: Numeric}, b)
		return x.Compare(y)
	}
	return bytes.Compare(a, b)
}

// compareSizes takes two documents from their first difference on. A container's
// size counts before its contents, so of those still open the outermost that differs decides.
func compareSizes(a, b []byte) (order int) {
	for len(a) > 0 {
		var aItems, bItems int
		aItems, a = countItems(a)
		bItems, b = countItems(b)
		order = cmp.Or(cmp.Compare(aItems, bItems), order)
	}
	return order
}
