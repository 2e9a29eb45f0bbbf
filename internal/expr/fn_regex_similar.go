package expr

import (
	"bytes"
	"errors"

	"viewd/internal/row"
)

const similarName = "similar_to_escape"

var errSimilarSeparators = errors.New("SQL regular expression may not contain more than two escape-double-quote separators")

func similarSignatures() []signature {
	const doc = "Rewrites a pattern of `SIMILAR TO`, with a backslash or this escape character, for `~`."
	return []signature{
		{name: similarName, params: kinds{row.Text}, result: row.Text, fails: always, impl: strict(similarToRegex), doc: doc},
		{name: similarName, params: kinds{row.Text, row.Text}, result: row.Text, fails: always, impl: strict(similarToRegex), doc: doc},
		{name: "substring", params: kinds{row.Text, row.Text, row.Text}, result: row.Text, fails: always, impl: similarSubstring,
			check: func(args []*Expr) error {
				_, err := Call("substring", args[0], newCall(similarName, row.Text, args[1:]...))
				return err
			},
			doc: "The part of a match of `SIMILAR TO` between two double quotes that follow this escape character."},
	}
}

func similarSubstring(call *Expr, args []eval) eval {
	c := &regexCall{}
	return strict(func(s *scratch, args []row.Datum) (row.Datum, error) {
		pattern, err := similarToRegex(s, args[1:])
		if err == nil {
			err = c.read([]row.Datum{args[0], pattern})
		}
		if err != nil {
			return nil, err
		}
		return regexSubstring(s, c)
	})(call, args)
}

// similarWriter rewrites one pattern.
type similarWriter struct {
	out        []byte
	separators int
	depth      int // of brackets
	members    int // how far into a class: 0 at its start, 1 after its caret, and more later
}

func similarToRegex(s *scratch, args []row.Datum) (row.Datum, error) {
	escape := []byte{'\\'}
	if len(args) > 1 {
		if escape = args[1]; characterCount(escape) > 1 {
			return nil, errEscapeString
		}
	}
	w := similarWriter{out: append(s.arena, "^(?:"...)}
	for pattern, escaped := []byte(args[0]), false; len(pattern) > 0; {
		var character []byte
		switch character, pattern = cutCharacters(pattern, 1); {
		case escaped:
			w.escaped(character)
			escaped = false
		case bytes.Equal(character, escape):
			escaped = true
		case w.depth > 0:
			w.member(character)
		default:
			w.plain(character)
		}
	}
	if w.separators > 2 {
		return nil, errSimilarSeparators
	}
	return s.keep(append(w.out, ")$"...)), nil
}

// escaped makes what precedes the first separator as short as it can be, and what follows it as long.
func (w *similarWriter) escaped(character []byte) {
	if character[0] != '"' || w.depth > 0 {
		w.out, w.members = append(append(w.out, '\\'), character...), 2
		return
	}
	if w.separators++; w.separators == 1 {
		w.out = append(w.out, "){1,1}?("...)
	} else {
		w.out = append(w.out, "){1,1}(?:"...)
	}
}

func (w *similarWriter) member(character []byte) {
	switch c := character[0]; {
	case c == ']' && w.members > 1:
		w.depth--
	case c == '^':
		w.members++
	case c == '[':
		w.depth, w.members = w.depth+1, 2
	case c == '\\':
		w.out, w.members = append(w.out, c), 2
	default:
		w.members = 2
	}
	w.out = append(w.out, character...)
}

func (w *similarWriter) plain(character []byte) {
	switch character[0] {
	case '[':
		w.out, w.depth, w.members = append(w.out, '['), 1, 0
	case '%':
		w.out = append(w.out, ".*"...)
	case '_':
		w.out = append(w.out, '.')
	case '(':
		w.out = append(w.out, "(?:"...)
	case '\\', '.', '^', '$':
		w.out = append(w.out, '\\', character[0])
	default:
		w.out = append(w.out, character...)
	}
}
