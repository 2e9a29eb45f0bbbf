package expr

import (
	"bytes"
	"errors"
	"unicode"
	"unicode/utf8"

	"viewd/internal/row"
)

var (
	errDanglingEscape = errors.New("LIKE pattern must not end with escape character")
	errEscapeString   = errors.New("invalid escape string")
)

func likeSignatures() []signature {
	params := kinds{row.Text, row.Text}
	operator := func(name string, foldCase, negated bool, doc string) signature {
		return signature{name: name, params: params, result: row.Boolean, fails: patternMayDangle, impl: like(foldCase, negated), doc: doc}
	}
	return []signature{
		operator("~~", false, false, "`LIKE`."),
		operator("!~~", false, true, "`NOT LIKE`."),
		operator("~~*", true, false, "`ILIKE`."),
		operator("!~~*", true, true, "`NOT ILIKE`."),
		{name: "like_escape", params: params, result: row.Text, fails: always, impl: strictBinary(likeEscape),
			doc: "Rewrites a pattern with this escape character to use a backslash, as `ESCAPE` does."},
	}
}

func patternMayDangle(args []*Expr) bool {
	return args[1].Op != OpConst || bytes.HasSuffix(args[1].Value, []byte(`\`))
}

func like(foldCase, negated bool) implementation {
	return strictBinary(func(s *scratch, text, pattern row.Datum) (row.Datum, error) {
		if foldCase {
			text, pattern = s.mapped(text, unicode.ToLower), s.mapped(pattern, unicode.ToLower)
		}
		matches, err := matchLike(text, pattern)
		return s.boolean(matches != negated), err
	})
}

// matchLike goes back only to the latest %, so its cost is at most the product of the
// lengths. As in PostgreSQL, a dangling escape is an error only if the match gets that far.
func matchLike(text, pattern []byte) (bool, error) {
	var retryText, retryPattern []byte
	for len(text) > 0 {
		switch {
		case len(pattern) == 0:
		case pattern[0] == '%':
			var enough bool
			if text, pattern, enough = skipWildcards(text, pattern); !enough || len(pattern) == 0 {
				return enough, nil
			}
			if string(pattern) == `\` {
				return false, errDanglingEscape
			}
			retryText, retryPattern = text, pattern
			continue
		case pattern[0] == '_':
			text, pattern = afterCharacter(text), pattern[1:]
			continue
		case string(pattern) == `\`:
			return false, errDanglingEscape
		default:
			if pattern[0] == '\\' {
				pattern = pattern[1:]
			}
			if pattern[0] == text[0] {
				text, pattern = text[1:], pattern[1:]
				continue
			}
		}
		if retryPattern == nil {
			return false, nil
		}
		retryText = afterCharacter(retryText)
		text, pattern = retryText, retryPattern
	}
	return len(bytes.TrimLeft(pattern, "%")) == 0, nil
}

// skipWildcards passes a run of % and _, and reports whether text had a character for each _.
func skipWildcards(text, pattern []byte) (restText, restPattern []byte, enough bool) {
	for ; len(pattern) > 0 && (pattern[0] == '%' || pattern[0] == '_'); pattern = pattern[1:] {
		if pattern[0] == '_' {
			if len(text) == 0 {
				return nil, nil, false
			}
			text = afterCharacter(text)
		}
	}
	return text, pattern, true
}

func afterCharacter(text []byte) []byte {
	_, size := utf8.DecodeRune(text)
	return text[size:]
}

func likeEscape(s *scratch, pattern, escape row.Datum) (row.Datum, error) {
	if len(afterCharacter(escape)) > 0 {
		return nil, errEscapeString
	}
	if string(escape) == `\` {
		return pattern, nil
	}
	out := s.arena
	for escaped := false; len(pattern) > 0; {
		var character []byte
		character, pattern = cutCharacters(pattern, 1)
		switch {
		case escaped:
			out, escaped = append(out, character...), false
		case bytes.Equal(character, escape):
			out, escaped = append(out, '\\'), true
		case character[0] == '\\':
			out = append(out, `\\`...)
		default:
			out = append(out, character...)
		}
	}
	return s.keep(out), nil
}
