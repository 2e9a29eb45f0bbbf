package dataflow

import (
	"fmt"

	"viewd/internal/format"
	"viewd/internal/plan"
	"viewd/internal/row"
)

// writable fails the stored rows of a view that have a value which Connect's types lack.
func (b *builder) writable(planned *plan.View, stored *stream) *stream {
	key, value := planned.Stored()
	switch {
	case planned.Format == plan.ConnectJSON:
	case planned.KeyFormat == plan.ConnectJSON && planned.Keyed:
		value = nil
	default:
		return stored
	}
	id := identify("writable")
	var columns []row.Column
	for _, part := range [...][]int{key, value} {
		for _, i := range part {
			id, columns = id.column(planned.Columns[i]), append(columns, planned.Columns[i])
		}
	}
	check := func(dst, input []byte) ([]byte, bool, error) {
		rest := input
		for _, column := range columns {
			var d row.Datum
			d, rest = row.Next(rest)
			if err := format.CheckConnect(column.Type, d); err != nil {
				return dst, false, fmt.Errorf("column %q: %w", column.Name, err)
			}
		}
		return append(dst, input...), true, nil
	}
	return b.transform(id, stored, true, func() rowFunc { return check })
}
