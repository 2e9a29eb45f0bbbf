package expr

import (
	"errors"

	"viewd/internal/row"
	"viewd/internal/row/datetime"
)

var errInfiniteDates = errors.New("cannot subtract infinite dates")

func timeArithmeticSignatures() (list []signature) {
	define := func(name string, a, b, result row.Kind, fails func([]*Expr) bool, doc string, f binaryFunc) {
		list = append(list, signature{name: name, params: kinds{a, b}, result: result, fails: fails, doc: doc, impl: strictBinary(f)})
	}
	commute := func(name string, a, b, result row.Kind, fails func([]*Expr) bool, doc string, f binaryFunc) {
		define(name, a, b, result, fails, doc, f)
		define(name, b, a, result, fails, doc, commuted(f))
	}
	commute("+", row.Date, row.Int4, row.Date, always, "The date this many days later.", addDays(1))
	define("-", row.Date, row.Int4, row.Date, always, "The date this many days earlier.", addDays(-1))
	define("-", row.Date, row.Date, row.Int4, always, "The days between.", subtractDates)
	commute("+", row.Date, row.Time, row.Timestamp, always, "That time on that date.", fromMidnight(addTimeOfDay))

	const (
		laterDoc   = "Later by the interval's months, then its days, then its time."
		earlierDoc = "Earlier by the interval."
		betweenDoc = "The days and time between."
	)
	later, earlier := shiftTimestamp(datetime.Later), shiftTimestamp(datetime.Earlier)
	commute("+", row.Date, row.Interval, row.Timestamp, always, laterDoc, fromMidnight(later))
	define("-", row.Date, row.Interval, row.Timestamp, always, earlierDoc, fromMidnight(earlier))
	for _, k := range timestampKinds() {
		commute("+", k, row.Interval, k, always, laterDoc, later)
		define("-", k, row.Interval, k, always, earlierDoc, earlier)
		define("-", k, k, row.Interval, always, betweenDoc, betweenTimestamps(datetime.Between))
	}
	commute("+", row.Time, row.Interval, row.Time, nil, "Later, around the clock.", shiftTime(1))
	define("-", row.Time, row.Interval, row.Time, nil, "Earlier, around the clock.", shiftTime(-1))
	define("-", row.Time, row.Time, row.Interval, nil, betweenDoc, subtractTimes)

	const scaledDoc = "The interval scaled. Fractions of months spill into days, and of days into the time."
	define("+", row.Interval, row.Interval, row.Interval, always, "Sum.", combineIntervals(row.Span.Add))
	define("-", row.Interval, row.Interval, row.Interval, always, "Difference.", combineIntervals(row.Span.Subtract))
	commute("*", row.Interval, row.Float8, row.Interval, always, scaledDoc, scaleInterval(row.Span.Multiply))
	define("/", row.Interval, row.Float8, row.Interval, always, scaledDoc, scaleInterval(row.Span.Divide))
	return append(list,
		intervalFunction("-", "Negation.", row.Span.Negate),
		intervalFunction("justify_hours", "Turns each 24 hours into a day.", row.Span.JustifyHours),
		intervalFunction("justify_days", "Turns each 30 days into a month.", row.Span.JustifyDays),
		intervalFunction("justify_interval", "Justifies hours and days, and gives all parts one sign.", row.Span.Justify),
	)
}

func commuted(f binaryFunc) binaryFunc {
	return func(s *scratch, a, b row.Datum) (row.Datum, error) { return f(s, b, a) }
}

func addDays(sign int64) binaryFunc {
	return func(s *scratch, date, days row.Datum) (row.Datum, error) {
		if datetime.IsInfiniteDate(row.Int(date)) {
			return date, nil
		}
		return s.instant(row.DateFromDays(row.Int(date) + sign*row.Int(days)))
	}
}

func subtractDates(s *scratch, a, b row.Datum) (row.Datum, error) {
	x, y := row.Int(a), row.Int(b)
	if datetime.IsInfiniteDate(x) || datetime.IsInfiniteDate(y) {
		return nil, errInfiniteDates
	}
	return s.integer(x - y), nil
}

// fromMidnight lets f take a date in place of its first argument, a timestamp.
func fromMidnight(f binaryFunc) binaryFunc {
	return func(s *scratch, date, b row.Datum) (row.Datum, error) {
		start, err := dateToTimestamp(s, date)
		if err != nil {
			return nil, err
		}
		return f(s, start, b)
	}
}

func addTimeOfDay(s *scratch, start, clock row.Datum) (row.Datum, error) {
	return s.instant(datetime.Later(row.Int(start), row.Span{Microseconds: row.Int(clock)}))
}

func shiftTimestamp(shift func(v int64, by row.Span) (int64, error)) binaryFunc {
	return func(s *scratch, v, by row.Datum) (row.Datum, error) {
		return s.instant(shift(row.Int(v), row.SpanOf(by)))
	}
}

func betweenTimestamps(between func(a, b int64) (row.Span, error)) binaryFunc {
	return func(s *scratch, a, b row.Datum) (row.Datum, error) {
		return s.interval(between(row.Int(a), row.Int(b)))
	}
}

func shiftTime(sign int64) binaryFunc {
	return func(s *scratch, clock, by row.Datum) (row.Datum, error) {
		return s.integer(datetime.TimeOfDay(row.Int(clock) + sign*row.SpanOf(by).Microseconds)), nil
	}
}

func subtractTimes(s *scratch, a, b row.Datum) (row.Datum, error) {
	return s.interval(row.Span{Microseconds: row.Int(a) - row.Int(b)}, nil)
}

func combineIntervals(combine func(a, b row.Span) (row.Span, error)) binaryFunc {
	return func(s *scratch, a, b row.Datum) (row.Datum, error) {
		return s.interval(combine(row.SpanOf(a), row.SpanOf(b)))
	}
}

func scaleInterval(scale func(v row.Span, by float64) (row.Span, error)) binaryFunc {
	return func(s *scratch, v, by row.Datum) (row.Datum, error) {
		return s.interval(scale(row.SpanOf(v), row.Float(by)))
	}
}

func intervalFunction(name, doc string, f func(row.Span) (row.Span, error)) signature {
	return signature{name: name, params: kinds{row.Interval}, result: row.Interval, fails: always, doc: doc,
		impl: strictUnary(func(s *scratch, v row.Datum) (row.Datum, error) { return s.interval(f(row.SpanOf(v))) })}
}
