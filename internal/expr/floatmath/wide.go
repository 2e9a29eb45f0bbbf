// Package floatmath has the elementary functions of float8, correctly rounded in all
// but vanishingly rare cases. The C libraries under PostgreSQL nearly always give
// that result, and Go's math package often misses it by a bit, differently on each
// processor. Special values follow Go's package.
package floatmath

import "math"

// wide is the sum of two floats, which has about 106 significant bits. high is that sum rounded.
type wide struct{ high, low float64 }

func widen(x float64) wide { return wide{high: x} }

func exactSum(a, b float64) wide {
	sum := a + b
	part := sum - a
	return wide{sum, a - (sum - part) + (b - part)}
}

// exactProduct converts the product so that the compiler may not fuse it with a later sum.
func exactProduct(a, b float64) wide {
	product := float64(a * b)
	return wide{product, math.FMA(a, b, -product)}
}

// normal needs high to be the larger.
func normal(high, low float64) wide {
	sum := high + low
	return wide{sum, low - (sum - high)}
}

func (a wide) neg() wide { return wide{-a.high, -a.low} }

func (a wide) add(b wide) wide {
	high, low := exactSum(a.high, b.high), exactSum(a.low, b.low)
	high = normal(high.high, high.low+low.high)
	return normal(high.high, high.low+low.low)
}

func (a wide) sub(b wide) wide { return a.add(b.neg()) }

func (a wide) plus(x float64) wide { return a.add(widen(x)) }

func (a wide) mul(b wide) wide {
	product := exactProduct(a.high, b.high)
	return normal(product.high, math.FMA(a.high, b.low, math.FMA(a.low, b.high, product.low)))
}

func (a wide) times(x float64) wide { return a.mul(widen(x)) }

func (a wide) div(b wide) wide {
	quotient := a.high / b.high
	return normal(quotient, a.sub(b.times(quotient)).high/b.high)
}

func (a wide) over(x float64) wide {
	quotient := a.high / x
	return normal(quotient, (math.FMA(-quotient, x, a.high)+a.low)/x)
}

func (a wide) sqrt() wide {
	root := math.Sqrt(a.high)
	if root == 0 {
		return a
	}
	return normal(root, a.sub(exactProduct(root, root)).high/(2*root))
}

func (a wide) shifted(twos int) wide { return wide{math.Ldexp(a.high, twos), math.Ldexp(a.low, twos)} }

// ordinary reports whether x is finite and not zero.
func ordinary(x float64) bool { return x != 0 && x-x == 0 }
