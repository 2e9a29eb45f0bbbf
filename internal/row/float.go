package row

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"math"
	"math/bits"
	"strconv"
)

// floatFormat is what tells real from float8.
type floatFormat struct {
	bits         int
	mantissaBits int
	digits       int // decimal digits that always survive
}

func formatOf(k Kind) floatFormat {
	if k == Float4 {
		return floatFormat{bits: 32, mantissaBits: 24, digits: 6}
	}
	return floatFormat{bits: 64, mantissaBits: 53, digits: 15}
}

func parseFloat(k Kind, text []byte) (float64, error) {
	number := trimSpace(text)
	_, unsigned := cutSign(number)
	if isWord(unsigned, "nan") {
		return math.NaN(), nil
	}
	spelled, exponentMarks := string(number), "eE"
	if len(unsigned) > 2 && unsigned[0] == '0' && unsigned[1]|0x20 == 'x' {
		exponentMarks = "pP"
		if !bytes.ContainsAny(number, exponentMarks) {
			spelled += "p0" // C does not need the exponent, Go does
		}
	}
	v, err := strconv.ParseFloat(spelled, formatOf(k).bits)
	if err != nil && !errors.Is(err, strconv.ErrRange) || bytes.IndexByte(number, '_') >= 0 {
		return 0, malformedFloat(k, text)
	}
	if err != nil || v == 0 && !spellsZero(unsigned, exponentMarks) {
		return 0, floatRangeError(k, text, number)
	}
	return v, nil
}

// malformedFloat checks the range of a leading number before it blames what follows, as PostgreSQL does.
func malformedFloat(k Kind, text []byte) error {
	number := trimSpace(text)
	n, rest, ok := scanNumeral(number)
	number = number[:len(number)-len(rest)]
	v, err := strconv.ParseFloat(string(number), formatOf(k).bits)
	if ok && (errors.Is(err, strconv.ErrRange) || err == nil && v == 0 && !n.isZero()) {
		return floatRangeError(k, text, number)
	}
	return syntaxError(k, text)
}

func floatRangeError(k Kind, text, number []byte) error {
	if k == Float4 {
		number = text
	}
	return fmt.Errorf(`"%s" is out of range for type %s`, string(number), k)
}

func spellsZero(number []byte, exponentMarks string) bool {
	rest := bytes.TrimLeft(number, "0.xX")
	return len(rest) == 0 || bytes.ContainsAny(rest[:1], exponentMarks)
}

// shortest appends the fewest digits that identify v, with an exponent. Go accepts
// a decimal that lies exactly halfway to the next float, and PostgreSQL does not.
func (f floatFormat) shortest(dst []byte, v float64) []byte {
	text := strconv.AppendFloat(dst, v, 'e', -1, f.bits)
	if math.Abs(v) < float64(uint64(1)<<f.mantissaBits) {
		return text
	}
	n, _, _ := scanNumeral(text)
	for precision := len(n.fraction); !f.strictlyIdentifies(text, v); precision++ {
		text = strconv.AppendFloat(dst, v, 'e', precision, f.bits)
	}
	return text
}

func (f floatFormat) strictlyIdentifies(text []byte, v float64) bool {
	if back, err := strconv.ParseFloat(string(text), f.bits); err != nil || back != v {
		return false
	}
	// A number is halfway between two floats if its odd part is one bit too long.
	n, _, _ := scanNumeral(text)
	digits, fives := n.integer(0, 1+len(n.fraction)).Small, n.exponent-len(n.fraction)
	odd, fits := digits>>bits.TrailingZeros64(uint64(digits)), fives >= 0
	for ; fives > 0 && fits; fives-- {
		odd, fits = MulInt(odd, 5)
	}
	return !fits || bits.Len64(uint64(odd)) != f.mantissaBits+1
}

func isFinite(v float64) bool { return v-v == 0 }

func specialDecimal(v float64) Decimal {
	if math.IsNaN(v) {
		return Decimal{Form: NaN}
	}
	return infinityOf(cmp.Compare(v, 0))
}

// appendFloatText appends v as ::text does, or if plain as the numeric of that text prints.
func appendFloatText(dst []byte, k Kind, v float64, plain bool) []byte {
	if !isFinite(v) {
		return specialDecimal(v).appendText(dst)
	}
	if v == 0 && math.Signbit(v) && !plain {
		return append(dst, "-0"...)
	}
	var buf [32]byte
	format := formatOf(k)
	text := format.shortest(buf[:0], v)
	n, _, _ := scanNumeral(text)
	if plain || n.exponent >= -4 && n.exponent < format.digits {
		return n.appendPlain(dst)
	}
	return append(dst, text...)
}

// DecimalFromFloat casts a float of kind k: it keeps 6 digits of a real, 15 of a float8.
func DecimalFromFloat(k Kind, v float64) Decimal {
	if !isFinite(v) {
		return specialDecimal(v)
	}
	var buf [32]byte
	n, _, _ := scanNumeral(strconv.AppendFloat(buf[:0], v, 'e', formatOf(k).digits-1, 64))
	n.fraction = bytes.TrimRight(n.fraction, "0")
	decimal, _ := n.decimal(Type{Kind: Numeric}) // every float is within numeric's limits
	return decimal
}

// Float casts v to a float of kind k.
func (v Decimal) Float(k Kind) (float64, error) {
	var buf [48]byte
	return parseFloat(k, v.appendText(buf[:0]))
}

// compareFloats puts NaN last, where cmp.Compare puts it first.
func compareFloats(a, b float64) int { return cmp.Compare(-b, -a) }
