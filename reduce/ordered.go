package reduce

import (
	"bytes"
	"encoding/binary"

	"viewd/internal/plan"
	"viewd/internal/row"
)

// Order makes ordered values: rows behind a sort key, so that the byte order in which
// batches keep values is the order that a query asked for.
//
// An ordered value is the key of the ORDER BY terms, the key of the columns that break
// ties, the row, and where the first two end, as four bytes each.
type Order struct {
	Terms []plan.SortKey
	// Ties is the kinds of the row's first columns, which break ties. Unknown passes one over.
	Ties []row.Kind
}

const orderedTrailer = 8

// Append appends the ordered value of fields: one for each term, and then the row.
func (o Order) Append(dst, fields []byte) []byte {
	start := len(dst)
	var d row.Datum
	for _, term := range o.Terms {
		d, fields = row.Next(fields)
		dst = appendSortKey(dst, term.Expr.Type.Kind, d, term.Descending, term.NullsFirst)
	}
	termsEnd, rest := len(dst)-start, fields
	for _, kind := range o.Ties {
		if d, rest = row.Next(rest); kind != row.Unknown {
			dst = appendSortKey(dst, kind, d, false, false)
		}
	}
	tiesEnd := len(dst) - start
	dst = binary.LittleEndian.AppendUint32(append(dst, fields...), uint32(termsEnd))
	return binary.LittleEndian.AppendUint32(dst, uint32(tiesEnd))
}

func appendSortKey(dst []byte, kind row.Kind, d row.Datum, descending, nullsFirst bool) []byte {
	const first, middle, last = 0, 1, 2
	switch {
	case d == nil && nullsFirst:
		return append(dst, first)
	case d == nil:
		return append(dst, last)
	}
	start := len(dst) + 1
	dst = row.AppendSortKey(append(dst, middle), kind, d)
	for i := start; descending && i < len(dst); i++ {
		dst[i] = ^dst[i]
	}
	return dst
}

// RowOf returns the row of an ordered value.
func RowOf(ordered []byte) []byte {
	return ordered[binary.LittleEndian.Uint32(ordered[len(ordered)-4:]) : len(ordered)-orderedTrailer]
}

// peers reports whether two ordered values tie on every ORDER BY term.
func peers(a, b []byte) bool {
	terms := func(ordered []byte) []byte {
		return ordered[:binary.LittleEndian.Uint32(ordered[len(ordered)-orderedTrailer:])]
	}
	return bytes.Equal(terms(a), terms(b))
}

// Top returns the logic that keeps limit ordered values after the first offset. With an
// offset of zero its outputs can be reduced again.
func Top(offset, limit int64, withTies bool) Logic {
	return func(wave *Wave) {
		for i := range wave.Len() {
			_, values := wave.Input(i)
			skip, take := offset, limit
			var last []byte
			for _, v := range values {
				skipped := min(skip, max(v.Diff, 0))
				count := v.Diff - skipped
				if skip -= skipped; count <= 0 {
					continue
				}
				if take <= 0 && (!withTies || last == nil || !peers(last, v.Value)) {
					break
				}
				if !withTies {
					count = min(count, take)
				}
				wave.Emit(i, v.Value, count)
				take, last = max(take-count, 0), v.Value
			}
		}
	}
}

// Logic that can fail says so in its output, which starts with a field that is NULL
// or the message.
func appendFailure(dst []byte, message string) []byte { return row.Append(dst, row.Datum(message)) }

const (
	maxArraySize    = 256 << 20
	tooLargeMessage = "an aggregate's array would be larger than 256 MiB"
)

// Collect returns the logic of array_agg. Each ordered value's row ends with whether it
// counts and its element. The output is a failure field and the array. With distinct,
// peers are one element.
func Collect(distinct bool) Logic {
	var out []byte
	var fields []row.Datum
	return func(wave *Wave) {
		for i := range wave.Len() {
			_, values := wave.Input(i)
			var last []byte
			var mark int
			out, mark = row.Begin(row.Append(out[:0], nil))
			for _, v := range values {
				fields = row.Split(fields[:0], RowOf(v.Value))
				counts, element := fields[len(fields)-2], fields[len(fields)-1]
				if counts == nil || !row.Bool(counts) || v.Diff < 0 || distinct && last != nil && peers(last, v.Value) {
					continue
				}
				for copies := int64(0); copies < v.Diff && len(out) <= maxArraySize && (copies == 0 || !distinct); copies++ {
					out = row.Append(out, element)
				}
				last = v.Value
			}
			switch {
			case len(out) > maxArraySize:
				out = appendFailure(out[:0], tooLargeMessage)
			case last != nil: // otherwise the field that Begin opened is NULL
				out = row.End(out, mark)
			}
			wave.Emit(i, out, 1)
		}
	}
}
