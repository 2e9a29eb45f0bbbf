package expr

import (
	"errors"
	"fmt"

	"viewd/internal/row"
	"viewd/internal/row/datetime"
)

var errInfiniteDates = errors.New("cannot subtract infinite dates")

func timeSignatures() []signature {
	const laterDoc = "The date this many days later."
	list := []signature{
		{name: "+", params: kinds{row.Date, row.Int4}, result: row.Date, fails: always, doc: laterDoc,
			impl: strictBinary(func(s *scratch, a, b row.Datum) (row.Datum, error) { return addDays(s, a, row.Int(b)) })},
		{name: "+", params: kinds{row.Int4, row.Date}, result: row.Date, fails: always, doc: laterDoc,
			impl: strictBinary(func(s *scratch, a, b row.Datum) (row.Datum, error) { return addDays(s, b, row.Int(a)) })},
		{name: "-", params: kinds{row.Date, row.Int4}, result: row.Date, fails: always, doc: "The date this many days earlier.",
			impl: strictBinary(func(s *scratch, a, b row.Datum) (row.Datum, error) { return addDays(s, a, -row.Int(b)) })},
		{name: "-", params: kinds{row.Date, row.Date}, result: row.Int4, fails: always, doc: "The days between.",
			impl: strictBinary(subtractDates)},
		rival("+", row.Date, absent), rival("+", absent, row.Date), rival("date_trunc", row.Text, absent),
	}
	for _, k := range (kinds{row.Timestamp, row.Timestamptz}) {
		list = append(list, rival("+", k, absent), rival("+", absent, k), rival("-", k, k), signature{
			name: "date_trunc", params: kinds{row.Text, k}, result: k, fails: always, impl: dateTrunc,
			doc: "The start of the unit, from `microseconds` to `millennium`, that holds the timestamp.",
		})
	}
	return list
}

func addDays(s *scratch, date row.Datum, days int64) (row.Datum, error) {
	if datetime.IsInfiniteDate(row.Int(date)) {
		return date, nil
	}
	v, err := row.DateFromDays(row.Int(date) + days)
	return s.integer(v), err
}

func subtractDates(s *scratch, a, b row.Datum) (row.Datum, error) {
	x, y := row.Int(a), row.Int(b)
	if datetime.IsInfiniteDate(x) || datetime.IsInfiniteDate(y) {
		return nil, errInfiniteDates
	}
	return s.integer(x - y), nil
}

func dateTrunc(call *Expr, args []eval) eval {
	var name []byte // of the latest unit, which is nearly always the next one too
	var unit datetime.Unit
	return strictBinary(func(s *scratch, a, b row.Datum) (row.Datum, error) {
		if datetime.IsInfiniteTimestamp(row.Int(b)) {
			return b, nil
		}
		if string(a) != string(name) {
			name, unit = append(name[:0], a...), datetime.UnitOf(a)
		}
		switch unit {
		case datetime.UnknownUnit:
			return nil, fmt.Errorf(`unit "%s" not recognized for type %s`, datetime.FoldUnit(a), call.Type.Kind)
		case datetime.ZoneUnit:
			return nil, fmt.Errorf(`unit "%s" not supported for type %s`, datetime.FoldUnit(a), call.Type.Kind)
		default:
			v, err := datetime.Truncate(row.Int(b), unit)
			return s.integer(v), err
		}
	})(call, args)
}
