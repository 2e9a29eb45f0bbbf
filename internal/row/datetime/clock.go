package datetime

import "bytes"

// ParseTime reads a time of day, as microseconds since midnight. A date before it
// and a zone after it are checked, and then ignored.
func ParseTime(text []byte) (int64, error) {
	l := literal{scanner: scanner{text: text}}
	if f := l.readTime(); f != none {
		return 0, l.explain(f, "time")
	}
	if l.clock > Day {
		return 0, l.explain(badField, "time")
	}
	return l.clock, nil
}

func (l *literal) readTime() fault {
	l.gap()
	start := l.at
	if len(l.text) > maxLiteral {
		return badSyntax
	}
	if l.word("allballs") {
		return l.readEnd()
	}
	if l.startsWithDay() {
		l.at = start
		return l.read()
	}
	l.at = start
	if f := l.readClockAlone(); f != none {
		return f
	}
	if f := l.readZone(); f != none {
		return f
	}
	if bytes.IndexByte(l.text[l.zoneAt:l.zoneEnd], '/') >= 0 {
		return badSyntax // its offset would depend on the date
	}
	return l.readEnd()
}

// startsWithDay looks for a day written as one word, and then a clock with colons.
func (l *literal) startsWithDay() bool {
	start := l.at
	if !isDigit(l.peek()) || !l.readDay() {
		return false
	}
	day := l.text[start:l.at]
	return bytes.ContainsAny(day, "-/.") && l.gap() && len(l.span(isDigit)) > 0 && l.peek() == ':'
}

// readClockAlone adds the forms hhmm and mm:ss.f to those that may follow a day.
func (l *literal) readClockAlone() fault {
	marked := l.word("t")
	start := l.at
	first, digits := l.number()
	if digits == len("0405") && l.peek() != ':' && l.peek() != '.' && l.peek() != '-' {
		if l.clock = int64(first/100)*Hour + int64(first%100)*Minute; first%100 > 59 {
			return badField
		}
		return l.readMeridiem(first / 100)
	}
	if digits > 0 && l.take(':') {
		if second, digits := l.number(); digits > 0 && l.peek() == '.' {
			if l.clock = int64(first)*Minute + int64(second)*Second + l.readFraction(); first > 59 || second > 60 {
				return badField
			}
			return l.readMeridiem(0)
		}
	}
	l.at = start
	return l.readClock(marked)
}
