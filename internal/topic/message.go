package topic

import (
	"encoding/binary"
	"iter"
)

// Message is one record of a partition. A nil Key or Value is null, which differs
// from empty.
type Message struct {
	Offset    int64
	Timestamp int64 // milliseconds since 1970
	Key       []byte
	Value     []byte
	Headers   Headers
}

// Headers is a record's headers as Kafka encodes them, so that they cost nothing
// until read: a varint count, then each name and value after its varint length.
// Empty means none.
type Headers []byte

// Header is one header. A nil Value is null.
type Header struct {
	Name  string
	Value []byte
}

// EncodeHeaders packs headers.
func EncodeHeaders(headers ...Header) Headers {
	out := binary.AppendVarint(nil, int64(len(headers)))
	for _, h := range headers {
		out = append(binary.AppendVarint(out, int64(len(h.Name))), h.Name...)
		if h.Value == nil {
			out = binary.AppendVarint(out, -1)
			continue
		}
		out = append(binary.AppendVarint(out, int64(len(h.Value))), h.Value...)
	}
	return out
}

// All yields each header's name and value, up to the first that is malformed.
func (h Headers) All() iter.Seq2[[]byte, []byte] {
	return func(yield func(name, value []byte) bool) {
		count, n := binary.Varint(h)
		if n <= 0 {
			return
		}
		for rest := []byte(h[n:]); count > 0; count-- {
			name, afterName, nameOK := cutBytes(rest)
			value, afterValue, valueOK := cutBytes(afterName)
			if !nameOK || !valueOK || !yield(name, value) {
				return
			}
			rest = afterValue
		}
	}
}

// Get returns the value of the first header with this name, or nil.
func (h Headers) Get(name string) []byte {
	for have, value := range h.All() {
		if string(have) == name {
			return value
		}
	}
	return nil
}

func cutBytes(b []byte) (field, rest []byte, ok bool) {
	size, n := binary.Varint(b)
	switch {
	case n <= 0 || size > int64(len(b)-n):
		return nil, nil, false
	case size < 0:
		return nil, b[n:], true
	}
	return b[n : n+int(size)], b[n+int(size):], true
}
