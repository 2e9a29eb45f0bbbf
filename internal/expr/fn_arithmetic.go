package expr

import (
	"errors"
	"fmt"
	"math"

	"viewd/internal/row"
)

var (
	errFloatOverflow  = errors.New("value out of range: overflow")
	errFloatUnderflow = errors.New("value out of range: underflow")
)

func arithmeticSignatures() []signature {
	var list []signature
	for _, params := range pairs(integerKinds(), kinds{row.Numeric}, floatKinds()) {
		result := max(params[0], params[1])
		ops := arithmeticOf(result)
		binary := func(name string, f binaryFunc, fails func([]*Expr) bool, doc string) {
			list = append(list, signature{name: name, params: params, result: result, fails: fails, doc: doc, impl: strictBinary(f)})
		}
		binary("+", ops.add, always, "Sum.")
		binary("-", ops.subtract, always, "Difference.")
		binary("*", ops.multiply, always, "Product.")
		binary("/", ops.divide, always, "Quotient. That of integers is truncated.")
		if params[0] != params[1] {
			continue
		}
		if ops.modulo != nil {
			binary("%", ops.modulo, divisorMayBeZero, "Remainder, with the sign of the dividend.")
			binary("mod", ops.modulo, divisorMayBeZero, "The same as `%`.")
		}
		list = append(list, signSignatures(result, ops)...)
	}
	return list
}

func signSignatures(k row.Kind, ops arithmetic) []signature {
	fails := func([]*Expr) bool { return k.IsInteger() }
	unchanged := func(_ *Expr, args []eval) eval { return args[0] }
	abs := func(s *scratch, a row.Datum) (row.Datum, error) {
		if ops.negative(a) {
			return ops.negate(s, a)
		}
		return a, nil
	}
	return []signature{
		{name: "+", params: kinds{k}, result: k, impl: unchanged, doc: "The number itself."},
		{name: "-", params: kinds{k}, result: k, fails: fails, impl: strictUnary(ops.negate), doc: "Negation."},
		{name: "abs", params: kinds{k}, result: k, fails: fails, impl: strictUnary(abs), doc: "Absolute value."},
		{name: "@", params: kinds{k}, result: k, fails: fails, impl: strictUnary(abs), doc: "Absolute value."},
	}
}

func divisorMayBeZero(args []*Expr) bool {
	divisor := args[1]
	if divisor.Op != OpConst || divisor.Value == nil {
		return true
	}
	if divisor.Type.Kind == row.Numeric {
		return row.DecimalOf(divisor.Value).Sign() == 0
	}
	return row.Int(divisor.Value) == 0
}

// arithmetic is the operations whose result is of one kind.
type arithmetic struct {
	add, subtract, multiply, divide, modulo binaryFunc
	negate                                  unaryFunc
	negative                                func(a row.Datum) bool
}

func arithmeticOf(k row.Kind) arithmetic {
	switch {
	case k.IsInteger():
		return integerArithmetic(boundsOf(k))
	case k == row.Numeric:
		return decimalArithmetic()
	}
	return floatArithmetic(k)
}

// bounds is the range of an integer kind.
type bounds struct {
	max     int64
	outside error
}

func boundsOf(k row.Kind) *bounds { return &bounds{k.MaxInt(), fmt.Errorf("%s out of range", k)} }

// check encodes v, if it is exact and within the bounds.
func (b *bounds) check(s *scratch, v int64, exact bool) (row.Datum, error) {
	if !exact || v > b.max || v < -b.max-1 {
		return nil, b.outside
	}
	return s.integer(v), nil
}

