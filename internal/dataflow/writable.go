package dataflow

import (
	"fmt"
	"slices"

	"viewd/internal/plan"
	"viewd/internal/plan/viewformat"
	"viewd/internal/row"
)

// writable fails the stored rows of a view that have a value which its formats cannot write.
func (b *builder) writable(planned *plan.View, stored *stream) *stream {
	key, value := planned.Stored()
	if planned.Keyed && planned.KeyFormat != planned.Format {
		stored = b.writableAs(planned.KeyFormat, planned, key, stored)
	}
	return b.writableAs(planned.Format, planned, slices.Concat(key, value), stored)
}

// writableAs checks the first fields of each stored row, which are these columns.
func (b *builder) writableAs(f plan.Format, planned *plan.View, columns []int, stored *stream) *stream {
	checkValue := viewformat.Checker(f)
	if checkValue == nil {
		return stored
	}
	id := identify("writable").text(string(f))
	for _, i := range columns {
		id = id.column(planned.Columns[i])
	}
	check := func(dst, input []byte) ([]byte, bool, error) {
		rest := input
		for _, i := range columns {
			var d row.Datum
			d, rest = row.Next(rest)
			if err := checkValue(planned.Columns[i].Type, d); err != nil {
				return dst, false, fmt.Errorf("column %q: %w", planned.Columns[i].Name, err)
			}
		}
		return append(dst, input...), true, nil
	}
	return b.transform(id, stored, true, func() rowFunc { return check })
}
