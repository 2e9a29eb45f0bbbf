package datetime

import (
	"errors"
	"fmt"
	"math"
	"strings"
	"time"
	"unicode/utf8"
)

var errConventions = errors.New("invalid combination of date conventions")

// CheckForInput refuses the patterns that ReadDate and ReadTimestamp do not read.
func (f Format) CheckForInput() error {
	for _, it := range f {
		switch {
		case it.is("TZ", "OF"):
			return fmt.Errorf(`formatting field "%s" is only supported in to_char`, it.text)
		case it.is("CC", "IDDD", "IYY", "IY", "I", "J", "RM", "WW", "W", "Y,YYY"):
			return fmt.Errorf(`formatting field "%s" is not supported in to_date and to_timestamp`, it.text)
		}
	}
	return nil
}

// formatScanner reads a text by a format. After an error its fields mean nothing.
type formatScanner struct {
	scanner
	stated
	format  Format
	index   int  // of the item at hand
	exact   bool // after FX
	skipped int  // the spaces passed over, less the separators that the text lacked
	err     error
}

func (f Format) scan(text []byte) (stated, error) {
	s := formatScanner{scanner: scanner{text: text}, format: f}
	for ; s.index < len(f) && !s.done() && s.err == nil; s.index++ {
		it := &f[s.index]
		if it.pattern != "FX" && (it.pattern != "" || s.index == 0) {
			s.skipSpaces()
		}
		if it.pattern == "" {
			s.passCharacter(it)
			continue
		}
		s.readPattern(it)
		s.skipped = 0
		s.skipSpaces()
	}
	return s.stated, s.err
}

func (s *formatScanner) skipSpaces() {
	if !s.exact {
		s.skipped += len(s.span(isSpace))
	}
}

func isSeparator(c byte) bool {
	return isSpace(c) || c > ' ' && c <= '~' && !isLetter(c) && !isDigit(c)
}

// passCharacter never compares: any separator matches any other, and other text matches anything.
func (s *formatScanner) passCharacter(it *item) {
	switch separator := !it.quoted && isSeparator(it.text[0]); {
	case !s.exact && (separator && !isSeparator(s.peek()) || !separator && s.skipped > 0):
		s.skipped--
	default:
		s.skipCharacter()
	}
}

func (s *formatScanner) skipCharacter() {
	_, size := utf8.DecodeRune(s.text[s.at:])
	s.at += size
}

// fail keeps the first error. The message has a place for the pattern at hand.
func (s *formatScanner) fail(message string) {
	if s.err == nil {
		s.err = fmt.Errorf(message, s.format[s.index].text)
	}
}

func (s *formatScanner) readPattern(it *item) {
	s.iso = s.iso || it.is("IYYY", "IW", "ID")
	s.gregorian = s.gregorian || it.is("YYYY", "YYY", "YY", "Y", "MM", "MONTH", "MON", "DDD", "DD", "D")
	if s.iso && s.gregorian {
		s.err = errConventions
		return
	}
	switch it.pattern {
	case "FX":
		s.exact = true
	case "AM", "PM":
		s.twelveHours = true
		s.set(&s.pm, s.readChoice("am", "pm"))
	case "A.M.", "P.M.":
		s.twelveHours = true
		s.set(&s.pm, s.readChoice("a.m.", "p.m."))
	case "AD", "BC":
		s.set(&s.bc, s.readChoice("ad", "bc"))
	case "A.D.", "B.C.":
		s.set(&s.bc, s.readChoice("a.d.", "b.c."))
	case "MONTH", "MON":
		s.set(&s.month, 1+s.readName(monthsPerYear, func(i int) string { return time.Month(i + 1).String() }))
	case "DAY", "DY":
		s.set(&s.weekday, s.readName(7, func(i int) string { return time.Weekday(i).String() }))
		s.weekday++
	case "TZH", "TZM":
		s.readOffset(it)
	default:
		s.readNumeric(it)
		for i := 0; i < len(it.ordinal); i++ {
			s.skipCharacter()
		}
	}
}

func (s *formatScanner) readOffset(it *item) {
	if it.pattern == "TZM" {
		s.readInto(&s.zoneMinute, 2)
		return
	}
	// A separator in the format may have taken the sign already.
	signed := s.take('+') || s.take('-') || s.take(' ')
	s.west = (signed || s.skipped > 0) && s.text[s.at-1] == '-'
	s.readInto(&s.zoneHour, 2)
}

