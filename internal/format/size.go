package format

import (
	"encoding/binary"

	"viewd/internal/row"
)

// longestScalar is more than the text of any value of a fixed size. The longest is the
// least float, which JSON writes without an exponent.
const longestScalar = 352

// SizeBound is at least what a value adds to a key or a row in any format, beyond what
// NULL would. It reads no text, so most rows need not be encoded to know that they fit.
func SizeBound(t row.Type, d row.Datum) int {
	switch k := t.Kind; {
	case d == nil:
		return 0
	case k.IsArray():
		size := longestScalar
		for element := range row.Elements(d) {
			size += 8 + 2*SizeBound(t.Element(), element) // a text key escapes its elements again
		}
		return size
	case k == row.Numeric:
		scale, _ := binary.Uvarint(d)
		return longestScalar + 3*len(d) + int(scale) + int(max(t.Scale, 0))
	}
	return longestScalar + len(`\u0000`)*len(d)
}
