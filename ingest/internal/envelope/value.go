package envelope

import (
	"slices"

	"viewd/internal/format"
	"viewd/internal/plan"
	"viewd/internal/row"
)

// valueColumn is a field of Change.Value.
type valueColumn struct {
	column      int
	keyPosition int // where the key has it too, or -1
}

// layOut lists the fields of Change.Value, and the NOT NULL columns outside the key.
func layOut(table *plan.Table) (columns []valueColumn, required []int) {
	for _, column := range table.ValueColumns() {
		columns = append(columns, valueColumn{column, slices.Index(table.Key, column)})
	}
	for column, c := range table.Columns {
		if c.NotNull && !slices.Contains(table.Key, column) {
			required = append(required, column)
		}
	}
	return columns, required
}

// buildValue builds the change's Value and Kept from the row, once its Key is built.
func (d *Decoder) buildValue() error {
	change := &d.change[0]
	value := change.Value
	for position, c := range d.valueColumns {
		open, mark := row.Begin(value)
		out, presence, err := d.row.Append(open, c.column)
		if presence != format.Given && c.keyPosition >= 0 {
			out, presence, err = d.key.record.Append(open, c.keyPosition)
		}
		switch {
		case err != nil:
			return bad(d.table.Columns[c.column].Name, d.row.Text(c.column), err.Error())
		case presence == format.Given:
			value = row.End(out, mark)
			continue
		case presence == format.Unavailable:
			change.Kept = append(change.Kept, position)
		}
		value = row.Append(value, nil)
	}
	change.Value = value
	return d.checkRequired()
}

// checkRequired enforces NOT NULL, on columns that no view reads as well.
func (d *Decoder) checkRequired() error {
	for _, column := range d.required {
		switch name := d.table.Columns[column].Name; d.row.Presence(column) {
		case format.Absent:
			return bad(name, d.document, "a missing field violates the column's NOT NULL constraint")
		case format.IsNull:
			return bad(name, []byte("null"), "null violates the column's NOT NULL constraint")
		case format.Unavailable, format.Given:
		}
	}
	return nil
}
