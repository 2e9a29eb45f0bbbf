package format

import (
	"errors"
	"math/big"
	"regexp"
	"testing"
)

// FuzzWholeNumber holds wholeNumber and isZero to exact rational arithmetic.
func FuzzWholeNumber(f *testing.F) {
	for _, seed := range []string{
		"0", "-0", "0.000", "0e999", "-0.0e-5", "2.0", "1e2", "1E+2", "100e-2", "150e-2", "0.05e2", "1.5", "1e-1", "10.50e1",
		"9007199254740993", "999999999999999999", "9223372036854775807", "9223372036854775808", "-9223372036854775808",
		"-9223372036854775809", "18446744073709551616", "18446744073709551617", "1e18", "1e19", "9.223372036854775807e18",
		"0.000000000000000000000000000001e30", "1000000000000000000000000000000e-30", "1.0000000000000000000000001",
	} {
		f.Add(seed)
	}
	modestNumber := regexp.MustCompile(`^-?(0|[1-9]\d*)(\.\d+)?([eE][-+]?\d{1,3})?$`)
	f.Fuzz(func(t *testing.T, text string) {
		value := []byte(text)
		if !modestNumber.MatchString(text) {
			t.Skip()
		}
		exact, _ := new(big.Rat).SetString(text)
		var want int64
		var wantErr error
		switch {
		case !exact.IsInt():
			wantErr = errFraction
		case !exact.Num().IsInt64():
			wantErr = errOutOfRange
		default:
			want = exact.Num().Int64()
		}
		if got, err := wholeNumber(value); got != want || !errors.Is(err, wantErr) || isZero(value) != (exact.Sign() == 0) {
			t.Errorf("wholeNumber(%s) = %d, %v and isZero is %v; want %d, %v", text, got, err, isZero(value), want, wantErr)
		}
	})
}

func TestHugeExponents(t *testing.T) {
	const huge = "99999999999999999999999"
	for text, want := range map[string]error{"1e" + huge: errOutOfRange, "1e-" + huge: errFraction, "0e" + huge: nil} {
		if _, err := wholeNumber([]byte(text)); !errors.Is(err, want) {
			t.Errorf("wholeNumber(%s) gives %v, want %v", text, err, want)
		}
	}
}
