package floatmath

import (
	"math"
	"testing"
)

func TestResultsAreCorrectlyRounded(t *testing.T) {
	for i, c := range [][2]float64{
		{Exp(1), math.E}, {Exp(-745), 5e-324}, {Exp(709.78), 1.7928227943945155e308}, {Exp(710), math.Inf(1)},
		{Log(10), math.Ln10}, {Log(1), 0}, {Log(5e-324), -1074 * math.Ln2}, {Log10(1000), 3},
		{Pow(10, 308), 1e308}, {Pow(10, -5), 1e-5}, {Pow(-2, -1073), -1e-323}, {Pow(2, 0.5), math.Sqrt2},
		{Cbrt(-27), -3}, {Cbrt(0x1p-1074), 0x1p-358},
		{Sin(math.Pi), 1.2246467991473532e-16}, {Sin(1e22), -0.8522008497671888}, {Cos(1e22), 0.523214785395139},
		{Tan(math.Pi / 2), 1.633123935319537e16},
		{Asin(1), math.Pi / 2}, {Acos(-1), math.Pi}, {Atan(1), math.Pi / 4}, {Atan2(-1e-300, -1e300), -math.Pi},
		{Sinh(math.Ln2), 0.75}, {Cosh(math.Ln2), 1.25}, {Tanh(-700), -1}, {Asinh(0.75), math.Ln2}, {Acosh(1.25), math.Ln2},
		{Sinh(-2.167673883075326e-10), -2.167673883075326e-10},
		{Sind(-30), -0.5}, {Cosd(420), 0.5}, {Tand(135), -1}, {Cotd(0), math.Inf(1)}, {Asind(0.5), 30}, {Acosd(-0.5), 120}, {Atan2d(1, -1), 135},
	} {
		if c[0] != c[1] {
			t.Errorf("case %d gave %v, want %v", i, c[0], c[1])
		}
	}
}
