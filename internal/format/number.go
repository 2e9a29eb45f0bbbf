package format

import (
	"bytes"
	"encoding/binary"
	"errors"
	"math"
)

var (
	errFraction   = errors.New("a whole number is needed")
	errOutOfRange = errors.New("the number is out of range")
)

// safeDigits is how many decimal digits always fit an int64.
const safeDigits = 18

// Masks for eight characters at once.
const (
	zeros       = 0x3030303030303030
	highNibbles = 0xf0f0f0f0f0f0f0f0
)

// wholeNumber is the exact value of a JSON number, such as 2, 2.0 or 0.2e1.
func wholeNumber(number []byte) (int64, error) {
	digits, sign := number, int64(1)
	if number[0] == '-' {
		digits, sign = number[1:], -1
	}
	if len(digits) > safeDigits {
		return unusualWholeNumber(digits, sign)
	}
	var n int64
	rest := digits
	for ; len(rest) >= 8; rest = rest[8:] {
		word := binary.LittleEndian.Uint64(rest) ^ zeros
		if word&highNibbles != 0 { // of a number's characters, only digits have the nibble of '0'
			return unusualWholeNumber(digits, sign)
		}
		n = n*1e8 + eightDigits(word)
	}
	for _, c := range rest {
		if c-'0' > 9 {
			return unusualWholeNumber(digits, sign)
		}
		n = n*10 + int64(c-'0')
	}
	return sign * n, nil
}

// eightDigits is the value of eight digits, one a byte with the first lowest. Each
// step joins neighbours: into pairs, fours and then all.
func eightDigits(word uint64) int64 {
	word = (word*10 + word>>8) & 0x00ff00ff00ff00ff
	word = (word*100 + word>>16) & 0x0000ffff0000ffff
	return int64(uint32(word*10000 + word>>32))
}

func unusualWholeNumber(unsigned []byte, sign int64) (int64, error) {
	mantissa, exponent := cutExponent(unsigned)
	whole, fraction, _ := bytes.Cut(mantissa, []byte("."))
	if fraction = bytes.TrimRight(fraction, "0"); len(fraction) == 0 {
		trimmed := bytes.TrimRight(whole, "0")
		whole, exponent = trimmed, exponent+int64(len(whole)-len(trimmed))
	}
	// The value is now the digits, the last of which is not 0, times a power of ten.
	switch exponent -= int64(len(fraction)); {
	case len(whole)+len(fraction) == 0:
		return 0, nil
	case exponent < 0:
		return 0, errFraction
	}
	var n uint64
	for _, part := range [...][]byte{whole, fraction} {
		for _, c := range part {
			n = shift(n, c-'0')
		}
	}
	for ; exponent > 0 && n != math.MaxUint64; exponent-- {
		n = shift(n, 0)
	}
	if n > math.MaxInt64 && (sign > 0 || n != -math.MinInt64) {
		return 0, errOutOfRange
	}
	return sign * int64(n), nil
}

// shift appends a decimal digit to n. Far past an int64, it stays at the largest uint64.
func shift(n uint64, digit byte) uint64 {
	if n >= math.MaxUint64/10 {
		return math.MaxUint64
	}
	return n*10 + uint64(digit)
}

// cutExponent splits a JSON number. A huge exponent is capped far beyond any text's length.
func cutExponent(number []byte) (mantissa []byte, exponent int64) {
	at := bytes.IndexAny(number, "eE")
	if at < 0 {
		return number, 0
	}
	for _, c := range bytes.TrimLeft(number[at+1:], "+-") {
		exponent = min(exponent*10+int64(c-'0'), 1<<40)
	}
	if number[at+1] == '-' {
		exponent = -exponent
	}
	return number[:at], exponent
}

func isZero(number []byte) bool {
	mantissa, _ := cutExponent(number)
	return len(bytes.TrimLeft(mantissa, "-0.")) == 0
}
