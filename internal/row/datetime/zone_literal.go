package datetime

import (
	"bytes"
	"strings"
)

func isZoneByte(c byte) bool {
	return isLetter(c) || isDigit(c) || c != 0 && strings.IndexByte("/_+-.:", c) >= 0
}

func (l *literal) readZone() fault {
	if c := l.peek(); c == '+' || c == '-' {
		return l.readOffset()
	}
	if !isLetter(l.peek()) {
		return none
	}
	l.zoneAt = l.at
	name := l.span(isZoneByte)
	l.zoneEnd = l.at
	var ok bool
	if bytes.IndexByte(name, '/') >= 0 {
		if l.zone, ok = namedZone(name); !ok {
			return badZone
		}
	} else if string(name) != "Z" {
		if l.zone, ok = lookUp(abbreviations(), name); !ok {
			return badSyntax
		}
	}
	return none
}

func (l *literal) readOffset() fault {
	west := l.peek() == '-'
	l.at++
	start := l.at
	hour, minute, second, digits := l.offsetFields()
	if digits > 2 && digits == l.at-start {
		hour, minute = hour/100, hour%100
	}
	switch {
	case digits == 0:
		return badSyntax
	case hour > 15 || minute > 59 || second > 59:
		return badOffset
	}
	l.zone = fixedZone(west, hour, minute, second)
	return none
}
