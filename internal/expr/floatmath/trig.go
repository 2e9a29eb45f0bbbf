package floatmath

import (
	"math"
	"math/big"
)

// reduce takes whole right angles out of x, and leaves at most about half of one.
func reduce(x float64) (rest wide, rightAngles int) {
	const (
		high   = 0x1.921fb54442d18p0
		middle = 0x1.1a62633145c07p-54
		low    = math.Pi/2 - high - middle
	)
	if math.Abs(x) > 0x1p40 {
		return reduceHuge(x)
	}
	n := math.Round(x / high)
	return widen(x).sub(exactProduct(n, high)).sub(exactProduct(n, middle)).sub(exactProduct(n, low)), int(int64(n) & 3)
}

func reduceHuge(x float64) (rest wide, rightAngles int) {
	const bits = 1280 // the largest exponent, and then some
	// Machin: π/2 = 8 atan(1/5) - 2 atan(1/239), here in fixed point.
	rightAngle := new(big.Int).Lsh(inverseCotangent(5, bits), 3)
	rightAngle.Sub(rightAngle, new(big.Int).Lsh(inverseCotangent(239, bits), 1))
	angle, _ := new(big.Float).SetMantExp(big.NewFloat(x), bits).Int(nil)
	n := new(big.Int).Rsh(rightAngle, 1)
	n.Div(n.Add(n, angle), rightAngle)
	left := new(big.Float).SetInt(angle.Sub(angle, rightAngle.Mul(rightAngle, n)))
	rest.high, _ = left.SetMantExp(left, -bits).Float64()
	rest.low, _ = left.Sub(left, big.NewFloat(rest.high)).Float64()
	return rest, int(n.Bit(1)<<1 | n.Bit(0))
}

func inverseCotangent(x int64, bits uint) *big.Int {
	sum, term, factor := new(big.Int), new(big.Int), big.NewInt(-x*x)
	power := new(big.Int).Lsh(big.NewInt(1), bits)
	power.Quo(power, big.NewInt(x))
	for n := int64(1); power.Sign() != 0; n += 2 {
		sum.Add(sum, term.Quo(power, term.SetInt64(n)))
		power.Quo(power, factor)
	}
	return sum
}

func sinCos(x float64) (sin, cos wide) {
	const lastPower = 25
	x0, rightAngles := reduce(x)
	square, sum := x0.mul(x0).neg(), widen(1)
	for n := float64(lastPower); n > 1; n -= 2 {
		sum = sum.mul(square).over(n * (n - 1)).plus(1)
	}
	sin = sum.mul(x0)
	cos = sin.mul(sin).neg().plus(1).sqrt()
	for range rightAngles {
		sin, cos = cos, sin.neg()
	}
	return sin, cos
}

// Sin is the sine.
func Sin(x float64) float64 {
	if !ordinary(x) {
		return math.Sin(x)
	}
	sin, _ := sinCos(x)
	return sin.high
}

// Cos is the cosine.
func Cos(x float64) float64 {
	if !ordinary(x) {
		return math.Cos(x)
	}
	_, cos := sinCos(x)
	return cos.high
}

// Tan is the tangent.
func Tan(x float64) float64 {
	if !ordinary(x) {
		return math.Tan(x)
	}
	sin, cos := sinCos(x)
	return sin.div(cos).high
}

// angle refines Go's angle of a point by the small angle that is left when it is turned back.
func angle(y, x wide) float64 {
	guess := math.Copysign(math.Atan2(y.high, x.high), y.high)
	if !ordinary(x.high) || !ordinary(y.high) || math.Abs(guess) < 0x1p-500 {
		return guess
	}
	_, twos := math.Frexp(max(math.Abs(x.high), math.Abs(y.high)))
	x, y = x.shifted(-twos), y.shifted(-twos)
	sin, cos := sinCos(guess)
	return guess + y.mul(cos).sub(x.mul(sin)).high/x.mul(cos).add(y.mul(sin)).high
}

// otherLeg is sqrt(1 - x²).
func otherLeg(x float64) wide { return exactSum(1, x).mul(exactSum(1, -x)).sqrt() }

// Asin is the inverse of Sin.
func Asin(x float64) float64 { return angle(widen(x), otherLeg(x)) }

// Acos is the inverse of Cos.
func Acos(x float64) float64 { return angle(otherLeg(x), widen(x)) }

// Atan is the inverse of Tan.
func Atan(x float64) float64 { return Atan2(x, 1) }

// Atan2 is the angle of the point (x, y).
func Atan2(y, x float64) float64 { return angle(widen(y), widen(x)) }
