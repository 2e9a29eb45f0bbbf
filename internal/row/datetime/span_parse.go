package datetime

import (
	"bytes"
	"fmt"
	"math"
	"strconv"
)

// The bits of an interval's field mask, as PostgreSQL's parser numbers them.
const (
	monthField  = 1 << 1
	yearField   = 1 << 2
	dayField    = 1 << 3
	hourField   = 1 << 10
	minuteField = 1 << 11
	secondField = 1 << 12
)

// lastField is the smallest unit of a mask, which a bare number counts.
func lastField(mask int) Unit {
	switch {
	case mask == 0 || mask&secondField != 0:
		return Seconds
	case mask&minuteField != 0:
		return Minutes
	case mask&hourField != 0:
		return Hours
	case mask&dayField != 0:
		return Days
	case mask&monthField != 0:
		return Months
	case mask&yearField != 0:
		return Years
	}
	return Seconds
}

// ParseSpan reads an interval in any of PostgreSQL's styles. The mask names the
// fields of a type such as INTERVAL HOUR TO MINUTE; it is 0 or 0x7fff for all.
func ParseSpan(text []byte, mask int) (Span, error) {
	var sum spanSum
	f := sum.readFields(text, mask)
	if f == badSyntax {
		sum = spanSum{}
		f = sum.readISO(text)
	}
	switch {
	case f == badField || sum.overflowed:
		return Span{}, fmt.Errorf(`interval field value out of range: "%s"`, string(text))
	case f != none:
		return Span{}, fmt.Errorf(`invalid input syntax for type interval: "%s"`, string(text))
	}
	v, err := sum.span(sum.years*monthsPerYear+sum.months, sum.days, sum.microseconds)
	if last := lastField(mask); last != Seconds {
		v = v.Truncate(last)
	}
	return v, err
}

// spanSum gathers the quantities of a literal.
type spanSum struct {
	checked
	years, months, days, microseconds int64
}

// quantity is a number whose two parts have the same sign.
type quantity struct {
	whole    int64
	fraction float64
}

// count adds a quantity of a unit, spilling its fraction into the smaller ones.
func (s *spanSum) count(q quantity, unit Unit) fault {
	switch unit {
	case Microseconds, Milliseconds, Seconds, Minutes, Hours:
		s.microseconds = s.add(s.microseconds, s.times(q.whole, unit.length()))
		s.spillTime(q.fraction, unit.length())
	case Days:
		s.countWhole(&s.days, q.whole, 1)
		s.spillTime(q.fraction, Day)
	case Weeks:
		s.countWhole(&s.days, q.whole, 7)
		s.spillDays(q.fraction * 7)
	case Months:
		s.countWhole(&s.months, q.whole, 1)
		s.spillDays(q.fraction * daysPerMonth)
	case Years, Decades, Centuries, Millennia:
		years := unit.months() / monthsPerYear
		s.countWhole(&s.years, q.whole, years)
		s.countWhole(&s.months, int64(math.RoundToEven(q.fraction*float64(years)*monthsPerYear)), 1)
	default:
		return badSyntax
	}
	if s.overflowed {
		return badField
	}
	return none
}

func (s *spanSum) countWhole(part *int64, n, size int64) {
	*part = int64(s.narrow(*part + int64(s.narrow(s.times(n, size)))))
}

func (s *spanSum) spillDays(days float64) {
	whole, fraction := math.Modf(days)
	s.countWhole(&s.days, int64(whole), 1)
	s.spillTime(fraction, Day)
}

// spillTime rounds ties toward zero.
func (s *spanSum) spillTime(fraction float64, size int64) {
	whole, rest := math.Modf(fraction * float64(size))
	if math.Abs(rest) > 0.5 {
		whole += math.Copysign(1, rest)
	}
	s.microseconds = s.add(s.microseconds, int64(whole))
}

// unitSet has a bit for each unit.
type unitSet uint32

const (
	secondUnits unitSet = 1<<Microseconds | 1<<Milliseconds | 1<<Seconds
	clockUnits          = secondUnits | 1<<Minutes | 1<<Hours
)

