// Package regex matches PostgreSQL's advanced regular expressions.
//
// Go's regexp cannot give the same answers. It divides a match among groups as Perl
// does and not as POSIX does, has no shortest match, knows only ASCII words, and
// cannot begin inside a text while seeing what precedes. So a pattern is run here as
// lazily built automata: one pass backwards finds where matches begin, one forwards
// where each ends, and further passes divide a match among its groups.
//
// Texts and patterns are valid UTF-8 without NUL.
package regex

import (
	"errors"
	"fmt"
	"iter"
	"slices"
	"unicode/utf8"
)

func invalid(reason string) error { return errors.New("invalid regular expression: " + reason) }

func unsupported(feature string) error {
	return fmt.Errorf("%s in a regular expression is not supported", feature)
}

// Flags are the options of a pattern.
type Flags struct {
	Global bool // every match is wanted; this is for the caller to heed

	foldCase     bool
	literal      bool
	expanded     bool // spaces and comments are ignored
	newlineStops bool // . and [^x] do not match a newline
	lineAnchors  bool // ^ and $ match at one
	otherDialect bool
}

// ParseFlags reads the letters that the regexp functions take.
func ParseFlags(letters []byte) (f Flags, err error) {
	for _, letter := range string(letters) {
		if letter == 'g' {
			f.Global = true
		} else if !f.set(letter) {
			return f, fmt.Errorf(`invalid regular expression option: "%c"`, letter)
		}
	}
	return f, nil
}

func (f *Flags) set(letter rune) (known bool) {
	switch letter {
	case 'b', 'e':
		f.otherDialect = true
	case 'c', 'i':
		f.foldCase = letter == 'i'
	case 'm', 'n', 'p', 's', 'w':
		f.newlineStops, f.lineAnchors = letter != 's' && letter != 'w', letter != 's' && letter != 'p'
	case 'q':
		f.literal = true
	case 't', 'x':
		f.expanded = letter == 'x'
	default:
		return false
	}
	return true
}

// Span is a range of bytes. That of a group which took no part in a match is negative.
type Span struct{ Start, End int }

// Of gives the span's part of text, or nil if it is negative.
func (s Span) Of(text []byte) []byte {
	if s.Start < 0 {
		return nil
	}
	return text[s.Start:s.End:s.End]
}

// stateBudget is roughly the bytes of states that the automata of one pattern keep between them.
const stateBudget = 4 << 20

// Regexp is a compiled pattern. It belongs to one goroutine.
type Regexp struct {
	root           *part
	ends, starts   *automaton // of matches anywhere
	budget         int        // of each automaton
	groups         []Span
	found, options []int // scratch positions
}

// Compile reads a pattern.
func Compile(pattern []byte, flags Flags) (*Regexp, error) {
	tree, groups, err := parse([]rune(string(pattern)), flags)
	if err != nil {
		return nil, err
	}
	root := divide(tree)
	parts := root.count() + 2
	if parts*tree.size() > maxTotalSize {
		return nil, errTooComplex
	}
	budget := stateBudget / (2 * parts)
	return &Regexp{
		root: root, budget: budget, groups: make([]Span, groups+1),
		ends:   &automaton{pattern: tree, way: forwards, floating: true, budget: budget},
		starts: &automaton{pattern: tree, way: backwards, floating: true, budget: budget},
	}, nil
}

// GroupCount is the number of capturing groups.
func (re *Regexp) GroupCount() int { return len(re.groups) - 1 }

// Match reports whether the pattern matches anywhere in text.
func (re *Regexp) Match(text []byte) (found bool) {
	re.ends.scan(text, 0, len(text), func(int) bool {
		found = true
		return false
	})
	return found
}

// Matches yields the successive matches that begin at byte from or later. An empty one
// may directly follow another that is not. Only Groups may be called meanwhile.
func (re *Regexp) Matches(text []byte, from int) iter.Seq[Span] {
	return func(yield func(Span) bool) {
		if from > len(text) {
			return
		}
		re.found = re.starts.positions(re.found[:0], text, len(text), from)
		end := from
		for _, start := range slices.Backward(re.found) {
			if start < end {
				continue
			}
			end = re.end(text, start)
			if !yield(Span{start, end}) {
				return
			}
		}
	}
}

func (re *Regexp) end(text []byte, start int) (end int) {
	re.automaton(re.root, forwards).scan(text, start, len(text), func(at int) bool {
		end = at
		return re.root.traits&shorter == 0
	})
	return end
}

// Groups divides a match: it gives the match itself and then each group, valid until the next call.
func (re *Regexp) Groups(text []byte, match Span) []Span {
	for i := range re.groups {
		re.groups[i] = Span{-1, -1}
	}
	re.groups[0] = match
	re.dissect(re.root, text, match)
	return re.groups
}

// characterAt gives the character after a position, or before it, and 0 at the edge of the text.
func characterAt(text []byte, at int, way direction) (r rune, size int) {
	switch {
	case way == forwards && at < len(text):
		return utf8.DecodeRune(text[at:])
	case way == backwards && at > 0:
		return utf8.DecodeLastRune(text[:at])
	}
	return 0, 0
}
