package envelope

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"viewd/internal/format"
	"viewd/internal/plan"
)

// envelopeFields is the fields that make up every envelope, whichever the table has.
type envelopeFields struct {
	deleted                              format.Field // flattened Debezium
	op, before, after, ddl, tableChanges format.Field // Debezium
	row, diff                            format.Field
	database, table, kind, data, isDDL   format.Field // Maxwell and Canal
}

func declareFields(value *format.JSONReader) envelopeFields {
	return envelopeFields{
		deleted: value.Field("__deleted"),
		op:      value.Field("op"), before: value.Field("before"), after: value.Field("after"),
		ddl: value.Field("ddl"), tableChanges: value.Field("tableChanges"),
		row: value.Field("row"), diff: value.Field("diff"),
		database: value.Field("database"), table: value.Field("table"), kind: value.Field("type"),
		data: value.Field("data"), isDDL: value.Field("isDdl"),
	}
}

// likeness is an envelope that a value is plainly in.
type likeness struct {
	envelope plan.Envelope
	carriers []string // the fields that hold its rows
}

// recognise returns the envelope whose shape the value has, or nil for a plain row.
func (f *envelopeFields) recognise() *likeness {
	switch {
	case f.op.Present() && f.isDebezium():
		return &likeness{plan.Debezium, []string{"before", "after"}}
	case f.diff.Present() && f.diff.Kind() == format.Number && f.row.Kind() == format.Object:
		return &likeness{plan.Diff, []string{"row"}}
	case !f.database.Present() || !f.table.Present() || f.kind.Kind() != format.String:
		return nil
	case f.data.Kind() == format.Object:
		return &likeness{plan.Maxwell, []string{"data"}}
	case f.data.Kind() == format.Array || f.isDDL.Present():
		return &likeness{plan.Canal, []string{"data"}}
	}
	return nil
}

func (f *envelopeFields) isDebezium() bool {
	isRow := func(kind format.Kind) bool { return kind == format.Object || kind == format.Null }
	op := f.op.Text()
	return len(op) == 1 && strings.IndexByte("cudrtm", op[0]) >= 0 && (isRow(f.before.Kind()) || isRow(f.after.Kind()))
}

// explains reports whether the table means to read such values as plain rows: it has
// a column for what they carry, or finds every one of its columns in this one.
func (d *Decoder) explains(other *likeness) bool {
	if slices.ContainsFunc(other.carriers, d.hasColumn) {
		return true
	}
	for i, c := range d.table.Columns {
		if d.row.Presence(i) == format.Absent && (c.Used || d.transcoder == nil || d.transcoder.Misfit() != nil) {
			return false
		}
	}
	return true
}

// hasColumn reports whether a column reads this field, or something inside it.
func (d *Decoder) hasColumn(field string) bool {
	return slices.ContainsFunc(d.table.Columns, func(c plan.TableColumn) bool {
		outermost, _, _ := strings.Cut(c.Path, ".")
		return c.Metadata == "" && strings.EqualFold(cmp.Or(outermost, c.Name), field)
	})
}

func (d *Decoder) wrongEnvelope(other *likeness) error {
	return d.badValue(fmt.Sprintf("the table's envelope is '%s', but the value is in envelope '%s', so set envelope = '%[2]s'",
		d.table.Envelope, other.envelope))
}

// notThisEnvelope is the error of a value that lacks what the table's envelope needs.
func (d *Decoder) notThisEnvelope(cause string) error {
	switch other := d.fields.recognise(); {
	case other == nil:
		return d.badValue(cause + "; for plain rows set envelope = 'upsert' or 'append'")
	case other.envelope != d.table.Envelope:
		return d.wrongEnvelope(other)
	}
	return d.badValue(cause)
}
