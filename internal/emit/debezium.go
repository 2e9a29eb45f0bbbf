package emit

import (
	"bytes"
	"errors"
)

// A Debezium event is eventBefore, the old row, eventAfter, the new row, eventOp, a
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

// appendEvent appends the event that takes a key from one row to another. One of them may be nil.
func appendEvent(dst, before, after []byte) []byte {
	op := byte('u')
	switch {
	case before == nil:
		op = 'c'
	case after == nil:
		op = 'd'
	}
	dst = appendRowOrNull(append(dst, eventBefore...), before)
	dst = appendRowOrNull(append(dst, eventAfter...), after)
	return append(append(append(dst, eventOp...), op), eventClose...)
}

func appendRowOrNull(dst, row []byte) []byte {
	if row == nil {
		return append(dst, noRow...)
	}
	return append(dst, row...)
}

// rowAfter returns the row that an event or a tombstone leaves under its key, or nil for none.
func rowAfter(event []byte) ([]byte, error) {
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
