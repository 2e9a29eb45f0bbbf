package expr

import (
	"fmt"
	"math"
	"math/big"

	"viewd/internal/expr/decimalmath"
	"viewd/internal/row"
)

const momentName = "$moment"

// spreadMeasure is one of the variances and standard deviations.
type spreadMeasure struct{ sample, root bool }

func spreadMeasures() map[string]spreadMeasure {
	return map[string]spreadMeasure{
		"var_pop": {}, "var_samp": {sample: true}, "stddev_pop": {root: true}, "stddev_samp": {sample: true, root: true},
	}
}

func spreadName(name string, result row.Kind) string {
	if result == row.Float8 {
		return "$float_" + name
	}
	return "$" + name
}

func spreadSignatures() []signature {
	exact := func(s *scratch, a row.Datum) (row.Datum, error) {
		return s.decimal(decimalmath.Exact(row.Float(a))), nil
	}
	list := []signature{{name: momentName, params: kinds{anyKind}, result: row.Numeric, impl: strictUnary(exact)}}
	params := kinds{row.Int8, row.Numeric, row.Numeric}
	for name, m := range spreadMeasures() {
		list = append(list,
			signature{name: spreadName(name, row.Numeric), params: params, result: row.Numeric, fails: always, impl: strict(m.ofDecimals)},
			signature{name: spreadName(name, row.Float8), params: params, result: row.Float8, fails: always, impl: strict(m.ofFloats)})
	}
	return list
}

// Moment is a number as a numeric of exactly its value, so that sums of it and of its square lose nothing.
func Moment(e *Expr) (*Expr, error) {
	if k := e.Type.Kind; k == row.Float4 || k == row.Float8 {
		return newCall(momentName, row.Numeric, e), nil
	}
	return Cast(e, typeOf(row.Numeric), Implicit)
}

// Spread is var_pop, var_samp, stddev_pop or stddev_samp of values of the input kind,
// from their count and the sums of their Moments and of the squares of those.
func Spread(name string, input row.Kind, count, sum, sumOfSquares *Expr) (*Expr, error) {
	if _, ok := spreadMeasures()[name]; !ok || categoryOf(input) != numbers {
		return nil, callError(name, kinds{input}, "does not exist")
	}
	result := row.Numeric
	if input == row.Float4 || input == row.Float8 {
		result = row.Float8
	}
	call, err := resolve(spreadName(name, result), []*Expr{count, sum, sumOfSquares})
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	return call, nil
}

// variance is (n Σx² - (Σx)²) / divisor. The divisor is 0 where there are too few values.
func (m spreadMeasure) variance(args []row.Datum) (dividend, divisor row.Decimal, err error) {
	n, sum, squares := row.Decimal{Small: row.Int(args[0])}, row.DecimalOf(args[1]), row.DecimalOf(args[2])
	freedom := n
	if m.sample {
		freedom.Small--
	}
	divisor, _ = n.Mul(freedom)
	if sum.Form != row.Finite || squares.Form != row.Finite {
		return row.Decimal{Form: row.NaN}, divisor, nil
	}
	if squares, err = squares.Mul(n); err != nil {
		return dividend, divisor, err
	}
	if sum, err = sum.Mul(sum); err != nil {
		return dividend, divisor, err
	}
	dividend, err = squares.Sub(sum)
	return dividend, divisor, err
}

func (m spreadMeasure) ofDecimals(s *scratch, args []row.Datum) (row.Datum, error) {
	dividend, divisor, err := m.variance(args)
	switch {
	case err != nil || divisor.Sign() == 0:
		return nil, err
	case dividend.Sign() <= 0:
		return s.decimal(row.Decimal{}), nil
	}
	v, err := dividend.Div(divisor)
	if m.root && v.Form == row.Finite {
		v = decimalmath.SqrtAt(v, v.Scale)
	}
	return s.decimal(v), err
}

func (m spreadMeasure) ofFloats(s *scratch, args []row.Datum) (row.Datum, error) {
	dividend, divisor, err := m.variance(args)
	switch {
	case err != nil || divisor.Sign() == 0:
		return nil, err
	case dividend.Form == row.NaN:
		return s.float(math.NaN()), nil
	case dividend.Sign() <= 0:
		return s.float(0), nil
	}
	exact := new(big.Rat).Quo(decimalmath.Rat(dividend), decimalmath.Rat(divisor))
	v, _ := exact.Float64()
	if m.root && !math.IsInf(v, 0) {
		const ampleBits = 192
		wide := new(big.Float).SetPrec(ampleBits).SetRat(exact)
		v, _ = wide.Sqrt(wide).Float64()
	}
	return checkFloat(s, row.Float8, v, false, true)
}
