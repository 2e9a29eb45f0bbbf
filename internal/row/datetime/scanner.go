package datetime

import (
	"math"
	"strings"
	"time"
)

// scanner steps through a literal. A method that finds no match does not move.
type scanner struct {
	text []byte
	at   int
}

func (s *scanner) done() bool { return s.at == len(s.text) }

// peek is the next byte, or 0 at the end.
func (s *scanner) peek() byte {
	if s.done() {
		return 0
	}
	return s.text[s.at]
}

func (s *scanner) take(c byte) bool {
	if s.done() || s.text[s.at] != c {
		return false
	}
	s.at++
	return true
}

func isDigit(c byte) bool  { return c-'0' <= 9 }
func isLetter(c byte) bool { return (c|0x20)-'a' < 26 }
func isSpace(c byte) bool  { return c == ' ' || c >= '\t' && c <= '\r' }

func (s *scanner) span(accepts func(c byte) bool) []byte {
	start := s.at
	for accepts(s.peek()) {
		s.at++
	}
	return s.text[start:s.at]
}

// gap passes over what separates fields, and reports whether there was any.
func (s *scanner) gap() bool {
	start := s.at
	for isSpace(s.peek()) || s.peek() == ',' {
		s.at++
	}
	return s.at > start
}

// number reads digits, and counts them. The value saturates.
func (s *scanner) number() (value, digits int) {
	for rest := s.text[s.at:]; digits < len(rest) && isDigit(rest[digits]); digits++ {
		value = min(value, math.MaxInt32/10-1)*10 + int(rest[digits]-'0')
	}
	s.at += digits
	return value, digits
}

// word takes the next run of letters if it is this one, in either case.
func (s *scanner) word(word string) bool {
	end := s.at + len(word)
	if end > len(s.text) || s.text[s.at]|0x20 != word[0]|0x20 || end < len(s.text) && isLetter(s.text[end]) ||
		!strings.EqualFold(string(s.text[s.at:end]), word) {
		return false
	}
	s.at = end
	return true
}

// monthName takes the name of a month, or gives 0.
func (s *scanner) monthName() int {
	if !isLetter(s.peek()) {
		return 0
	}
	for month := time.January; month <= time.December; month++ {
		if name := month.String(); s.word(name) || s.word(name[:3]) || month == time.September && s.word("sept") {
			return int(month)
		}
	}
	return 0
}

func (s *scanner) weekdayName() bool {
	for day := time.Sunday; isLetter(s.peek()) && day <= time.Saturday; day++ {
		if name := day.String(); s.word(name) || s.word(name[:3]) {
			return true
		}
	}
	return false
}