// readFields reads the verbose and SQL standard styles. It goes from the right,
// since a number's unit follows it.
func (s *spanSum) readFields(text []byte, mask int) fault {
	var buffer [maxTokens]token
	tokens, ok := tokenize(buffer[:0], text)
	if !ok {
		return badSyntax
	}
	unit, seen, ago := lastField(mask), unitSet(0), false
	for i := len(tokens) - 1; i >= 0; i-- {
		var given unitSet
		var f fault
		if t := tokens[i]; t.isWord {
			isAgo := spells(t.text, "ago")
			if unit, ago = UnitOf(t.text), ago || isAgo; unit == UnknownUnit && !isAgo {
				return badSyntax
			}
		} else if unit, given, f = s.readNumeric(t, unit, mask); f != none {
			return f
		}
		if given&seen != 0 {
			return badSyntax
		}
		seen |= given
	}
	if seen == 0 {
		return badSyntax
	}
	if ago {
		s.microseconds = s.subtract(0, s.microseconds)
		s.years, s.months, s.days = int64(s.narrow(-s.years)), int64(s.narrow(-s.months)), int64(s.narrow(-s.days))
	}
	return none
}

// readNumeric gives the unit of a bare number to the left of t, and the units that t used up.
func (s *spanSum) readNumeric(t token, unit Unit, mask int) (next Unit, given unitSet, f fault) {
	if isDigit(t.text[0]) && bytes.IndexByte(t.text, ':') >= 0 {
		clock, f := readSpanClock(t.text, mask == minuteField|secondField)
		if f == none || t.sign == 0 {
			// As in PostgreSQL, this replaces any fraction of a day to its right.
			s.microseconds = t.signed(clock)
			return Days, clockUnits, f
		}
	}
	q, isMonths, f := readQuantity(t)
	if f != none {
		return 0, 0, f
	}
	if isMonths {
		unit = Months
	}
	next, given = unit, 1<<unit
	if unit == Hours {
		next = Days
	} else if unit == Seconds && q.fraction != 0 {
		given = secondUnits
	}
	return next, given, s.count(q, unit)
}

// readQuantity reads a number, or years-months as a number of months.
func readQuantity(t token) (q quantity, isMonths bool, f fault) {
	s := scanner{text: t.text}
	var c checked
	q.whole = s.integer(&c, t.signed(1))
	switch {
	case c.overflowed:
		return q, false, badField
	case s.take('-'):
		sign := int64(1)
		if rest := s.text[s.at:]; len(rest) > 1 && isDigit(rest[1]) && s.take('-') {
			sign = -1
		}
		months := s.integer(&c, sign)
		if c.overflowed || months < 0 || months >= monthsPerYear {
			return q, false, badField
		}
		q.whole, isMonths = c.add(c.times(q.whole, monthsPerYear), t.signed(months)), true
	case s.peek() == '.':
		q.fraction = s.fraction() * float64(t.signed(1))
	}
	switch {
	case !s.done():
		f = badSyntax
	case c.overflowed:
		f = badField
	}
	return q, isMonths, f
}

// readSpanClock reads h:m, h:m:s or m:s.f, with any number of hours.
func readSpanClock(text []byte, minutesFirst bool) (int64, fault) {
	s := scanner{text: text}
	var c checked
	hour := s.integer(&c, 1)
	if !s.take(':') {
		return 0, badSyntax
	}
	minute, second := int64(c.narrow(s.integer(&c, 1))), int64(0)
	if s.take(':') {
		second = int64(c.narrow(s.integer(&c, 1)))
	} else if minutesFirst || s.peek() == '.' {
		hour, minute, second = 0, hour, minute
	}
	fraction := int64(math.RoundToEven(s.fraction() * float64(Second)))
	if !s.done() && !c.overflowed {
		return 0, badSyntax
	}
	clock := c.add(c.times(hour, Hour), minute*Minute+second*Second+fraction)
	if c.overflowed || minute > 59 || second > 60 {
		return 0, badField
	}
	return clock, none
}

// integer reads any digits as a number with this sign.
func (s *scanner) integer(c *checked, sign int64) (n int64) {
	for _, digit := range s.span(isDigit) {
		n = c.add(c.times(n, 10), sign*int64(digit-'0'))
	}
	return n
}

// fraction reads a point and its digits, if there is one.
func (s *scanner) fraction() float64 {
	start := s.at
	if !s.take('.') || len(s.span(isDigit)) == 0 {
		return 0
	}
	value, _ := strconv.ParseFloat(string(s.text[start:s.at]), 64)
	return value
}
