package floatmath

import "math"

const (
	// Past this exponent of e every result is zero or infinite.
	hugeExponent = 800
	// Below this size the square of an argument is lost beside 1.
	tiny = 0x1p-28
)

func ln2() wide {
	const high = 0x1.62e42fefa39efp-1
	return wide{high, math.Ln2 - high}
}

// expMinusOne is e^x - 1 for |x| < 1: a short series for a fraction of x, doubled back up.
func expMinusOne(x wide) wide {
	const halvings, terms = 6, 11
	x = x.times(1.0 / (1 << halvings))
	var sum wide
	for n := float64(terms); n > 0; n-- {
		sum = sum.plus(1).mul(x).over(n)
	}
	for range halvings {
		sum = sum.mul(sum.plus(2))
	}
	return sum
}

// exp is e^x as a fraction near 1 and a power of two.
func exp(x wide) (fraction wide, twos int) {
	n := math.Round(x.high / math.Ln2)
	return expMinusOne(x.sub(ln2().times(n))).plus(1), int(n)
}

// rounded is a positive fraction times a power of two, rounded once even if it is subnormal.
func rounded(fraction wide, twos int) float64 {
	const smallestNormal = -1022
	if v := math.Ldexp(fraction.high, twos); v >= 0x1p-1022 {
		return v
	}
	return math.Ldexp(fraction.shifted(twos-smallestNormal).plus(1).high-1, smallestNormal)
}

// log refines Go's logarithm of a positive x by one step of Newton's method.
func log(x wide) wide {
	fraction, twos := math.Frexp(x.high)
	if fraction < math.Sqrt2/2 {
		twos--
	}
	x = x.shifted(-twos)
	guess := math.Log(x.high)
	correction := x.plus(-1).add(x.mul(expMinusOne(widen(-guess))))
	return correction.plus(guess).add(ln2().times(float64(twos)))
}

// Exp is e^x.
func Exp(x float64) float64 {
	if math.Abs(x) < hugeExponent {
		return rounded(exp(widen(x)))
	}
	return math.Exp(x)
}

// Log is the natural logarithm.
func Log(x float64) float64 {
	if x < 0 || !ordinary(x) {
		return math.Log(x)
	}
	return log(widen(x)).high
}

// Log10 is not correctly rounded, but rounds at the same steps as the GNU C library 2.36:
// the logarithms of the fraction and of the power of two are taken apart.
func Log10(x float64) float64 {
	const log2High, log2Low = 0x1.34413509f6p-2, math.Ln2/math.Ln10 - 0x1.34413509f6p-2
	if x < 0 || !ordinary(x) {
		return math.Log10(x)
	}
	fraction, twos := math.Frexp(x)
	if twos > 0 {
		fraction, twos = 2*fraction, twos-1
	}
	return float64(float64(twos)*log2Low) + float64(math.Log10E*Log(fraction)) + float64(float64(twos)*log2High)
}

// Pow is x^y.
func Pow(x, y float64) float64 {
	switch {
	case y == 2:
		return x * x
	case !ordinary(x) || !ordinary(y) || math.Abs(x) == 1 || x < 0 && y != math.Trunc(y):
		return math.Pow(x, y)
	case x < 0 && math.Mod(y, 2) != 0:
		return -Pow(-x, y)
	}
	logarithm := log(widen(math.Abs(x)))
	if rough := logarithm.high * y; math.Abs(rough) >= hugeExponent {
		return math.Exp(rough)
	}
	return rounded(exp(logarithm.times(y)))
}

// Cbrt is the cube root.
func Cbrt(x float64) float64 {
	if !ordinary(x) {
		return x
	}
	_, twos := math.Frexp(x)
	x = math.Ldexp(x, -twos/3*3)
	root := math.Cbrt(x)
	square := exactProduct(root, root)
	return math.Ldexp(root-square.times(root).plus(-x).high/(3*square.high), twos/3)
}

// exponentials gives e^|x| and e^-|x|, both divided by a power of two.
func exponentials(x float64) (rising, falling wide, twos int) {
	rising, twos = exp(widen(math.Abs(x)))
	return rising, widen(1).div(rising).shifted(-2 * twos), twos
}

func moderate(x float64) bool { return math.Abs(x) > tiny && math.Abs(x) < hugeExponent }

// Sinh is the hyperbolic sine.
func Sinh(x float64) float64 {
	if math.Abs(x) <= tiny {
		return x
	}
	if !moderate(x) {
		return math.Sinh(x)
	}
	rising, falling, twos := exponentials(x)
	return math.Copysign(rounded(rising.sub(falling), twos-1), x)
}

// Cosh is the hyperbolic cosine.
func Cosh(x float64) float64 {
	if math.Abs(x) <= tiny {
		return 1
	}
	if !moderate(x) {
		return math.Cosh(x)
	}
	rising, falling, twos := exponentials(x)
	return rounded(rising.add(falling), twos-1)
}

// Tanh is the hyperbolic tangent.
func Tanh(x float64) float64 {
	if !moderate(x) {
		return math.Tanh(x)
	}
	rising, falling, _ := exponentials(x)
	return math.Copysign(rising.sub(falling).div(rising.add(falling)).high, x)
}

// area is ln(x + sqrt(x² + offset)) for a positive x.
func area(x, offset float64) float64 {
	if x > 0x1p60 {
		return log(widen(x)).add(ln2()).high
	}
	return log(exactProduct(x, x).plus(offset).sqrt().plus(x)).high
}

// Asinh is the inverse of Sinh.
func Asinh(x float64) float64 {
	if !ordinary(x) || math.Abs(x) <= tiny {
		return x
	}
	return math.Copysign(area(math.Abs(x), 1), x)
}

// Acosh is the inverse of Cosh.
func Acosh(x float64) float64 {
	if !ordinary(x) || x <= 1 {
		return math.Acosh(x)
	}
	return area(x, -1)
}

// Atanh is the inverse of Tanh.
func Atanh(x float64) float64 {
	if !moderate(x) || math.Abs(x) >= 1 {
		return math.Atanh(x)
	}
	return log(exactSum(1, x).div(exactSum(1, -x))).high / 2
}
