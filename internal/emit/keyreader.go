package emit

import (
	"bytes"

	"viewd/internal/expr"
	"viewd/internal/format"
	"viewd/internal/plan"
	"viewd/internal/row"
)

// keyReader finds the stored key that a message key was written from.
//
// Its reading is only a guess, which is believed if writing it gives the same bytes:
// no two stored keys are written alike.
type keyReader struct {
	rows      storedRows
	types     []row.Type
	json      *format.JSONReader
	record    *format.Record
	canonical *expr.Program // what the view does to its key columns

	fields, stored []byte
}

func newKeyReader(view *plan.View) *keyReader {
	r := &keyReader{rows: storedRows{writer: newWriter(view)}, json: format.NewJSONReader()}
	var columns []format.Column
	var canonical []*expr.Expr
	for i, index := range view.Key {
		column := view.Columns[index]
		r.types = append(r.types, column.Type)
		columns = append(columns, format.Column{Column: column, Decimals: format.DecimalsAsText})
		canonical = append(canonical, expr.Canonical(expr.Published(expr.Column(i, column.Type))))
	}
	r.record, r.canonical = r.json.Record(columns), expr.Compile(nil, canonical)
	return r
}

// read returns the stored key, which is valid until the next call.
func (r *keyReader) read(message []byte) (stored []byte, ok bool) {
	if r.fields = r.fields[:0]; !r.readFields(message) {
		return nil, false
	}
	var err error
	if r.stored, _, err = r.canonical.Run(r.stored[:0], r.fields); err != nil || !r.writable() {
		return nil, false
	}
	r.rows.enter(r.stored)
	return r.stored, bytes.Equal(r.rows.message, message)
}

func (r *keyReader) readFields(message []byte) bool {
	var mark int
	var err error
	if r.rows.view.KeyFormat == plan.Text {
		r.fields, mark = row.Begin(r.fields)
		if r.fields, err = row.Parse(r.fields, r.types[0], message); err == nil {
			r.fields = row.End(r.fields, mark)
		}
		return err == nil
	}
	if avro, is := r.rows.keyEncoder.(*format.AvroEncoder); is {
		var ok bool
		r.fields, ok = avro.AppendFields(r.fields, message)
		return ok
	}
	if r.json.Read(message) != nil {
		return false
	}
	for i := range r.types {
		if r.record.Presence(i) != format.Given {
			r.fields = row.Append(r.fields, nil)
			continue
		}
		r.fields, mark = row.Begin(r.fields)
		if r.fields, _, err = r.record.Append(r.fields, i); err != nil {
			return false
		}
		r.fields = row.End(r.fields, mark)
	}
	return true
}

// writable reports whether the key's encoder may be given the stored key.
func (r *keyReader) writable() bool {
	f := r.rows.view.KeyFormat
	rest, check := r.stored, format.Checker(f)
	for _, t := range r.types {
		var d row.Datum
		d, rest = row.Next(rest)
		if f == plan.Text && d == nil || check != nil && check(t, d) != nil {
			return false
		}
	}
	return true
}
