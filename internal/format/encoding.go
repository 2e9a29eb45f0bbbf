package format

import (
	"bytes"
	"fmt"
	"strconv"

	"viewd/internal/row"
)

// DecimalStrings says what a string in a numeric column holds.
type DecimalStrings uint8

// The choices.
const (
	DecimalsUnknown DecimalStrings = iota // a string is an error
	DecimalsAsText
	DecimalsAsBase64 // the unscaled value, big-endian two's complement
)

// meaning is what a value stands for, where its JSON kind does not tell.
type meaning uint8

const (
	literal         meaning = iota // what it says
	unknownDecimal                 // a string could be text or base64
	binaryDecimal                  // a string is an unscaled value in base64
	scalelessBinary                // the same, but nothing gives the scale
	variableDecimal                // an object is {"scale","value"}
	dayCount                       // a number is days since 1970
	instant                        // a number is units since 1970
	duration                       // a number is a time of day or an interval
	year                           // a number is a year
)

// encoding is how one column's values are written.
type encoding struct {
	meaning   meaning
	scale     int64 // of a binaryDecimal
	perSecond int64 // the unit of a number in a timestamp, time or interval column; 0 if not known
}

// explainUnit adds the unit to the error of a count, unless a schema gave it: it may be the wrong one.
func (e encoding) explainUnit(err error) error {
	unit, known := map[int64]string{1: "s", 1e3: "ms", 1e6: "us", 1e9: "ns"}[e.perSecond]
	if !known || e.meaning != literal {
		return err
	}
	return fmt.Errorf("%w; it was read as '%s', and the column's OPTIONS (unit ...) sets another unit", err, unit)
}

// encodingUnder is the column's encoding given its field's schema, which may be nil.
// What the schema says wins over the table's options.
func (c *Column) encodingUnder(s *schema) encoding {
	if s != nil {
		if e, known := s.logicalEncoding(); known {
			return e
		}
	}
	e := encoding{perSecond: c.PerSecond}
	switch {
	case c.Type.Kind != row.Numeric, c.Decimals == DecimalsAsText, s != nil && s.Type == "string":
	case c.Decimals == DecimalsUnknown:
		e.meaning = unknownDecimal
	case c.Type.Modified:
		e.meaning, e.scale = binaryDecimal, int64(c.Type.Scale)
	default:
		e.meaning = scalelessBinary
	}
	return e
}

// logicalEncoding knows the logical types whose values do not speak for themselves.
func (s *schema) logicalEncoding() (e encoding, known bool) {
	const connect, debezium = "org.apache.kafka.connect.data.", "io.debezium."
	switch s.Name {
	case connect + "Decimal":
		scale, err := strconv.ParseInt(string(bytes.Trim(s.Parameters.Scale, `"`)), 10, 32)
		if err != nil {
			return encoding{meaning: scalelessBinary}, true
		}
		return encoding{meaning: binaryDecimal, scale: scale}, true
	case debezium + "data.VariableScaleDecimal":
		return encoding{meaning: variableDecimal}, true
	case connect + "Date", debezium + "time.Date":
		return encoding{meaning: dayCount}, true
	case debezium + "time.Year":
		return encoding{meaning: year}, true
	case connect + "Timestamp", debezium + "time.Timestamp":
		return encoding{meaning: instant, perSecond: 1e3}, true
	case debezium + "time.MicroTimestamp":
		return encoding{meaning: instant, perSecond: 1e6}, true
	case debezium + "time.NanoTimestamp":
		return encoding{meaning: instant, perSecond: 1e9}, true
	case connect + "Time", debezium + "time.Time":
		return encoding{meaning: duration, perSecond: 1e3}, true
	case debezium + "time.MicroTime", debezium + "time.MicroDuration":
		return encoding{meaning: duration, perSecond: 1e6}, true
	case debezium + "time.NanoTime", debezium + "time.NanoDuration":
		return encoding{meaning: duration, perSecond: 1e9}, true
	}
	return encoding{}, false
}
