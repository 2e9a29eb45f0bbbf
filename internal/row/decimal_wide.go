package row

import (
	"encoding/binary"
	"math"
	"math/bits"
	"strconv"
)

// wide is a numeric of up to 127 bits. A quotient has up to 20 digits even when its
// operands are short, which is just too many for Decimal.Small, so making,
// rounding and printing one go through this type, and not through math/big.
type wide struct {
	high, low uint64 // the magnitude
	negative  bool
	scale     int32
}

// AppendQuotient appends the datum of a.Div(b), and does not allocate where both are Small.
func AppendQuotient(dst []byte, a, b Decimal) ([]byte, error) {
	if w, ok := wideQuotient(a, b); ok {
		return w.appendDatum(dst), nil
	}
	v, err := a.Div(b)
	if err != nil {
		return dst, err
	}
	return AppendDecimal(dst, v), nil
}

// RoundedDecimalOf is DecimalOf(d).Round(scale, how), and does not allocate to shorten a quotient.
func RoundedDecimalOf(d Datum, scale int32, how Rounding) Decimal {
	w, ok := wideOf(d)
	if !ok {
		return DecimalOf(d).Round(scale, how)
	}
	// Digits past the one that decides the rounding matter only by being zero or not.
	const spared = 2
	for w.scale > max(scale+spared, 0) && !w.isSmall() {
		n := min(w.scale-max(scale+spared, 0), smallDigits)
		w.scale -= n
		if w.divide(uint64(powersOfTen[n])) != 0 {
			w.low |= 1
		}
	}
	return w.decimal().Round(scale, how)
}

func appendDecimalText(dst []byte, d Datum) []byte {
	w, ok := wideOf(d)
	if !ok {
		return DecimalOf(d).appendText(dst)
	}
	if w.negative {
		dst = append(dst, '-')
	}
	// The magnitude is at least 2^63, so there are digits before the last 18.
	const unit = 1e18
	var buf [20]byte
	start, tail := len(dst), strconv.AppendUint(buf[:0], unit+w.divide(unit), 10)[1:]
	return insertPoint(append(strconv.AppendUint(dst, w.low, 10), tail...), start, int(w.scale))
}

// wideQuotient divides by long division, if both numbers are Small and the result fits.
func wideQuotient(a, b Decimal) (w wide, ok bool) {
	if a.Form != Finite || b.Form != Finite || a.Big != nil || b.Big != nil || b.Small == 0 {
		return w, false
	}
	dividend, divisor := magnitudeOf(a.Small), magnitudeOf(b.Small)
	w = wide{low: dividend / divisor, negative: (a.Small < 0) != (b.Small < 0), scale: quotientScale(a, b)}
	rest, zeros := dividend%divisor, w.scale+b.Scale-a.Scale
	for ok = zeros >= 0; ok && zeros > 0; zeros -= smallDigits {
		unit := uint64(powersOfTen[min(zeros, smallDigits)])
		high, low := bits.Mul64(rest, unit)
		var digits uint64
		digits, rest = bits.Div64(high, low, divisor)
		ok = w.multiplyAdd(unit, digits)
	}
	if ok && rest >= divisor-rest {
		ok = w.multiplyAdd(1, 1)
	}
	return w, ok
}

// multiplyAdd reports whether the result is sure to fit.
func (w *wide) multiplyAdd(factor, term uint64) bool {
	fits := w.high < math.MaxInt64/factor-1
	high, low := bits.Mul64(w.low, factor)
	low, carry := bits.Add64(low, term, 0)
	w.high, w.low = w.high*factor+high+carry, low
	return fits
}

func (w *wide) divide(divisor uint64) (rest uint64) {
	w.low, rest = bits.Div64(w.high%divisor, w.low, divisor)
	w.high /= divisor
	return rest
}

// complement goes between the magnitude and two's complement, in either direction.
func (w *wide) complement() {
	if w.negative {
		var borrow uint64
		w.low, borrow = bits.Sub64(0, w.low, 0)
		w.high = -w.high - borrow
	}
}

func (w *wide) isSmall() bool { return w.high == 0 && w.low <= math.MaxInt64 }

func (w *wide) decimal() Decimal {
	if !w.isSmall() {
		var buf [24]byte
		return DecimalOf(w.appendDatum(buf[:0]))
	}
	if w.negative {
		return Decimal{Scale: w.scale, Small: -int64(w.low)}
	}
	return Decimal{Scale: w.scale, Small: int64(w.low)}
}

func (w *wide) appendDatum(dst []byte) []byte {
	dst = binary.AppendUvarint(dst, uint64(w.scale))
	signed := *w
	signed.complement()
	if int64(signed.high) == int64(signed.low)>>63 {
		return AppendInt(dst, int64(signed.low))
	}
	return AppendInt(binary.LittleEndian.AppendUint64(dst, signed.low), int64(signed.high))
}

// wideOf decodes a numeric whose coefficient takes from 9 to 15 bytes.
func wideOf(d Datum) (w wide, ok bool) {
	if len(d) <= 9 {
		return w, false
	}
	scale, header := binary.Uvarint(d)
	if d = d[header:]; len(d) < 9 || len(d) > 15 {
		return w, false
	}
	high := Int(d[8:])
	w = wide{high: uint64(high), low: binary.LittleEndian.Uint64(d), negative: high < 0, scale: int32(scale)}
	w.complement()
	return w, true
}
