package expr

import (
	"errors"

	"viewd/internal/row"
	"viewd/internal/row/datetime"
)

var errDateForTimestamp = errors.New("date out of range for timestamp")

func isTemporal(k row.Kind) bool { return categoryOf(k) == times || k == row.Interval }

// timeConversion is the cast between two different temporal kinds.
func timeConversion(from, to row.Kind) conversion {
	isTimestamp := func(k row.Kind) bool { return k == row.Timestamp || k == row.Timestamptz }
	switch {
	case from == row.Date && isTimestamp(to):
		return conversion{Implicit, true, dateToTimestamp}
	case isTimestamp(from) && to == row.Date:
		return conversion{Assignment, false, timestampToDate}
	case isTimestamp(from) && to == row.Time:
		return conversion{Assignment, false, timestampToTime}
	case from == row.Timestamp && to == row.Timestamptz:
		return conversion{needs: Implicit}
	case from == row.Timestamptz && to == row.Timestamp:
		return conversion{needs: Assignment}
	case from == row.Time && to == row.Interval:
		return conversion{Implicit, false, func(s *scratch, d row.Datum) (row.Datum, error) {
			return s.interval(row.Span{Microseconds: row.Int(d)}, nil)
		}}
	case from == row.Interval && to == row.Time:
		return conversion{Assignment, false, func(s *scratch, d row.Datum) (row.Datum, error) {
			return s.integer(datetime.TimeOfDay(row.SpanOf(d).Microseconds)), nil
		}}
	}
	return conversion{needs: never}
}

func dateToTimestamp(s *scratch, d row.Datum) (row.Datum, error) {
	v, ok := datetime.Midnight(row.Int(d))
	if !ok {
		return nil, errDateForTimestamp
	}
	return s.integer(v), nil
}

func timestampToDate(s *scratch, d row.Datum) (row.Datum, error) {
	date, _ := datetime.Split(row.Int(d))
	return s.integer(date), nil
}

// timestampToTime gives NULL for an infinite timestamp.
func timestampToTime(s *scratch, d row.Datum) (row.Datum, error) {
	if datetime.IsInfiniteTimestamp(row.Int(d)) {
		return nil, nil
	}
	return s.integer(datetime.TimeOfDay(row.Int(d))), nil
}

// secondsRounder applies the precision of a time, timestamp or interval.
func secondsRounder(to row.Type) unaryFunc {
	if to.Kind == row.Interval {
		return func(s *scratch, d row.Datum) (row.Datum, error) { return s.interval(row.RoundSpan(row.SpanOf(d), to)) }
	}
	return func(s *scratch, d row.Datum) (row.Datum, error) {
		return s.integer(row.RoundTimestamp(row.Int(d), to)), nil
	}
}

// dateCastSignatures spell the cast to date as a function.
func dateCastSignatures() (list []signature) {
	define := func(from row.Kind, fails func([]*Expr) bool, f unaryFunc) {
		list = append(list, signature{
			name: "date", params: kinds{from}, result: row.Date, fails: fails, impl: strictUnary(f), doc: "The same as `::date`.",
		})
	}
	define(row.Timestamp, nil, timestampToDate)
	define(row.Timestamptz, nil, timestampToDate)
	define(row.Date, nil, func(_ *scratch, d row.Datum) (row.Datum, error) { return d, nil })
	define(row.Text, always, parser(typeOf(row.Date)))
	return list
}
