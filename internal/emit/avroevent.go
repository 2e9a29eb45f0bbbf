package emit

import (
	"bytes"
	"errors"

	"viewd/internal/format"
)

var errNotAvroEvent = errors.New("it is not an Avro record of before, after and op")

// opLength is the length of a string of one letter, as Avro writes it.
const opLength = 2

// avroEvents writes and reads Debezium events in Avro. Their rows are as the encoder gives
// them: each starts with the frame that its event has.
type avroEvents struct {
	*format.AvroEncoder
}

func (e avroEvents) append(dst, before, after []byte) []byte {
	dst = e.appendRow(e.appendRow(append(dst, e.Frame()...), before), after)
	return append(dst, opLength, opOf(before, after))
}

// appendRow writes null also for a row of an earlier schema, which this one cannot spell.
func (e avroEvents) appendRow(dst, row []byte) []byte {
	record, current := bytes.CutPrefix(row, e.Frame())
	if !current {
		return append(dst, format.AvroNullBranch)
	}
	return append(append(dst, format.AvroValueBranch), record...)
}

// rowAfter lets an event of an earlier schema stand for its own row, which so equals no row of this one.
func (e avroEvents) rowAfter(event []byte) ([]byte, error) {
	if event == nil {
		return nil, nil
	}
	opAt := len(event) - 2
	if opAt < len(e.Frame()) || event[0] != e.Frame()[0] || event[opAt] != opLength {
		return nil, errNotAvroEvent
	}
	if event[opAt+1] == opDelete {
		return nil, nil
	}
	rows, current := bytes.CutPrefix(event[:opAt], e.Frame())
	if !current {
		return event, nil
	}
	_, rest, hasBefore := e.cutRow(rows)
	after, rest, hasAfter := e.cutRow(rest)
	if !hasBefore || !hasAfter || after == nil || len(rest) > 0 {
		return nil, errNotAvroEvent
	}
	return append(bytes.Clone(e.Frame()), after...), nil
}

func (e avroEvents) cutRow(data []byte) (record, rest []byte, ok bool) {
	if data, present := bytes.CutPrefix(data, []byte{format.AvroValueBranch}); present {
		return e.CutRecord(data)
	}
	rest, ok = bytes.CutPrefix(data, []byte{format.AvroNullBranch})
	return nil, rest, ok
}