func integerArithmetic(within *bounds) arithmetic {
	return arithmetic{
		add: func(s *scratch, a, b row.Datum) (row.Datum, error) {
			v, exact := row.AddInt(row.Int(a), row.Int(b))
			return within.check(s, v, exact)
		},
		subtract: func(s *scratch, a, b row.Datum) (row.Datum, error) {
			x, y := row.Int(a), row.Int(b)
			return within.check(s, x-y, (x-y < x) == (y > 0))
		},
		multiply: func(s *scratch, a, b row.Datum) (row.Datum, error) {
			v, exact := row.MulInt(row.Int(a), row.Int(b))
			return within.check(s, v, exact)
		},
		divide: func(s *scratch, a, b row.Datum) (row.Datum, error) {
			x, y := row.Int(a), row.Int(b)
			if y == 0 {
				return nil, row.ErrDivisionByZero
			}
			return within.check(s, x/y, x != math.MinInt64 || y != -1)
		},
		modulo: func(s *scratch, a, b row.Datum) (row.Datum, error) {
			y := row.Int(b)
			if y == 0 {
				return nil, row.ErrDivisionByZero
			}
			return s.integer(row.Int(a) % y), nil
		},
		negate: func(s *scratch, a row.Datum) (row.Datum, error) {
			x := row.Int(a)
			return within.check(s, -x, x != math.MinInt64)
		},
		negative: func(a row.Datum) bool { return row.Int(a) < 0 },
	}
}

func decimalArithmetic() arithmetic {
	lift := func(op func(a, b row.Decimal) (row.Decimal, error)) binaryFunc {
		return func(s *scratch, a, b row.Datum) (row.Datum, error) {
			v, err := op(row.DecimalOf(a), row.DecimalOf(b))
			return s.decimal(v), err
		}
	}
	return arithmetic{
		add: lift(row.Decimal.Add), subtract: lift(row.Decimal.Sub), multiply: lift(row.Decimal.Mul),
		modulo: lift(row.Decimal.Mod),
		divide: func(s *scratch, a, b row.Datum) (row.Datum, error) {
			out, err := row.AppendQuotient(s.arena, row.DecimalOf(a), row.DecimalOf(b))
			return s.keep(out), err
		},
		negate:   func(s *scratch, a row.Datum) (row.Datum, error) { return s.decimal(row.DecimalOf(a).Neg()), nil },
		negative: func(a row.Datum) bool { return row.DecimalOf(a).Sign() < 0 },
	}
}

// checkFloat rounds v to kind k. A result of infinity or zero is an error unless the operands explain it.
func checkFloat(s *scratch, k row.Kind, v float64, mayBeInfinite, mayBeZero bool) (row.Datum, error) {
	if k == row.Float4 {
		v = float64(float32(v))
	}
	switch {
	case math.IsInf(v, 0) && !mayBeInfinite:
		return nil, errFloatOverflow
	case v == 0 && !mayBeZero:
		return nil, errFloatUnderflow
	}
	return s.float(v), nil
}

// floatArithmetic computes reals as float8 and rounds again, which for these four
// operations gives the same result as computing in single precision.
func floatArithmetic(k row.Kind) arithmetic {
	infinite := func(x, y float64) bool { return math.IsInf(x, 0) || math.IsInf(y, 0) }
	return arithmetic{
		add: func(s *scratch, a, b row.Datum) (row.Datum, error) {
			x, y := row.Float(a), row.Float(b)
			return checkFloat(s, k, x+y, infinite(x, y), true)
		},
		subtract: func(s *scratch, a, b row.Datum) (row.Datum, error) {
			x, y := row.Float(a), row.Float(b)
			return checkFloat(s, k, x-y, infinite(x, y), true)
		},
		multiply: func(s *scratch, a, b row.Datum) (row.Datum, error) {
			x, y := row.Float(a), row.Float(b)
			return checkFloat(s, k, x*y, infinite(x, y), x == 0 || y == 0)
		},
		divide: func(s *scratch, a, b row.Datum) (row.Datum, error) {
			x, y := row.Float(a), row.Float(b)
			if y == 0 && !math.IsNaN(x) {
				return nil, row.ErrDivisionByZero
			}
			return checkFloat(s, k, x/y, math.IsInf(x, 0), x == 0 || math.IsInf(y, 0))
		},
		negate:   func(s *scratch, a row.Datum) (row.Datum, error) { return s.float(-row.Float(a)), nil },
		negative: func(a row.Datum) bool { return math.Signbit(row.Float(a)) },
	}
}
