package emit

import (
	"fmt"

	"viewd/internal/format"
	"viewd/internal/plan"
	"viewd/internal/plan/viewformat"
	"viewd/internal/row"
	"viewd/internal/topic"
)

// correction is one message's worth of change, encoded.
type correction struct {
	key    []byte // nil for a view without a key
	row    []byte // nil where the key of a keyed envelope has vanished
	before []byte // for Debezium topics: the row that the topic holds, or nil
	diff   int64  // for diff and append topics
}

// writer encodes one worker's rows.
type writer struct {
	view                   *plan.View
	replaces               bool // whether a record replaces its key's row
	keyEncoder, rowEncoder format.Encoder
	events                 events
	diffs                  diffs
	positions              []int // of each column among the stored fields

	stored, fields          []row.Datum
	key, row, before, value []byte
	refusal                 error // about the first correction that the envelope could not carry
}

func newWriter(view *plan.View) *writer {
	key, value := view.Stored()
	w := &writer{view: view, replaces: view.Envelope.Keyed(), keyEncoder: viewformat.KeyEncoder(view), rowEncoder: viewformat.RowEncoder(view)}
	w.key = []byte{} // so that an empty text key is not null
	w.events, w.diffs = eventsOf(w.rowEncoder), diffsOf(w.rowEncoder)
	for column := range view.Columns {
		w.positions = append(w.positions, plan.Field(key, value, column))
	}
	return w
}

// encodeKey encodes the key fields in w.stored.
func (w *writer) encodeKey() []byte {
	w.key = w.keyEncoder.Append(w.key[:0], w.stored)
	return w.key
}

// encodeRow completes the row whose key fields are in w.stored, in a buffer.
func (w *writer) encodeRow(buffer *[]byte, value []byte) []byte {
	keyFields := len(w.stored)
	all := row.Split(w.stored, value)
	w.stored, w.fields = all[:keyFields], w.fields[:0]
	for _, position := range w.positions {
		w.fields = append(w.fields, all[position])
	}
	*buffer = w.rowEncoder.Append((*buffer)[:0], w.fields)
	return *buffer
}

func (w *writer) write(out *topic.Records, c correction) {
	switch w.view.Envelope {
	case plan.Debezium:
		w.value = w.events.append(w.value[:0], c.before, c.row)
		if out.Add(c.key, w.value); c.row == nil {
			out.Add(c.key, nil) // lets compaction forget the key
		}
	case plan.Append:
		w.writeCopies(out, c)
	case plan.Diff:
		w.writeDiff(out, c)
	default:
		out.Add(c.key, c.row)
	}
}

func (w *writer) writeCopies(out *topic.Records, c correction) {
	if c.diff < 0 && w.refusal == nil {
		w.refusal = fmt.Errorf("topic %s holds a row that view %q no longer has, and envelope 'append' cannot take it back: %.200q; give the view a new topic",
			w.view.Topic, w.view.Name, c.row)
	}
	for range c.diff {
		out.Add(c.key, c.row)
	}
}

func (w *writer) writeDiff(out *topic.Records, c correction) {
	value, from, to := w.diffs.write(w.value, c.row, c.diff)
	// Without a key the row chooses the partition, so that a retraction follows its insertion.
	out.AddRouted(c.key, value, from, to)
	w.value = value
}
