package regex

import (
	"slices"
	"unicode"
)

// class is a set of characters.
type class func(r rune) bool

func (c class) complement() class { return func(r rune) bool { return !c(r) } }

func union(members ...class) class {
	return func(r rune) bool { return slices.ContainsFunc(members, func(c class) bool { return c(r) }) }
}

func between(low, high rune) class { return func(r rune) bool { return low <= r && r <= high } }

// casesOf is a character's lower and upper case, which for a title-case letter leaves out itself.
func casesOf(c rune) class {
	lower, upper := unicode.ToLower(c), unicode.ToUpper(c)
	return func(r rune) bool { return r == lower || r == upper }
}

// casesBetween is a range with the lower and upper case of each of its characters.
func casesBetween(low, high rune) class {
	var others []rune
	for _, cased := range unicode.CaseRanges {
		for c := max(low, rune(cased.Lo)); c <= min(high, rune(cased.Hi)); c++ {
			others = append(others, unicode.ToLower(c), unicode.ToUpper(c))
		}
	}
	return union(between(low, high), func(r rune) bool { return slices.Contains(others, r) })
}

// namedClass follows the GNU C library's locale C.UTF-8. It gives nil for an unknown name.
func namedClass(name string, foldCase bool) class {
	if foldCase && (name == "lower" || name == "upper") {
		return isAlpha
	}
	return map[string]class{
		"alnum": IsAlphanumeric, "alpha": isAlpha, "ascii": between(0, unicode.MaxASCII), "cntrl": unicode.IsControl,
		"digit": isDigit, "graph": isGraphic, "lower": isLower, "print": isPrintable, "space": isSpace, "upper": isUpper,
		"word":   isWord,
		"blank":  func(r rune) bool { return r == ' ' || r == '\t' },
		"punct":  func(r rune) bool { return isGraphic(r) && !IsAlphanumeric(r) },
		"xdigit": func(r rune) bool { return digitValue(r) < 16 },
	}[name]
}

// IsAlphanumeric reports whether r is in the class alnum.
func IsAlphanumeric(r rune) bool {
	return unicode.IsLetter(r) || unicode.IsDigit(r) ||
		r > unicode.MaxASCII && unicode.In(r, unicode.Nl, unicode.Other_Alphabetic, unicode.Other_Lowercase, unicode.Other_Uppercase)
}

func isDigit(r rune) bool { return '0' <= r && r <= '9' }

func isAlpha(r rune) bool { return IsAlphanumeric(r) && !isDigit(r) }

func isWord(r rune) bool { return r == '_' || IsAlphanumeric(r) }

func isLower(r rune) bool {
	return unicode.ToUpper(r) != r || unicode.In(r, unicode.Ll, unicode.Other_Lowercase)
}

func isUpper(r rune) bool {
	return unicode.ToLower(r) != r || unicode.In(r, unicode.Lu, unicode.Other_Uppercase)
}

// isSpace leaves out the next-line control and the spaces that do not break.
func isSpace(r rune) bool {
	return unicode.IsSpace(r) && r != '\u0085' && r != '\u00a0' && r != '\u2007' && r != '\u202f'
}

func isPrintable(r rune) bool { return unicode.IsGraphic(r) || unicode.In(r, unicode.Cf, unicode.Co) }

func isGraphic(r rune) bool { return isPrintable(r) && !isSpace(r) }

// digitValue is 16 for what is not a hexadecimal digit.
func digitValue(r rune) int {
	switch lower := r | 0x20; {
	case isDigit(r):
		return int(r - '0')
	case 'a' <= lower && lower <= 'f':
		return int(lower-'a') + 10
	}
	return 16
}

// neighbour is as much as a constraint can tell about the character on one side of a position.
type neighbour uint8

const (
	edge neighbour = iota
	newline
	wordCharacter
	otherCharacter
	neighbourKinds
)

func neighbourOf(r rune) neighbour {
	switch {
	case r == 0:
		return edge
	case r == '\n':
		return newline
	case isWord(r):
		return wordCharacter
	}
	return otherCharacter
}

// constraint matches the empty text at some positions.
type constraint func(before, after neighbour) bool

func textStart(before, _ neighbour) bool { return before == edge }
func textEnd(_, after neighbour) bool    { return after == edge }
func lineStart(before, _ neighbour) bool { return before <= newline }
func lineEnd(_, after neighbour) bool    { return after <= newline }
func wordStart(before, after neighbour) bool {
	return before != wordCharacter && after == wordCharacter
}
func wordEnd(before, after neighbour) bool { return before == wordCharacter && after != wordCharacter }
func wordEdge(before, after neighbour) bool {
	return wordStart(before, after) || wordEnd(before, after)
}
func noWordEdge(before, after neighbour) bool { return !wordEdge(before, after) }
