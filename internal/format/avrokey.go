package format

import (
	"bytes"
	"encoding/binary"
	"math"
	"strconv"

	"viewd/internal/row"
)

// AppendFields undoes Append for the types that keys mostly have: not floats or arrays.
// It is lax, so the caller must see that the fields give the message again.
func (e *AvroEncoder) AppendFields(dst, message []byte) (fields []byte, ok bool) {
	rest, ok := bytes.CutPrefix(message, e.frame)
	for i := 0; ok && i < len(e.types); i++ {
		value := rest
		if rest, ok = skipAvroValue(e.types[i], value); !ok || value[0] == AvroNullBranch {
			dst = row.Append(dst, nil)
			continue
		}
		field, mark := row.Begin(dst)
		if field, ok = appendAvroDatum(field, e.types[i], value[1:len(value)-len(rest)]); ok {
			dst = row.End(field, mark)
		}
	}
	return dst, ok
}

func appendAvroDatum(dst []byte, t row.Type, value []byte) (_ []byte, ok bool) {
	number, size := binary.Varint(value)
	var err error
	switch k := t.Kind; {
	case k.IsArray() || k == row.Float4 || k == row.Float8:
		return dst, false
	case k == row.Boolean:
		return row.AppendBool(dst, number != 0), true
	case k.IsInteger() || k == row.Date:
		return row.AppendInt(dst, number), k == row.Int8 || number >= math.MinInt32 && number <= math.MaxInt32
	case k == row.Time || k == row.Timestamp || k == row.Timestamptz:
		if number -= avroTicks(t, 0); inMillis(t) {
			number *= microsPerMilli
		}
		return row.AppendInt(dst, number), true
	case k == row.Bytea:
		return append(dst, value[size:]...), true
	case k == row.Numeric && t.Modified:
		if number == 0 || number > maxDecimalBytes {
			return dst, false
		}
		dst, err = row.Parse(dst, t, strconv.AppendInt(append(appendUnscaled(nil, value[size:]), 'e'), -int64(connectScale(t)), 10))
	default:
		dst, err = row.Parse(dst, t, value[size:])
	}
	return dst, err == nil
}
