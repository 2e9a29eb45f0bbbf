package row

import (
	"encoding/hex"
	"strconv"

	"viewd/internal/row/datetime"
)

// AppendText appends what ::text gives for d, which is not NULL.
func AppendText(dst []byte, k Kind, d Datum) []byte {
	switch k {
	case Boolean:
		return strconv.AppendBool(dst, Bool(d))
	case Int2, Int4, Int8:
		return strconv.AppendInt(dst, Int(d), 10)
	case Numeric:
		return appendDecimalText(dst, d)
	case Float4, Float8:
		return appendFloatText(dst, k, Float(d), false)
	case Date:
		return datetime.AppendDate(dst, Int(d))
	case Timestamp:
		return datetime.AppendTimestamp(dst, Int(d), ' ', "")
	case Timestamptz:
		return datetime.AppendTimestamp(dst, Int(d), ' ', "+00")
	case Time:
		return datetime.AppendTime(dst, Int(d))
	case Interval:
		return datetime.AppendSpan(dst, SpanOf(d))
	case JSONB:
		return appendSpacedJSON(dst, d)
	case UUID:
		return appendUUIDText(dst, d)
	case Bytea:
		return hex.AppendEncode(append(dst, `\x`...), d)
	case Text, Varchar, Unknown:
		return append(dst, d...)
	}
	return appendArrayText(dst, k.Element(), d)
}

// AppendOutput appends what PostgreSQL's output function gives: AppendText, but t or f for a boolean.
func AppendOutput(dst []byte, k Kind, d Datum) []byte {
	if k == Boolean {
		return AppendText(dst, k, d)[:len(dst)+1]
	}
	return AppendText(dst, k, d)
}

// AppendJSON appends d as to_jsonb gives it, without spaces. NULL gives null.
func AppendJSON(dst []byte, k Kind, d Datum) []byte {
	if d == nil {
		return append(dst, "null"...)
	}
	if k.IsArray() {
		return appendArrayJSON(dst, k.Element(), d)
	}
	switch k {
	case Boolean, Int2, Int4, Int8:
		return AppendText(dst, k, d)
	case Numeric:
		if !isSpecialDecimal(d) {
			return appendDecimalText(dst, d)
		}
	case Float4, Float8:
		if v := Float(d); isFinite(v) {
			return appendFloatText(dst, k, v, true)
		}
	case Timestamp:
		return append(datetime.AppendTimestamp(append(dst, '"'), Int(d), 'T', ""), '"')
	case Timestamptz:
		return append(datetime.AppendTimestamp(append(dst, '"'), Int(d), 'T', "+00:00"), '"')
	case JSONB:
		return append(dst, d...)
	case Text, Varchar, Unknown:
		return AppendJSONString(dst, d)
	case Bytea:
		return append(hex.AppendEncode(append(dst, `"\\x`...), d), '"')
	case UUID, Date, Time, Interval:
	}
	return append(AppendText(append(dst, '"'), k, d), '"')
}
