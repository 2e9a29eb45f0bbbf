package floatmath

import "math"

// These functions are not correctly rounded. As PostgreSQL's do, they scale a result in radians
// by its value at 30, 45 or 60 degrees, so that they are exact at those angles.

const (
	radiansPerDegree = math.Pi / 180

	sin30     = 0.49999999999999994 // Sin of 30 degrees, once those are rounded to radians
	versine60 = 0.4999999999999999  // likewise, 1 - Cos
	asinHalf  = 0.5235987755982989
	acosHalf  = 1.0471975511965979
	atanOne   = math.Pi / 4
)

// acuteSine is the sine of an angle from 0 to 90 degrees, given with its complement.
func acuteSine(x, complement float64) float64 {
	if x <= 30 && complement != 60 {
		return Sin(x*radiansPerDegree) / sin30 / 2
	}
	return 1 - (1-Cos(complement*radiansPerDegree))/versine60/2
}

// acute folds x into the first quadrant, and gives the signs that its sine and cosine had.
func acute(x float64) (folded, sinSign, cosSign float64) {
	x, sinSign, cosSign = math.Mod(x, 360), 1, 1
	if x < 0 {
		x, sinSign = -x, -1
	}
	if x > 180 {
		x, sinSign = 360-x, -sinSign
	}
	if x > 90 {
		x, cosSign = 180-x, -1
	}
	return x, sinSign, cosSign
}

// Sind is the sine of degrees.
func Sind(x float64) float64 {
	x, sign, _ := acute(x)
	return sign * acuteSine(x, 90-x)
}

// Cosd is the cosine of degrees.
func Cosd(x float64) float64 {
	x, _, sign := acute(x)
	return sign * acuteSine(90-x, x)
}

// Tand is the tangent of degrees.
func Tand(x float64) float64 {
	x, sinSign, cosSign := acute(x)
	return unsignedZero(sinSign * cosSign * acuteSine(x, 90-x) / acuteSine(90-x, x))
}

// Cotd is the cotangent of degrees.
func Cotd(x float64) float64 {
	x, sinSign, cosSign := acute(x)
	return unsignedZero(sinSign * cosSign * acuteSine(90-x, x) / acuteSine(x, 90-x))
}

func unsignedZero(x float64) float64 {
	if x == 0 {
		return 0
	}
	return x
}

// acuteAngles gives the angles whose sine and whose cosine is x, from 0 to 1.
func acuteAngles(x float64) (asin, acos float64) {
	if x <= 0.5 {
		asin = float64(Asin(x) / asinHalf * 30)
		return asin, 90 - asin
	}
	acos = float64(Acos(x) / acosHalf * 60)
	return 90 - acos, acos
}

// Asind is the inverse of Sind.
func Asind(x float64) float64 {
	asin, _ := acuteAngles(math.Abs(x))
	return math.Copysign(asin, x)
}

// Acosd is the inverse of Cosd.
func Acosd(x float64) float64 {
	asin, acos := acuteAngles(math.Abs(x))
	if x < 0 {
		return 90 + asin
	}
	return acos
}

// Atan2d is Atan2 in degrees.
func Atan2d(y, x float64) float64 { return Atan2(y, x) / atanOne * 45 }
