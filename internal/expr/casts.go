package expr

import (
	"fmt"
	"math"

	"viewd/internal/row"
)

// conversion is one entry of PostgreSQL's table of casts.
type conversion struct {
	needs Coercion
	fails bool
	apply unaryFunc // nil where the bytes stay as they are
}

func conversionOf(from, to row.Kind) conversion {
	switch {
	case from == to, (from == row.Unknown || categoryOf(from) == texts) && categoryOf(to) == texts:
		return conversion{needs: Implicit}
	case to == row.Unknown:
		return conversion{needs: never}
	case from == row.Unknown:
		return conversion{Implicit, true, parser(typeOf(to))}
	case categoryOf(from) == texts:
		return conversion{Explicit, true, parser(typeOf(to))}
	case categoryOf(to) == texts:
		return conversion{Assignment, false, func(s *scratch, d row.Datum) (row.Datum, error) {
			return s.keep(row.AppendText(s.arena, from, d)), nil
		}}
	case from.IsArray() && to.IsArray():
		return arrayConversion(from.Element(), to.Element())
	case categoryOf(from) == numbers && categoryOf(to) == numbers:
		return numberConversion(from, to)
	case isTemporal(from) && isTemporal(to):
		return timeConversion(from, to)
	case from == row.JSONB && (to == row.Boolean || categoryOf(to) == numbers):
		return conversion{Explicit, true, fromJSON(to)}
	case from == row.Boolean && to == row.Int4:
		return conversion{needs: Explicit} // false and true are encoded as 0 and 1 are
	case from == row.Int4 && to == row.Boolean:
		return conversion{Explicit, false, func(s *scratch, d row.Datum) (row.Datum, error) {
			return s.boolean(row.Int(d) != 0), nil
		}}
	}
	return conversion{needs: never}
}

func arrayConversion(from, to row.Kind) conversion {
	c := conversionOf(from, to)
	c.apply = eachElement(c.apply)
	return c
}

func parser(t row.Type) unaryFunc {
	return func(s *scratch, d row.Datum) (row.Datum, error) {
		out, err := row.Parse(s.arena, t, d)
		return s.keep(out), err
	}
}

// numberConversion relies on the order of the kinds: each casts implicitly to those after it.
func numberConversion(from, to row.Kind) conversion {
	c := conversion{needs: Implicit}
	if to < from {
		c.needs = Assignment
	}
	switch {
	case from.IsInteger() && to.IsInteger() && from < to, from == row.Float4 && to == row.Float8:
	case from.IsInteger():
		c.apply, c.fails = fromInteger(to), to < from
	case from == row.Numeric:
		c.apply, c.fails = fromNumeric(to), true
	default:
		c.apply, c.fails = fromFloat(from, to), to != row.Numeric
	}
	return c
}

func fromInteger(to row.Kind) unaryFunc {
	bounds := boundsOf(to)
	return func(s *scratch, d row.Datum) (row.Datum, error) {
		switch v := row.Int(d); to {
		case row.Numeric:
			return s.decimal(row.Decimal{Small: v}), nil
		case row.Float4:
			return s.float(float64(float32(v))), nil
		case row.Float8:
			return s.float(float64(v)), nil
		default:
			return bounds.check(s, v, true)
		}
	}
}

func fromNumeric(to row.Kind) unaryFunc {
	if !to.IsInteger() {
		return func(s *scratch, d row.Datum) (row.Datum, error) {
			v, err := row.DecimalOf(d).Float(to)
			return s.float(v), err
		}
	}
	bounds := boundsOf(to)
	return func(s *scratch, d row.Datum) (row.Datum, error) {
		v := row.RoundedDecimalOf(d, 0, row.HalfAway)
		switch v.Form {
		case row.Finite:
			return bounds.check(s, v.Small, v.Big == nil)
		case row.NaN:
			return nil, fmt.Errorf("cannot convert NaN to %s", to)
		default:
			return nil, fmt.Errorf("cannot convert infinity to %s", to)
		}
	}
}

func fromFloat(from, to row.Kind) unaryFunc {
	bounds := boundsOf(to)
	return func(s *scratch, d row.Datum) (row.Datum, error) {
		switch v := row.Float(d); to {
		case row.Numeric:
			return s.decimal(row.DecimalFromFloat(from, v)), nil
		case row.Float4:
			return checkFloat(s, to, v, math.IsInf(v, 0), v == 0)
		default:
			v = math.RoundToEven(v)
			return bounds.check(s, int64(v), v >= math.MinInt64 && v < -math.MinInt64)
		}
	}
}

func fromJSON(to row.Kind) unaryFunc {
	names := [...]string{
		row.JSONNull: "null", row.JSONString: "string", row.JSONNumber: "numeric",
		row.JSONBoolean: "boolean", row.JSONArray: "array", row.JSONObject: "object",
	}
	want, read, convert := row.JSONNumber, parser(typeOf(row.Numeric)), conversionOf(row.Numeric, to).apply
	if to == row.Boolean {
		want, read = row.JSONBoolean, parser(typeOf(to))
	}
	read = compose(read, convert)
	return func(s *scratch, d row.Datum) (row.Datum, error) {
		if have := row.JSONTypeOf(d); have != want {
			return nil, fmt.Errorf("cannot cast jsonb %s to type %s", names[have], to)
		}
		return read(s, d)
	}
}

// needsModifier reports whether a value cast from one type may not yet obey the other's modifier.
func needsModifier(from, to row.Type) bool {
	obeys := from.Kind == to.Kind && from.Modified && from.Scale == to.Scale && from.Precision <= to.Precision
	return to.Modified && !obeys
}

// converter is the whole of a cast, or nil where the bytes stay as they are.
func converter(from, to row.Type) unaryFunc {
	convert := conversionOf(from.Kind, to.Kind).apply
	switch {
	case !needsModifier(from, to):
		return convert
	case to.Kind.IsArray():
		return compose(convert, eachElement(converter(typeOf(to.Kind.Element()), to.Element())))
	case to.Kind == row.Varchar:
		return compose(convert, func(_ *scratch, d row.Datum) (row.Datum, error) { return row.Truncate(d, to), nil })
	case to.Kind == row.Numeric:
		return compose(convert, func(s *scratch, d row.Datum) (row.Datum, error) {
			v, err := row.RoundedDecimalOf(d, to.Scale, row.HalfAway).Fit(to)
			return s.decimal(v), err
		})
	}
	return compose(convert, secondsRounder(to))
}

// compose applies first and then second. Either may be nil.
func compose(first, second unaryFunc) unaryFunc {
	if first == nil {
		return second
	}
	if second == nil {
		return first
	}
	return func(s *scratch, d row.Datum) (row.Datum, error) {
		d, err := first(s, d)
		if err != nil || d == nil {
			return nil, err
		}
		return second(s, d)
	}
}
