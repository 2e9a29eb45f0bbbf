package format

import (
	"errors"
	"fmt"

	"viewd/internal/row"
	"viewd/internal/row/datetime"
)

var (
	errMoment       = errors.New("the schema says that this is a date or a timestamp, not a time of day or an interval")
	errDurationUnit = errors.New("the number's unit is not known: set the column's OPTIONS (unit ...) to 's', 'ms', 'us' or 'ns'")
)

// appendDuration converts a count of units for a time or interval column.
func appendDuration(dst []byte, c *recordColumn, number []byte) ([]byte, error) {
	switch {
	case c.encoding.meaning == dayCount || c.encoding.meaning == instant:
		return dst, errMoment
	case c.encoding.perSecond == 0:
		return dst, errDurationUnit
	}
	microseconds, err := microsecondsOf(number, c.encoding.perSecond)
	if err == nil && c.Type.Kind == row.Time && (microseconds < 0 || microseconds > datetime.Day) {
		err = errOutOfRange
	}
	if err != nil {
		return dst, c.encoding.explainUnit(fmt.Errorf("%w for type %s", err, c.Type))
	}
	if c.Type.Kind == row.Time {
		return row.AppendInt(dst, row.RoundTimestamp(microseconds, c.Type)), nil
	}
	span, err := row.RoundSpan(row.Span{Microseconds: microseconds}, c.Type)
	return row.AppendSpan(dst, span), err
}

func microsecondsOf(number []byte, perSecond int64) (int64, error) {
	count, err := wholeNumber(number)
	if err != nil {
		return 0, err
	}
	return MicrosecondsOf(count, perSecond)
}

// MicrosecondsOf rounds a finer unit to the nearest, and on a tie to the even one.
func MicrosecondsOf(count, perSecond int64) (int64, error) {
	if unit := perSecond / datetime.Second; unit > 1 {
		whole, rest := datetime.FloorDiv(count, unit)
		if 2*rest+whole&1 > unit {
			whole++
		}
		return whole, nil
	}
	microseconds, ok := row.MulInt(count, datetime.Second/perSecond)
	if !ok {
		return 0, errOutOfRange
	}
	return microseconds, nil
}
