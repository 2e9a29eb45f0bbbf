package datetime

import (
	"cmp"
	"errors"
	"math"
)

// What an interval takes a year and a month to be, where it must convert them.
const (
	monthsPerYear = 12
	daysPerMonth  = 30
)

var (
	errIntervalRange  = errors.New("interval out of range")
	errDivisionByZero = errors.New("division by zero")
)

// Span is the value of an interval. Its parts stay apart, because a calendar gives each its length.
type Span struct {
	Months, Days int32
	Microseconds int64
}

// checked does integer arithmetic, and remembers whether any of it overflowed.
type checked struct{ overflowed bool }

func (c *checked) require(ok bool) { c.overflowed = c.overflowed || !ok }

func (c *checked) add(a, b int64) int64 {
	c.require(a+b > a == (b > 0))
	return a + b
}

func (c *checked) subtract(a, b int64) int64 {
	c.require(a-b < a == (b > 0))
	return a - b
}

// times multiplies by a positive factor.
func (c *checked) times(a, factor int64) int64 {
	c.require(a*factor/factor == a)
	return a * factor
}

func (c *checked) narrow(a int64) int32 {
	c.require(a == int64(int32(a)))
	return int32(a)
}

// truncate drops the fraction of a float, which must lie in [-limit, limit).
func (c *checked) truncate(a, limit float64) int64 {
	c.require(a >= -limit && a < limit)
	return int64(a)
}

func (c *checked) span(months, days, microseconds int64) (Span, error) {
	v := Span{c.narrow(months), c.narrow(days), microseconds}
	if c.overflowed {
		return Span{}, errIntervalRange
	}
	return v, nil
}

func (v Span) parts() (months, days, microseconds int64) {
	return int64(v.Months), int64(v.Days), v.Microseconds
}

// Length is what intervals are compared by: whole days, of which a month has 30,
// and a rest of microseconds that is not negative.
func (v Span) Length() (days, rest int64) {
	days, rest = FloorDiv(v.Microseconds, Day)
	return days + int64(v.Days) + int64(v.Months)*daysPerMonth, rest
}

// Compare orders intervals by length, giving -1, 0 or 1.
func (v Span) Compare(other Span) int {
	days, rest := v.Length()
	otherDays, otherRest := other.Length()
	return cmp.Or(cmp.Compare(days, otherDays), cmp.Compare(rest, otherRest))
}

// Canonical is the one interval that stands for all of this length: days and a time
// of the same sign, as a difference of timestamps has, unless the days do not fit.
func (v Span) Canonical() Span {
	days, rest := v.Length()
	days, rest = alignSigns(days, rest, Day)
	clamp := func(n int64) int64 { return min(max(n, math.MinInt32), math.MaxInt32) }
	var months int64
	if days != clamp(days) {
		months = clamp(days / daysPerMonth)
		days -= months * daysPerMonth
	}
	return Span{int32(months), int32(clamp(days)), (days-clamp(days))*Day + rest}
}

// alignSigns borrows one large unit, of size small ones, if the two have opposite signs.
func alignSigns(large, small, size int64) (int64, int64) {
	switch {
	case large > 0 && small < 0:
		return large - 1, small + size
	case large < 0 && small > 0:
		return large + 1, small - size
	}
	return large, small
}

// Add adds part to part.
func (v Span) Add(other Span) (Span, error) {
	var c checked
	months, days, microseconds := other.parts()
	return c.span(int64(v.Months)+months, int64(v.Days)+days, c.add(v.Microseconds, microseconds))
}

// Subtract subtracts part from part.
func (v Span) Subtract(other Span) (Span, error) {
	var c checked
	months, days, microseconds := other.parts()
	return c.span(int64(v.Months)-months, int64(v.Days)-days, c.subtract(v.Microseconds, microseconds))
}

// Negate reverses the sign of every part.
func (v Span) Negate() (Span, error) { return Span{}.Subtract(v) }

// Multiply scales every part. Fractions of months spill into days, and those of days into the time.
func (v Span) Multiply(by float64) (Span, error) {
	return spill(float64(float64(v.Months)*by), float64(float64(v.Days)*by), float64(float64(v.Microseconds)*by))
}

// Divide is the counterpart of Multiply.
func (v Span) Divide(by float64) (Span, error) {
	if by == 0 {
		return Span{}, errDivisionByZero
	}
	return spill(float64(v.Months)/by, float64(v.Days)/by, float64(v.Microseconds)/by)
}

// spill rounds at the steps where PostgreSQL does. Conversions to float64 keep
// the compiler from fusing a product with a sum, which would round differently.
func spill(months, days, microseconds float64) (Span, error) {
	var c checked
	sixPlaces := func(x float64) float64 { return math.RoundToEven(x*1e6) / 1e6 }
	wholeMonths, wholeDays := c.truncate(months, 1<<31), c.truncate(days, 1<<31)
	moreDays := sixPlaces((months - float64(wholeMonths)) * daysPerMonth)
	seconds := sixPlaces((days - float64(wholeDays) + moreDays - math.Trunc(moreDays)) * float64(secondsPerDay))
	carried := int64(seconds / float64(secondsPerDay))
	seconds -= float64(carried * secondsPerDay)
	rest := c.truncate(math.RoundToEven(microseconds+float64(seconds*1e6)), 1<<63)
	return c.span(wholeMonths, wholeDays+carried+int64(moreDays), rest)
}

// Round keeps this many digits of the seconds' fraction. Ties round away from zero.
func (v Span) Round(digits int32) (Span, error) {
	if digits >= 6 {
		return v, nil
	}
	var c checked
	unit := int64(math.Pow10(6 - int(digits)))
	months, days, microseconds := v.parts()
	half := unit / 2 * int64(cmp.Compare(microseconds, 0))
	return c.span(months, days, c.add(microseconds, half)/unit*unit)
}

// JustifyHours turns each 24 hours into a day.
func (v Span) JustifyHours() (Span, error) {
	var c checked
	months, days, microseconds := v.parts()
	days, microseconds = alignSigns(int64(c.narrow(days+microseconds/Day)), microseconds%Day, Day)
	return c.span(months, days, microseconds)
}

// JustifyDays turns each 30 days into a month.
func (v Span) JustifyDays() (Span, error) {
	var c checked
	months, days, microseconds := v.parts()
	months, days = alignSigns(int64(c.narrow(months+days/daysPerMonth)), days%daysPerMonth, daysPerMonth)
	return c.span(months, days, microseconds)
}

// Justify does both, and leaves all parts with one sign.
func (v Span) Justify() (Span, error) {
	var c checked
	months, days, microseconds := v.parts()
	days += microseconds / Day
	c.narrow(months + days/daysPerMonth)
	days, microseconds = alignSigns(months*daysPerMonth+days, microseconds%Day, Day)
	return c.span(days/daysPerMonth, days%daysPerMonth, microseconds)
}
