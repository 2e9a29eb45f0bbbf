package emit

import (
	"bytes"
	"errors"

	"viewd/internal/format"
)

// A Debezium event in JSON is eventBefore, the old row, eventAfter, the new row, eventOp, a
// letter and eventClose. It has no time and no source position: a row's change alone
// decides its bytes.
const (
	eventBefore = `{"before":`
	eventAfter  = `,"after":`
	eventOp     = `,"op":"`
	eventClose  = `"}`
	noRow       = "null"
)

var errNotDebezium = errors.New(`it is not of the form {"before":...,"after":...,"op":...}`)

// events is how one format writes Debezium's envelope around its rows.
type events interface {
	// append appends the event that takes a key from one row to another. One of them may be nil.
	append(dst, before, after []byte) []byte
	// rowAfter returns the row that an event or a tombstone leaves under its key, or nil for none.
	rowAfter(event []byte) ([]byte, error)
}

func eventsOf(rows format.Encoder) events {
	if avro, ok := rows.(*format.AvroEncoder); ok {
		return avroEvents{avro}
	}
	return jsonEvents{}
}

const opDelete = 'd'

func opOf(before, after []byte) byte {
	switch {
	case before == nil:
		return 'c'
	case after == nil:
		return opDelete
	}
	return 'u'
}

type jsonEvents struct{}

func (jsonEvents) append(dst, before, after []byte) []byte {
	dst = appendRowOrNull(append(dst, eventBefore...), before)
	dst = appendRowOrNull(append(dst, eventAfter...), after)
	return append(append(append(dst, eventOp...), opOf(before, after)), eventClose...)
}

func appendRowOrNull(dst, row []byte) []byte {
	if row == nil {
		return append(dst, noRow...)
	}
	return append(dst, row...)
}

func (jsonEvents) rowAfter(event []byte) ([]byte, error) {
	if event == nil {
		return nil, nil
	}
	_, rest, hasBefore := cutRow(event, eventBefore)
	after, rest, hasAfter := cutRow(rest, eventAfter)
	if !hasBefore || !hasAfter || !bytes.HasPrefix(rest, []byte(eventOp)) {
		return nil, errNotDebezium
	}
	return after, nil
}

// cutRow takes a label, and the object or null after it, off the front of text. It only
// matches braces, because a row is kept as bytes, however deep it is.
func cutRow(text []byte, label string) (row, rest []byte, ok bool) {
	text, labelled := bytes.CutPrefix(text, []byte(label))
	if !labelled || !bytes.HasPrefix(text, []byte("{")) {
		rest, null := bytes.CutPrefix(text, []byte(noRow))
		return nil, rest, labelled && null
	}
	for i, depth, quoted := 0, 0, false; i < len(text); i++ {
		switch c := text[i]; {
		case c == '\\':
			i++
		case c == '"':
			quoted = !quoted
		case quoted:
		case c == '{':
			depth++
		case c == '}':
			if depth--; depth == 0 {
				return text[:i+1], text[i+1:], true
			}
		}
	}
	return nil, nil, false
}
