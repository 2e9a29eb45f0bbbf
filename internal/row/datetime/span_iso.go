package datetime

import (
	"bytes"
	"math"
	"strconv"
	"strings"
)

// isoHalf describes what stands before or after the T of an ISO 8601 duration.
type isoHalf struct {
	designators   string
	units         [4]Unit // by designator; the first three are also the positional fields
	separator     byte
	compactDigits int
	compactRest   Unit // what the fraction of the compact form counts
}

// readISO reads P1Y2M3DT4H5M6S, P0001-02-03T04:05:06 or P00010203T040506.
func (s *spanSum) readISO(text []byte) fault {
	if len(text) < 2 || text[0] != 'P' {
		return badSyntax
	}
	half := isoHalf{"YMDW", [4]Unit{Years, Months, Days, Weeks}, '-', len("00010203"), Days}
	for rest, more := text[1:], true; more; {
		var part []byte
		part, rest, more = bytes.Cut(rest, []byte("T"))
		if f := s.readISOHalf(part, &half, more); f != none {
			return f
		}
		half = isoHalf{"HMS", [4]Unit{Hours, Minutes, Seconds}, ':', len("040506"), Microseconds}
	}
	return none
}

func (s *spanSum) readISOHalf(text []byte, half *isoHalf, more bool) fault {
	for in := (scanner{text: text}); !in.done(); in.at++ {
		first := in.at == 0
		q, digits, f := in.isoNumber()
		designator := strings.IndexByte(half.designators, in.peek())
		switch {
		case f != none:
		case designator >= 0:
			f = s.count(q, half.units[designator])
		case !first || more && half.separator == ':':
			f = badSyntax
		case in.done() && digits == half.compactDigits:
			for i, n := range [...]int64{q.whole / 1e4, q.whole / 100 % 100, q.whole % 100} {
				s.count(quantity{whole: n}, half.units[i])
			}
			return s.count(quantity{fraction: q.fraction}, half.compactRest)
		default:
			return s.readISOPositional(&in, q, half)
		}
		if f != none {
			return f
		}
	}
	return none
}

func (s *spanSum) readISOPositional(in *scanner, q quantity, half *isoHalf) (f fault) {
	if !in.done() && in.peek() != half.separator {
		return badSyntax
	}
	for i := 0; ; i++ {
		if f = s.count(q, half.units[i]); f != none || in.done() {
			return f
		}
		if i == 2 || !in.take(half.separator) {
			return badSyntax
		}
		if q, _, f = in.isoNumber(); f != none {
			return f
		}
	}
}

// isoNumber reads a float, and counts the digits before its point.
func (s *scanner) isoNumber() (q quantity, digits int, f fault) {
	start := s.at
	s.take('-')
	digits = len(s.span(isDigit))
	s.fraction()
	end := s.at
	if s.take('e') || s.take('E') {
		if !s.take('+') {
			s.take('-')
		}
		if len(s.span(isDigit)) == 0 {
			s.at = end
		}
	}
	value, err := strconv.ParseFloat(string(s.text[start:s.at]), 64)
	switch {
	case err != nil, math.Abs(value) < 0x1p-1022 && bytes.ContainsAny(s.text[start:end], "123456789"): // overflow or underflow
		return q, 0, badSyntax
	case math.Abs(value) > 1e15:
		return q, 0, badField
	}
	whole, fraction := math.Modf(value)
	return quantity{int64(whole), fraction}, digits, none
}
