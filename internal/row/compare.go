package row

import (
	"bytes"
	"cmp"
)

// Compare orders two datums that are not NULL as PostgreSQL does, giving -1, 0 or 1.
func Compare(k Kind, a, b Datum) int {
	switch k {
	case Int2, Int4, Int8, Date, Time, Timestamp, Timestamptz:
		return cmp.Compare(Int(a), Int(b))
	case Numeric:
		return DecimalOf(a).Compare(DecimalOf(b))
	case Float4, Float8:
		return compareFloats(Float(a), Float(b))
	case Interval:
		return SpanOf(a).Compare(SpanOf(b))
	case JSONB:
		return compareJSON(a, b)
	case Boolean, Text, Varchar, UUID, Bytea, Unknown:
	default:
		return compareArrays(k.Element(), a, b)
	}
	return bytes.Compare(a, b)
}

// AppendCanonical appends the one datum that stands for all that equal d, which
// is not NULL: numbers lose their trailing zeros, and -0 is 0.
func AppendCanonical(dst []byte, k Kind, d Datum) []byte {
	switch {
	case k.IsArray() && !k.Canonical():
		return appendCanonicalArray(dst, k.Element(), d)
	case k == Numeric:
		return AppendDecimal(dst, DecimalOf(d).Trim())
	case k == Interval:
		return AppendSpan(dst, SpanOf(d).Canonical())
	case k == JSONB:
		return appendCanonicalJSON(dst, d)
	case (k == Float4 || k == Float8) && Float(d) == 0:
		return AppendFloat(dst, 0)
	}
	return append(dst, d...)
}
