package format

import (
	"fmt"

	"viewd/internal/format/jsonscan"
	"viewd/internal/row"
)

// fromArray converts each element as a column of the elements' type would.
func (x *converter) fromArray(dst []byte, element *recordColumn, array *jsonscan.Value) ([]byte, error) {
	position, end := 0, len(dst)+row.GrowthLimit(len(array.Raw))
	for v := range array.Elements() {
		switch position++; {
		case v.Kind == Null:
			dst = row.Append(dst, nil)
		case v.Kind == Array && element.Type.Kind != row.JSONB:
			return dst, row.ErrMultidimensional
		default:
			x.element = v
			field, mark := row.Begin(dst)
			field, err := x.convert(field, element, &x.element)
			if err != nil {
				return dst, fmt.Errorf("element %d: %w", position, err)
			}
			if dst = row.End(field, mark); len(dst) > end {
				return dst, row.ErrGrowth
			}
		}
	}
	return dst, nil
}
