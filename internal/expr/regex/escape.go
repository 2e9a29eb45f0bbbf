package regex

import (
	"strings"
	"unicode"
)

var (
	errEscape   = invalid(`invalid escape \ sequence`)
	errBrackets = invalid("brackets [] not balanced")
	errRange    = invalid("invalid character range")
)

// escape reads what follows a backslash: a character, or else a class or a constraint.
func (p *parser) escape() (rune, *node) {
	const letters, meanings = "abBefnrtv", "\a\b\\\x1b\f\n\r\t\v"
	if isDigit(p.peek(0)) {
		return p.octal(), nil
	}
	r := p.next()
	if i := strings.IndexRune(letters, r); i >= 0 {
		return rune(meanings[i]), nil
	}
	if c := escapedConstraint(r); c != nil {
		return 0, constrained(c)
	}
	switch r {
	case 'd', 's', 'w', 'D', 'S', 'W':
		c := map[rune]class{'d': isDigit, 's': isSpace, 'w': isWord}[unicode.ToLower(r)]
		if unicode.IsUpper(r) {
			c = c.complement()
		}
		return 0, &node{class: c}
	case 'u':
		return p.number(16, 4, 4), nil
	case 'U':
		return p.number(16, 8, 8), nil
	case 'x':
		return p.number(16, 1, 255), nil
	case 'c':
		if len(p.rest) > 0 {
			return p.next() & 0x1f, nil
		}
	}
	if r == 0 || r <= unicode.MaxASCII && isAlpha(r) {
		p.fail(errEscape)
	}
	return r, nil
}

func escapedConstraint(r rune) constraint {
	return map[rune]constraint{'A': textStart, 'Z': textEnd, 'm': wordStart, 'M': wordEnd, 'y': wordEdge, 'Y': noWordEdge}[r]
}

func (p *parser) number(base, fewest, most int) rune {
	const largest = 0x7ffffffe
	var n uint32 // it wraps, as PostgreSQL's does
	digits := 0
	for ; digits < most && digitValue(p.peek(0)) < base; digits++ {
		n = n*uint32(base) + uint32(digitValue(p.next()))
	}
	if digits < fewest || n > largest {
		p.fail(errEscape)
	}
	return rune(n)
}

// octal reads the digits of a character that fits a byte. One digit alone, or the number
// of a group that has been opened, is a back reference instead.
func (p *parser) octal() rune {
	ahead := *p
	if p.peek(0) != '0' && (!isDigit(p.peek(1)) || int(ahead.number(10, 1, 9)) <= p.groups) {
		p.fail(unsupported("a back reference"))
	}
	if p.peek(0) > '3' {
		return p.number(8, 1, 2)
	}
	return p.number(8, 1, 3)
}

// bracket reads what follows an opening bracket.
func (p *parser) bracket() class {
	negated := p.eat("^")
	members := []class{p.member()}
	for p.err == nil && !p.eat("]") {
		if p.startsRange() {
			p.fail(errRange)
		}
		members = append(members, p.member())
	}
	if negated {
		return p.allBut(union(members...))
	}
	return union(members...)
}

func (p *parser) startsRange() bool { return p.peek(0) == '-' && p.peek(1) != ']' }

func (p *parser) member() class {
	low, c := p.endpoint()
	switch {
	case c != nil:
		return c
	case !p.startsRange():
		return p.character(low)
	}
	p.next()
	high, c := p.endpoint()
	if c != nil || high < low {
		p.fail(errRange)
	}
	if p.foldCase {
		return casesBetween(low, high)
	}
	return between(low, high)
}

// endpoint reads a character that can bound a range, or else a class.
func (p *parser) endpoint() (rune, class) {
	switch {
	case len(p.rest) == 0:
		p.fail(errBrackets)
	case p.eat("[."):
		return p.collatingElement(".]"), nil
	case p.eat("[="):
		return 0, p.character(p.collatingElement("=]"))
	case p.eat("[:"):
		c := namedClass(string(p.until(":]")), p.foldCase)
		if c == nil {
			p.fail(invalid("invalid character class"))
		}
		return 0, c
	case p.eat(`\`):
		r, n := p.escape()
		if n == nil {
			return r, nil
		}
		if n.op != opClass {
			p.fail(errEscape)
		}
		return 0, n.class
	}
	return p.next(), nil
}

func (p *parser) until(end string) (name []rune) {
	for !p.eat(end) {
		if len(p.rest) == 0 {
			p.fail(errBrackets)
			break
		}
		name = append(name, p.next())
	}
	return name
}

func (p *parser) collatingElement(end string) rune {
	name := p.until(end)
	if len(name) != 1 {
		p.fail(unsupported("a named collating element"))
		return 0
	}
	return name[0]
}
