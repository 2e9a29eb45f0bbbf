package expr

import (
	"bytes"
	"iter"

	"viewd/internal/expr/regex"
	"viewd/internal/row"
)

func regexOperatorForms() []regexForm {
	return []regexForm{
		{name: "~", result: row.Boolean, apply: regexTest(true), doc: "Whether the pattern matches anywhere."},
		{name: "~*", implied: "i", result: row.Boolean, apply: regexTest(true), doc: "The same as `~`, ignoring case."},
		{name: "!~", result: row.Boolean, apply: regexTest(false), doc: "Whether the pattern matches nowhere."},
		{name: "!~*", implied: "i", result: row.Boolean, apply: regexTest(false), doc: "The same as `!~`, ignoring case."},
	}
}

func regexFunctionForms() []regexForm {
	flags, texts := []string{"flags"}, row.ArrayOf(row.Text)
	return []regexForm{
		{name: "substring", result: row.Text, apply: regexSubstring, doc: "The first match, or its first group if there is one."},
		{name: "regexp_like", options: flags, result: row.Boolean, apply: regexTest(true), doc: "The same as `~`, with flags."},
		{name: "regexp_match", options: flags, result: texts, apply: regexMatch, doc: "The groups of the first match, or the match itself. Takes flags."},
		{name: "regexp_split_to_array", options: flags, result: texts, apply: regexSplit, doc: "The texts between the matches. Takes flags."},
		{name: "regexp_count", options: []string{"start", "flags"}, result: row.Int4, apply: regexCount,
			doc: "The number of matches. Takes a start and flags."},
		{name: "regexp_substr", options: []string{"start", "n", "flags", "subexpr"}, result: row.Text, apply: regexSubstr,
			doc: "A match. Takes a start, which match, flags, and which group."},
		{name: "regexp_instr", options: []string{"start", "n", "endoption", "flags", "subexpr"}, result: row.Int4, apply: regexInstr,
			doc: "The position of a match, or 0. Takes a start, which match, 1 for the position after it, flags, and which group."},
		{name: "regexp_replace", options: []string{"replacement", "flags"}, least: 1, global: true, result: row.Text, apply: regexReplace,
			doc: "Replaces the first match, or with the flag `g` all. In the replacement `\\1` is a group and `\\&` the match."},
		{name: "regexp_replace", options: []string{"replacement", "start", "n", "flags"}, least: 2, global: true, result: row.Text, apply: regexReplace,
			doc: "The same from a start. Takes which match, or 0 for all, and flags."},
	}
}

func regexTest(want bool) func(*scratch, *regexCall) (row.Datum, error) {
	return func(s *scratch, c *regexCall) (row.Datum, error) { return s.boolean(c.re.Match(c.text) == want), nil }
}

func (c *regexCall) matches() iter.Seq[regex.Span] { return c.re.Matches(c.text, c.start) }

// find gives a group of the match that is wanted, or with 0 all of it. The span is negative if there is none.
func (c *regexCall) find(group int64) regex.Span {
	skip := c.n - 1
	for match := range c.matches() {
		switch groups := int64(c.re.GroupCount()); {
		case skip > 0:
			skip--
			continue
		case group == 0 || group == 1 && groups == 0:
			return match
		case group <= groups:
			return c.re.Groups(c.text, match)[group]
		}
		break
	}
	return regex.Span{Start: -1, End: -1}
}

func regexSubstring(_ *scratch, c *regexCall) (row.Datum, error) { return c.find(1).Of(c.text), nil }

func regexSubstr(_ *scratch, c *regexCall) (row.Datum, error) { return c.find(c.group).Of(c.text), nil }

func regexInstr(s *scratch, c *regexCall) (row.Datum, error) {
	span := c.find(c.group)
	switch {
	case span.Start < 0:
		return s.integer(0), nil
	case c.endOption == 1:
		span.Start = span.End
	}
	return s.integer(characterCount(c.text[:span.Start]) + 1), nil
}

func regexCount(s *scratch, c *regexCall) (row.Datum, error) {
	var n int64
	for range c.matches() {
		n++
	}
	return s.integer(n), nil
}

// groupArray is a text[] of the groups of a match, or of the match itself if there are none.
func (c *regexCall) groupArray(s *scratch, match regex.Span) row.Datum {
	out := s.arena
	for _, group := range c.re.Groups(c.text, match)[min(c.re.GroupCount(), 1):] {
		out = row.Append(out, group.Of(c.text))
	}
	return s.keep(out)
}

func regexMatch(s *scratch, c *regexCall) (row.Datum, error) {
	if match := c.find(0); match.Start >= 0 {
		return c.groupArray(s, match), nil
	}
	return nil, nil
}

// regexSplit ignores an empty match at either end, or just after another match.
func regexSplit(s *scratch, c *regexCall) (row.Datum, error) {
	out, start := s.arena, 0
	for match := range c.matches() {
		if match.Start < len(c.text) && match.End > start {
			out, start = row.Append(out, c.text[start:match.Start]), match.End
		}
	}
	return s.keep(row.Append(out, c.text[start:])), nil
}

func regexReplace(s *scratch, c *regexCall) (row.Datum, error) {
	out, copied, seen := s.arena, 0, int64(0)
	for match := range c.matches() {
		if seen++; seen < c.n {
			continue
		}
		var fits bool
		if out, fits = c.appendReplacement(s, append(out, c.text[copied:match.Start]...), match); !fits {
			return nil, errResultTooLarge
		}
		if copied = match.End; c.n != 0 {
			break
		}
	}
	return s.keep(append(out, c.text[copied:]...)), nil
}

// appendReplacement holds to the limit on results only what can multiply: references, and a replacement of all matches.
func (c *regexCall) appendReplacement(s *scratch, out []byte, match regex.Span) (_ []byte, fits bool) {
	var groups []regex.Span
	for rest := c.replacement; len(rest) > 0; {
		at := bytes.IndexByte(rest, '\\')
		if at < 0 || at == len(rest)-1 {
			out = append(out, rest...)
			return out, c.n != 0 || !s.overgrown(out)
		}
		switch out = append(out, rest[:at]...); {
		case rest[at+1] == '&':
			out = append(out, match.Of(c.text)...)
		case rest[at+1] == '\\':
			out = append(out, '\\')
		case rest[at+1] < '1' || rest[at+1] > '9':
			out = append(out, rest[at:at+2]...)
		case int(rest[at+1]-'0') <= c.re.GroupCount():
			if groups == nil {
				groups = c.re.Groups(c.text, match)
			}
			out = append(out, groups[rest[at+1]-'0'].Of(c.text)...)
		}
		if rest = rest[at+2:]; s.overgrown(out) {
			return out, false
		}
	}
	return out, true
}
