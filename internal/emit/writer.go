package emit

import (
	"strconv"

	"viewd/arrange"
	"viewd/internal/format"
	"viewd/internal/plan"
	"viewd/internal/row"
	"viewd/internal/topic"
)

// A diff message is diffOpen, the row, diffMiddle, the count and a closing brace.
const (
	diffOpen   = `{"row":`
	diffMiddle = `,"diff":`
)

// correction is one message's worth of change, encoded.
type correction struct {
	key  []byte // nil for a view without a key
	row  []byte // nil where an upsert's key has vanished
	diff int64  // for diff topics
}

// writer encodes one worker's rows.
type writer struct {
	upsert, keyed          bool
	keyEncoder, rowEncoder *format.JSONEncoder
	positions              []int // of each column among the stored fields

	reader          arrange.Reader
	stored, fields  []row.Datum
	key, row, value []byte
}

func newWriter(view *plan.View) *writer {
	key, value := view.Stored()
	w := &writer{upsert: view.Envelope == plan.Upsert, keyed: view.Keyed, rowEncoder: format.NewJSONEncoder(view.Columns)}
	var keyColumns []row.Column
	for _, column := range view.Key {
		keyColumns = append(keyColumns, view.Columns[column])
	}
	w.keyEncoder = format.NewJSONEncoder(keyColumns)
	for column := range view.Columns {
		w.positions = append(w.positions, plan.Field(key, value, column))
	}
	return w
}

// each visits the corrections that some batches add up to. One is valid only during its visit.
func (w *writer) each(batches []*arrange.Batch, visit func(correction)) {
	w.reader.Reset(batches)
	for key, ok := w.reader.NextKey(); ok; key, ok = w.reader.NextKey() {
		value, count := w.reader.NextCount()
		if count == 0 {
			continue
		}
		var c correction
		w.stored = row.Split(w.stored[:0], key.Bytes)
		if w.keyed {
			w.key = w.keyEncoder.Append(w.key[:0], w.stored)
			c.key = w.key
		}
		for ; count != 0; value, count = w.reader.NextCount() {
			switch {
			case !w.upsert:
				visit(correction{c.key, w.encodeRow(value), count})
			case count > 0: // the new row replaces the old one, which need not be named
				c.row = w.encodeRow(value)
			}
		}
		if w.upsert {
			visit(c)
		}
	}
	w.reader.Reset(nil)
}

// encodeRow completes the row whose key fields are in w.stored.
func (w *writer) encodeRow(value []byte) []byte {
	keyFields := len(w.stored)
	all := row.Split(w.stored, value)
	w.stored, w.fields = all[:keyFields], w.fields[:0]
	for _, position := range w.positions {
		w.fields = append(w.fields, all[position])
	}
	w.row = w.rowEncoder.Append(w.row[:0], w.fields)
	return w.row
}

func (w *writer) write(out *topic.Records, c correction) {
	if w.upsert {
		out.Add(c.key, c.row)
		return
	}
	w.value = append(append(w.value[:0], diffOpen...), c.row...)
	// Without a key the row chooses the partition, so that a retraction follows its insertion.
	route := len(w.value)
	w.value = append(strconv.AppendInt(append(w.value, diffMiddle...), c.diff, 10), '}')
	out.AddRouted(c.key, w.value, route)
}