func (s *formatScanner) readNumeric(it *item) {
	switch width := len(it.pattern); it.pattern {
	case "HH", "HH12", "HH24":
		s.twelveHours = s.twelveHours || it.pattern != "HH24"
		s.readInto(&s.hour, 2)
	case "MI":
		s.readInto(&s.minute, width)
	case "SS":
		s.readInto(&s.second, width)
	case "SSSS", "SSSSS":
		s.readInto(&s.daySecond, width)
	case "MM":
		s.readInto(&s.month, width)
	case "DD":
		s.readInto(&s.day, width)
	case "DDD":
		s.readInto(&s.yearDay, width)
	case "D":
		s.readInto(&s.weekday, width)
	case "ID":
		if s.readInto(&s.weekday, 1); s.weekday >= 7 {
			s.weekday = 0
		}
		s.weekday++
	case "IW":
		s.readInto(&s.week, width)
	case "Q":
		s.readInto(new(int64), width)
	case "YYYY", "IYYY":
		s.readInto(&s.year, width)
	case "YYY", "YY", "Y":
		if s.readInto(&s.year, width) < len("YYYY") {
			s.year = nearYear2020(s.year)
		}
	case "MS":
		s.readFraction(&s.millisecond, 3, 3)
	default:
		if it.pattern != "US" {
			s.precision = it.fractionDigits()
		}
		s.readFraction(&s.microsecond, it.fractionDigits(), 6)
	}
}

// readFraction reads the digits after a point into a field that has this many places.
func (s *formatScanner) readFraction(field *int64, width, places int) {
	missing := max(places-s.readInto(field, width), 0)
	*field *= int64(math.Pow10(missing))
}

func nearYear2020(year int64) int64 {
	switch {
	case year < 70 || year >= 100 && year < 520:
		return year + 2000
	case year < 100:
		return year + 1900
	case year < 1000:
		return year + 1000
	}
	return year
}

func (s *formatScanner) set(field *int64, value int64) {
	if *field != 0 && *field != value {
		s.fail(`conflicting values for "%s" field in formatting string`)
	}
	*field = value
}

func (s *formatScanner) failOnValue(value []byte) {
	if s.err == nil {
		s.err = fmt.Errorf(`invalid value "%s" for "%s"`, strings.ToValidUTF8(string(value), ""), s.format[s.index].text)
	}
}

func (s *formatScanner) readChoice(no, yes string) int64 {
	return s.readName(2, func(i int) string { return choose(i == 1, no, yes) })
}

// readName gives the index of the name that comes next, in any case.
func (s *formatScanner) readName(count int, nameOf func(i int) string) int64 {
	rest := s.text[s.at:]
	for i := range count {
		name := nameOf(i)
		if s.format[s.index].is("MON", "DY") {
			name = name[:3]
		}
		if spells(rest[:min(len(name), len(rest))], name) {
			s.at += len(name)
			return int64(i)
		}
	}
	s.failOnValue(s.span(func(c byte) bool { return c != 0 && !isSpace(c) }))
	return 0
}

// endsAtSeparator reports whether the number at hand may be of any width.
func (s *formatScanner) endsAtSeparator() bool {
	if it := &s.format[s.index]; it.compact || it.ordinal != "" || s.index == len(s.format)-1 {
		return true
	}
	next := &s.format[s.index+1]
	if next.pattern == "" {
		return !isDigit(next.text[0])
	}
	return next.isName() || next.is("FX", "AM", "PM", "A.M.", "P.M.", "AD", "BC", "A.D.", "B.C.", "TZH")
}

// readInto reads a signed number, and returns how many bytes that took.
func (s *formatScanner) readInto(field *int64, width int) int {
	start := s.at
	s.span(isSpace)
	in := scanner{text: s.text[s.at:]}
	head, free := in.text[:min(width, len(in.text))], s.endsAtSeparator()
	if !free {
		if in.text = head; len(head) < width {
			s.fail(`source string too short for "%s" formatting field`)
		}
	}
	sign := int64(1)
	if !in.take('+') && in.take('-') {
		sign = -1
	}
	var c checked
	hasDigits := isDigit(in.peek())
	value := c.narrow(in.integer(&c, sign))
	switch {
	case !hasDigits || !free && !in.done():
		s.failOnValue(head)
	case c.overflowed:
		s.fail(`value for "%s" in source string is out of range`)
	}
	s.set(field, int64(value))
	s.at += in.at
	return s.at - start
}
