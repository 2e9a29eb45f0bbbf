package inspect

import (
	"bytes"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// value is valid JSON, or empty for a field that is missing.
type value jsontext.Value

// member is a field of an object.
type member struct {
	name string
	value
}

// object is an object's fields as written.
type object []member

// parseJSON reads a key or a value, without any Connect wrapper. The schema is empty if there is none.
func parseJSON(data []byte) (payload, schema value, ok bool) {
	text := bytes.Trim(bytes.TrimPrefix(data, []byte("\ufeff")), " \t\r\n")
	if len(text) > 0 && !jsontext.Value(text).IsValid() {
		return nil, nil, false
	}
	o := value(text).object()
	if schema = o.get("schema"); len(o) == 2 && o.has("payload") && o.has("schema") && (schema.isObject() || schema.isNull()) {
		return o.get("payload"), schema, true
	}
	return text, nil, true
}

func (v value) startsWith(oneOf string) bool {
	return len(v) > 0 && strings.IndexByte(oneOf, v[0]) >= 0
}

func (v value) isNull() bool    { return len(v) == 0 || v[0] == 'n' }
func (v value) isObject() bool  { return v.startsWith("{") }
func (v value) isArray() bool   { return v.startsWith("[") }
func (v value) isString() bool  { return v.startsWith(`"`) }
func (v value) isBoolean() bool { return v.startsWith("tf") }
func (v value) isNumber() bool  { return v.startsWith("-0123456789") }

// text is a string's content, nothing for null, and any other value as written.
func (v value) text() string {
	var text string
	if v.isNull() || v.isString() && json.Unmarshal(v, &text) == nil {
		return text
	}
	return string(v)
}

// parts lists an array's elements, or an object's names and values in turn.
func (v value) parts() []value {
	decoder := jsontext.NewDecoder(bytes.NewReader(v))
	var parts []value
	for _, err := decoder.ReadToken(); err == nil && decoder.PeekKind() != '}' && decoder.PeekKind() != ']'; {
		var part jsontext.Value
		if part, err = decoder.ReadValue(); err == nil {
			end := int(decoder.InputOffset())
			parts = append(parts, v[end-len(part):end])
		}
	}
	return parts
}

// elements is nil for anything but an array.
func (v value) elements() []value {
	if !v.isArray() {
		return nil
	}
	return v.parts()
}

// object is nil for anything but an object.
func (v value) object() object {
	if !v.isObject() {
		return nil
	}
	o := object{}
	for pair := range slices.Chunk(v.parts(), 2) {
		o = append(o, member{pair[0].text(), pair[1]})
	}
	return o
}

func (o object) get(name string) value {
	for _, m := range o {
		if m.name == name {
			return m.value
		}
	}
	return nil
}

func (o object) has(name string) bool { return len(o.get(name)) > 0 }

func (o object) names() []string {
	names := make([]string, len(o))
	for i, m := range o {
		names[i] = m.name
	}
	return names
}

func texts(values []value) []string {
	list := make([]string, len(values))
	for i, v := range values {
		list[i] = v.text()
	}
	return list
}

func every[T any](items []T, holds func(T) bool) bool {
	return !slices.ContainsFunc(items, func(item T) bool { return !holds(item) })
}

// commonest is the label that most items have, and on a tie the one that got there first.
func commonest[T any, Label comparable](items []T, label func(T) Label) (best Label, count int) {
	counts := map[Label]int{}
	for _, item := range items {
		l := label(item)
		if counts[l]++; counts[l] > count {
			best, count = l, counts[l]
		}
	}
	return best, count
}
