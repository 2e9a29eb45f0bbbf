package envelope

import (
	"fmt"

	"viewd/internal/format"
	"viewd/internal/row"
)

// canalRows reads the elements of Canal's "data" and "old", each as a document of its own.
type canalRows struct {
	row, old   *format.JSONReader
	rows, olds [][]byte
	mysqlType  format.Field
}

func newCanalRows(value *format.JSONReader) *canalRows {
	return &canalRows{row: format.NewJSONReader(), old: format.NewJSONReader(), mysqlType: value.Field("mysqlType")}
}

func (d *Decoder) canalEvent() ([]Change, error) {
	f := &d.fields
	if f.kind.Kind() != format.String {
		return nil, d.notThisEnvelope(`a Canal event needs "type"`)
	}
	op := unknownOperation
	switch string(f.kind.Text()) {
	case "INSERT":
		op = insertRow
	case "UPDATE":
		op = updateRow
	case "DELETE":
		op = deleteRow
	case "TRUNCATE":
		return d.truncate()
	case "ALTER":
		return nil, d.alteration()
	}
	noRows := f.data.Kind() == format.Null || f.data.Kind() == format.Missing || string(f.data.Text()) == "[]"
	if op == unknownOperation && (f.isDDL.Kind() == format.True || f.isDDL.Present() && noRows) {
		return nil, nil
	}
	if ours, err := d.fromSource(); !ours {
		return nil, err
	}
	return d.canalBatch(op)
}

func (d *Decoder) canalBatch(op operation) ([]Change, error) {
	switch data, old := d.fields.data.Kind(), d.binlog.old.Kind(); {
	case op == unknownOperation:
		return nil, d.notThisEnvelope(fmt.Sprintf(`Canal has no rows of "type" %q`, d.fields.kind.Text()))
	case data != format.Array:
		return nil, d.notThisEnvelope(fmt.Sprintf(`Canal's "data" must be an array of rows, but holds %s`, data))
	case old != format.Array && old != format.Null && old != format.Missing:
		return nil, d.badValue(fmt.Sprintf(`Canal's "old" must be an array, but holds %s`, old))
	}
	c := d.binlog.canal
	if c.rows, c.olds = d.fields.data.AppendElements(c.rows[:0]), c.olds[:0]; op == updateRow {
		c.olds = d.binlog.old.AppendElements(c.olds)
	}
	typed := c.mysqlType.Kind() == format.Object
	d.row.SetLatin1(typed)
	d.before.SetLatin1(typed)
	d.binlog.changes = d.binlog.changes[:0]
	room := row.GrowthLimit(len(d.message.Value))
	for i := range max(len(c.rows), len(c.olds)) {
		before := len(d.binlog.changes)
		if err := d.canalRow(op, i); err != nil {
			return nil, err
		}
		for _, change := range d.binlog.changes[before:] {
			room -= len(change.Key) + len(change.Value)
		}
		// A NULL takes a byte in a row, and none in the message.
		if room += len(d.valueColumns); room < 0 {
			return nil, d.badValue(row.ErrGrowth.Error())
		}
	}
	return d.binlog.net(), nil
}

func (d *Decoder) canalRow(op operation, i int) error {
	c, keyChanged := d.binlog.canal, false
	if i < len(c.olds) {
		if err := c.old.Read(c.olds[i]); err != nil || c.old.Kind() != format.Object && c.old.Kind() != format.Null {
			return bad("", c.olds[i], `each element of Canal's "old" must be an object`)
		}
		keyChanged = d.oldHasKey()
	}
	switch {
	case keyChanged && len(c.olds) != len(c.rows):
		return d.badValue(fmt.Sprintf(`a key changed, but of which row is not known: "data" has %d and "old" has %d`, len(c.rows), len(c.olds)))
	case i >= len(c.rows):
		return nil
	}
	if err := c.row.Read(c.rows[i]); err != nil || c.row.Kind() != format.Object {
		return bad("", c.rows[i], `each element of Canal's "data" must be a row`)
	}
	return d.collectRow(op, keyChanged)
}
