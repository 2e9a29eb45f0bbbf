package datetime

// PostgreSQL's limits on an interval literal.
const (
	maxTokens     = 25
	maxTokenBytes = 256 // with one more after each token
)

// token is a word of an interval literal, or a run that has to be a number or a clock.
type token struct {
	text   []byte // without the sign
	sign   byte   // '+', '-' or 0
	isWord bool
}

func (t token) signed(n int64) int64 {
	if t.sign == '-' {
		return -n
	}
	return n
}

// tokenize splits text where PostgreSQL does. Stray punctuation, such as a leading @, only separates.
func tokenize(tokens []token, text []byte) ([]token, bool) {
	s, size := scanner{text: text}, 0
	for s.span(isSpace); !s.done(); s.span(isSpace) {
		c := s.peek()
		if c < ' ' || c > '~' || len(tokens) == maxTokens {
			return nil, false
		}
		t := token{isWord: isLetter(c)}
		start := s.at
		switch {
		case isDigit(c):
			s.skipNumeric()
		case s.take('.'):
			s.span(isDigit)
		case t.isWord:
			if t.isWord = s.skipWord(); !t.isWord {
				s.span(isZoneByte)
			}
		case s.take('+') || s.take('-'):
			s.span(isSpace)
			if t.sign, start, size = c, s.at, size+1; isDigit(s.peek()) {
				s.span(func(c byte) bool { return isDigit(c) || c == ':' || c == '.' || c == '-' })
			} else if len(s.span(isLetter)) == 0 {
				return nil, false
			}
		default:
			s.at++
			continue
		}
		t.text = text[start:s.at]
		tokens, size = append(tokens, t), size+len(t.text)+1
	}
	return tokens, size <= maxTokenBytes
}

func (s *scanner) skipNumeric() {
	s.span(isDigit)
	switch mark := s.peek(); mark {
	case ':':
		s.span(func(c byte) bool { return isDigit(c) || c == ':' || c == '.' })
	case '-', '/', '.':
		s.at++
		if len(s.span(isDigit)) == 0 {
			s.span(func(c byte) bool { return isDigit(c) || isLetter(c) || c == mark })
		} else {
			s.span(func(c byte) bool { return isDigit(c) || c == mark })
		}
	}
}

// skipWord reports whether the word ends properly. Only the units that are also
// words of a date may touch the next number, so 1h30m is read and 1hr30min is not.
func (s *scanner) skipWord() bool {
	word := s.span(isLetter)
	if next := s.peek(); next != '+' && !isDigit(next) {
		return next != '-' && next != '/' && next != '.'
	}
	for _, short := range [...]string{"y", "mon", "d", "h", "m", "s", "dec"} {
		if spells(word, short) {
			return true
		}
	}
	return false
}
