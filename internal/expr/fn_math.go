package expr

import (
	"math"
	"slices"

	"viewd/internal/expr/decimalmath"
	"viewd/internal/row"
)

const (
	gcdDoc = "Greatest common divisor."
	lcmDoc = "Least common multiple."
)

func mathSignatures() []signature {
	return slices.Concat(bitSignatures(), integerMathSignatures(), decimalMathSignatures(), floatMathSignatures(), bucketSignatures())
}

func bitSignatures() (list []signature) {
	for _, k := range integerKinds() {
		add := func(name string, second row.Kind, f func(a, b int64) int64, doc string) {
			impl := strictBinary(func(s *scratch, a, b row.Datum) (row.Datum, error) { return s.integer(f(row.Int(a), row.Int(b))), nil })
			list = append(list, signature{name: name, params: kinds{k, second}, result: k, impl: impl, doc: doc})
		}
		// A smallint is shifted as an integer is, and then cut.
		spare, counts := map[row.Kind]int{row.Int2: 48, row.Int4: 32}[k], int64(31)
		if k == row.Int8 {
			counts = 63
		}
		add("&", k, func(a, b int64) int64 { return a & b }, "Bitwise and.")
		add("|", k, func(a, b int64) int64 { return a | b }, "Bitwise or.")
		add("#", k, func(a, b int64) int64 { return a ^ b }, "Bitwise exclusive or.")
		add("<<", row.Int4, func(a, n int64) int64 { return a << (n & counts) << spare >> spare }, "Shifts left. Bits that overflow are lost.")
		add(">>", row.Int4, func(a, n int64) int64 { return a >> (n & counts) }, "Shifts right, keeping the sign.")
		list = append(list, signature{name: "~", params: kinds{k}, result: k, doc: "Bitwise not.",
			impl: strictUnary(func(s *scratch, a row.Datum) (row.Datum, error) { return s.integer(^row.Int(a)), nil })})
	}
	return list
}

func integerMathSignatures() (list []signature) {
	for _, k := range (kinds{row.Int4, row.Int8}) {
		within := boundsOf(k)
		absolute := func(s *scratch, v int64, exact bool) (row.Datum, error) {
			return within.check(s, max(v, -v), exact && v != math.MinInt64)
		}
		gcd := func(s *scratch, a, b row.Datum) (row.Datum, error) {
			return absolute(s, commonDivisor(row.Int(a), row.Int(b)), true)
		}
		lcm := func(s *scratch, a, b row.Datum) (row.Datum, error) {
			x, y := row.Int(a), row.Int(b)
			if x == 0 {
				return a, nil
			}
			v, exact := row.MulInt(x/commonDivisor(x, y), y)
			return absolute(s, v, exact)
		}
		list = append(list,
			signature{name: "gcd", params: kinds{k, k}, result: k, fails: always, impl: strictBinary(gcd), doc: gcdDoc},
			signature{name: "lcm", params: kinds{k, k}, result: k, fails: always, impl: strictBinary(lcm), doc: lcmDoc})
	}
	return list
}

// commonDivisor is the greatest, with either sign.
func commonDivisor(a, b int64) int64 {
	for b != 0 {
		a, b = b, a%b
	}
	return a
}

func decimalMathSignatures() []signature {
	one, two := kinds{row.Numeric}, kinds{row.Numeric, row.Numeric}
	log10 := decimalFunction(func(v row.Decimal) (row.Decimal, error) { return decimalmath.Log(row.Decimal{Small: 10}, v) })
	list := []signature{
		{name: "sqrt", params: one, fails: always, impl: decimalFunction(decimalmath.Sqrt), doc: sqrtDoc},
		{name: "exp", params: one, fails: always, impl: decimalFunction(decimalmath.Exp), doc: expDoc},
		{name: "ln", params: one, fails: always, impl: decimalFunction(decimalmath.Ln), doc: lnDoc},
		{name: "log", params: one, fails: always, impl: log10, doc: log10Doc},
		{name: "log10", params: one, fails: always, impl: log10, doc: log10Doc},
		{name: "log", params: two, fails: always, impl: decimalOperation(decimalmath.Log), doc: "Logarithm of the second to the base of the first."},
		{name: "div", params: two, fails: always, impl: decimalOperation(decimalmath.Quotient), doc: "Quotient, truncated to a whole number."},
		{name: "gcd", params: two, impl: decimalOperation(decimalmath.GCD), doc: gcdDoc},
		{name: "lcm", params: two, fails: always, impl: decimalOperation(decimalmath.LCM), doc: lcmDoc},
		{name: "trim_scale", params: one, impl: decimalFunction(func(v row.Decimal) (row.Decimal, error) { return v.Trim(), nil }),
			doc: "Drops the zeros that end the fraction."},
	}
	for _, name := range powerNames() {
		list = append(list, signature{name: name, params: two, fails: always, impl: decimalOperation(decimalmath.Power), doc: powerDoc})
	}
	for i := range list {
		list[i].result = row.Numeric
	}
	return append(list,
		signature{name: "scale", params: one, result: row.Int4, impl: decimalScale(false), doc: "The number of digits after the point."},
		signature{name: "min_scale", params: one, result: row.Int4, impl: decimalScale(true), doc: "The same as `scale`, less the zeros at the end."})
}

func decimalFunction(f func(row.Decimal) (row.Decimal, error)) implementation {
	return strictUnary(func(s *scratch, a row.Datum) (row.Datum, error) {
		v, err := f(row.DecimalOf(a))
		return s.decimal(v), err
	})
}

func decimalOperation(f func(a, b row.Decimal) (row.Decimal, error)) implementation {
	return strictBinary(func(s *scratch, a, b row.Datum) (row.Datum, error) {
		v, err := f(row.DecimalOf(a), row.DecimalOf(b))
		return s.decimal(v), err
	})
}

func decimalScale(trimmed bool) implementation {
	return strictUnary(func(s *scratch, a row.Datum) (row.Datum, error) {
		v := row.DecimalOf(a)
		if v.Form != row.Finite {
			return nil, nil
		}
		if trimmed {
			v = v.Trim()
		}
		return s.integer(int64(v.Scale)), nil
	})
}
