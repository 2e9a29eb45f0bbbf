package row

import (
	"encoding/binary"

	"viewd/internal/row/datetime"
)

// Span is the value of an interval. (A time's datum is microseconds since midnight, by AppendInt.)
type Span = datetime.Span

// AppendSpan appends the datum of an interval: its three parts as varints.
func AppendSpan(dst []byte, v Span) []byte {
	return binary.AppendVarint(binary.AppendVarint(binary.AppendVarint(dst, int64(v.Months)), int64(v.Days)), v.Microseconds)
}

// SpanOf decodes what AppendSpan wrote.
func SpanOf(d Datum) Span {
	months, a := binary.Varint(d)
	days, b := binary.Varint(d[a:])
	microseconds, _ := binary.Varint(d[a+b:])
	return Span{Months: int32(months), Days: int32(days), Microseconds: microseconds}
}

// ParseInterval reads a literal such as INTERVAL '1:30' HOUR TO MINUTE, and drops
// what is smaller than its last field. fieldMask is the range that PostgreSQL's
// parser puts first in the type's modifiers, or 0 if there is none.
func ParseInterval(text []byte, fieldMask int) (Span, error) {
	return datetime.ParseSpan(text, fieldMask)
}

// RoundSpan applies the precision of interval(p).
func RoundSpan(v Span, t Type) (Span, error) {
	if !t.Modified {
		return v, nil
	}
	return v.Round(t.Precision)
}

func parseSpan(t Type, text []byte) (Span, error) {
	v, err := ParseInterval(text, 0)
	if err != nil {
		return v, err
	}
	return RoundSpan(v, t)
}
