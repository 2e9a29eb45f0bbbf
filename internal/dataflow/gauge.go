package dataflow

import (
	"fmt"
	"slices"

	"viewd/arrange"
	"viewd/internal/format"
	"viewd/internal/plan"
	"viewd/internal/plan/viewformat"
	"viewd/internal/row"
)

// gauge measures the records of one worker's rows.
type gauge struct {
	view                   *plan.View
	keyEncoder, rowEncoder format.Encoder
	stored                 []row.Column // the key's fields, and then the value's
	keyFields              int
	positions              []int // of each column among the stored fields
	// copies is 2 for a Debezium event. Counting a row as both before and after makes its
	// fate depend on itself alone, and any two rows that pass fit in one event.
	copies int
	nulls  int // the size of a record whose fields are all NULL

	reader      arrange.Reader
	all, fields []row.Datum
	encoded     []byte
}

func newGauge(view *plan.View) *gauge {
	key, value := view.Stored()
	g := &gauge{view: view, keyEncoder: viewformat.KeyEncoder(view), rowEncoder: viewformat.RowEncoder(view), keyFields: len(key), copies: 1}
	if view.Envelope == plan.Debezium {
		g.copies = 2
	}
	for _, column := range slices.Concat(key, value) {
		g.stored = append(g.stored, view.Columns[column])
	}
	for column := range view.Columns {
		g.positions = append(g.positions, plan.Field(key, value, column))
	}
	nulls := make([]row.Datum, len(view.Columns))
	if g.nulls = g.copies * len(g.rowEncoder.Append(nil, nulls)); view.KeyFormat != plan.Text {
		g.nulls += len(g.keyEncoder.Append(nil, nulls))
	}
	return g
}

// bound is at least size, and far cheaper.
func (g *gauge) bound(key, value []byte) int {
	size, rest := 0, key
	for i := range g.stored {
		if i == g.keyFields {
			rest = value
		}
		var d row.Datum
		d, rest = row.Next(rest)
		size += format.SizeBound(g.stored[i].Type, d)
	}
	return g.nulls + (g.copies+1)*size // a field may be in the key too
}

func (g *gauge) size(key, value []byte) int {
	g.all, g.fields = row.Split(row.Split(g.all[:0], key), value), g.fields[:0]
	for _, position := range g.positions {
		g.fields = append(g.fields, g.all[position])
	}
	g.encoded = g.rowEncoder.Append(g.encoded[:0], g.fields)
	size := g.copies * len(g.encoded)
	if g.view.Keyed {
		size += len(g.keyEncoder.Append(g.encoded[:0], g.all))
	}
	return size
}

func (g *gauge) tooLarge(key []byte, size, room int) string {
	subject, how := "the row with the key", ""
	if !g.view.Keyed {
		subject = "the row"
	}
	if g.copies > 1 {
		how = " as the before and after of an update"
	}
	return fmt.Sprintf("%s %s is too large for topic %s: it takes %d bytes%s, and max.message.bytes leaves room for %d; raise that setting, or publish less of the row",
		subject, describeKey(g.stored, key), g.view.Topic, size, how, room)
}
