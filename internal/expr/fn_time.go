package expr

import (
	"slices"

	"viewd/internal/row"
	"viewd/internal/row/datetime"
)

func timeSignatures() []signature {
	list := slices.Concat(timeArithmeticSignatures(), extractSignatures(), truncationSignatures(), zoneSignatures(),
		timeMakerSignatures(), timeFormatSignatures(), dateCastSignatures(), overlapsSignatures(), saturatingSignatures())
	for _, k := range timestampKinds() {
		list = append(list, rival("age", k), signature{
			name: "age", params: kinds{k, k}, result: row.Interval, fails: always, impl: strictBinary(betweenTimestamps(datetime.Age)),
			doc: "The years, months, days and time from the second to the first.",
		}, finitenessTest(k, func(d row.Datum) bool { return !datetime.IsInfiniteTimestamp(row.Int(d)) }))
	}
	return append(list,
		finitenessTest(row.Date, func(d row.Datum) bool { return !datetime.IsInfiniteDate(row.Int(d)) }),
		finitenessTest(row.Interval, func(row.Datum) bool { return true }))
}

func timestampKinds() kinds { return kinds{row.Timestamp, row.Timestamptz} }

func finitenessTest(k row.Kind, finite func(row.Datum) bool) signature {
	return signature{name: "isfinite", params: kinds{k}, result: row.Boolean, doc: "Whether it is neither `infinity` nor `-infinity`.",
		impl: strictUnary(func(s *scratch, d row.Datum) (row.Datum, error) { return s.boolean(finite(d)), nil })}
}

// instant keeps the result of a calculation of a date, time or timestamp.
func (s *scratch) instant(v int64, err error) (row.Datum, error) { return s.integer(v), err }

// interval keeps the result of a calculation of an interval.
func (s *scratch) interval(v row.Span, err error) (row.Datum, error) {
	return s.keep(row.AppendSpan(s.arena, v)), err
}

// rememberLatest resolves a unit, zone or format again only when it differs from
// the one before, so a constant is resolved once. Each compiled call needs its own.
func rememberLatest[T any](resolve func(name []byte) (T, error)) func(name []byte) (T, error) {
	var latest []byte
	var value T
	var err error
	resolved := false
	return func(name []byte) (T, error) {
		if !resolved || string(name) != string(latest) {
			latest, resolved = append(latest[:0], name...), true
			value, err = resolve(name)
		}
		return value, err
	}
}

// unlessConstant says that a call may fail unless its first argument is a constant that is safe.
func unlessConstant(safe func(value []byte) bool) func(args []*Expr) bool {
	return func(args []*Expr) bool { return args[0].Op != OpConst || args[0].Value != nil && !safe(args[0].Value) }
}
