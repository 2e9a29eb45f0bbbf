//go:build integration

package expr

import (
	"fmt"
	"strings"
	"testing"
	"unicode"

	"viewd/internal/expr/regex"
	"viewd/internal/pgtest"
	"viewd/internal/row"
)

func (c *comparisonRun) subject() operand { return c.jumble(9, "a a a a b b b c A é É ␣ \n 1") }

// pattern makes up a valid one, with groups and preferences that compete for the same characters.
func (c *comparisonRun) pattern(depth int) string {
	item := func() string {
		atom := c.pick(`a a a b b c . . [ab] [^a] \w \W \s \D é [[:upper:]] [A-b]`)
		switch choice := c.r.IntN(10); {
		case choice == 0:
			return c.pick(`^ $ \m \M \y \Y \A \Z`)
		case choice < 6 && depth > 0:
			atom = c.pick("( ( (?:") + c.pattern(depth-1) + ")"
		}
		if c.r.IntN(2) == 0 {
			return atom
		}
		return atom + c.pick("* * + + ? ? {2} {0} {1} {1,1} {0,2} {1,3} {2,}") + c.pick("  ?")
	}
	pattern := c.several(3, "", item)
	for c.r.IntN(5) == 0 {
		pattern += "|" + c.several(2, "", item)
	}
	return pattern
}

func (c *comparisonRun) patterns(t *testing.T) {
	count := func() operand { return literal(row.Int4, c.pick("1 1 1 2 2 3 0 9")) }
	for range 50 * *rounds {
		pattern, flags := textLiteral(c.pattern(2)), c.jumble(1, "i n p w s")
		for range 3 {
			c.call(t, "regexp_match", c.subject(), pattern, flags)
		}
		c.call(t, "regexp_replace", c.subject(), pattern, textLiteral(`<\&|\1|\2|\3>`), textLiteral("g"))
		c.call(t, c.pick("~ ~* !~ !~* substring regexp_split_to_array regexp_count"), c.subject(), pattern)
		switch c.r.IntN(3) {
		case 0:
			c.call(t, "regexp_substr", c.subject(), pattern, count(), count(), flags, count())
		case 1:
			c.call(t, "regexp_instr", c.subject(), pattern, count(), count(), literal(row.Int4, c.pick("0 1")), flags, count())
		default:
			c.call(t, "regexp_replace", []operand{c.subject(), pattern, c.jumble(3, `x \ \ 1 & 0`), count(), count(), textLiteral("g")}[:4+c.r.IntN(3)]...)
		}
	}
}

func (c *comparisonRun) patternSyntax(t *testing.T) {
	const pieces = `a a b - - ( ) (?: [ [ [^ ] ] { } {1 {1,2} , 2 * + ? | ^ $ . \ \ \d \b \B \x61 \141 \0 \47 \18 \u0061 \cJ \é \m ␣ # ` +
		"\n (?#x) (?i) (?x) (?q) (?n ***: ***= [:alpha:] [:x:] [.a.] [=a=] [[:<:]] : Z"
	for range 250 * *rounds {
		c.call(t, "regexp_match", c.jumble(6, "a a b A - ] { 1 , ␣ \\ \n ' #"), c.jumble(6, pieces), c.jumble(1, "x x i q n t g z"))
	}
}

func (c *comparisonRun) similarPatterns(t *testing.T) {
	for range 50 * *rounds {
		pattern := c.jumble(7, `a b % % _ #" #" # \ [ ] ^ [ab] [:alpha:] ( ) | * . é`)
		c.call(t, "similar_to_escape", []operand{pattern, c.jumble(1, `# \ é ab`)}[:1+c.r.IntN(2)]...)
		part := func() string { return c.several(2, "", func() string { return c.pick("a b % % _ a* (a|ab) b+?") }) }
		c.call(t, "substring", c.jumble(5, "a b"), textLiteral(part()+`#"`+part()+c.pick(`#" #" `)+part()), textLiteral("#"))
	}
}

// TestClassesAgainstPostgreSQL passes over the characters that only one side's version of Unicode
// has, and those that became alphabetic or lower case in version 15.
func TestClassesAgainstPostgreSQL(t *testing.T) {
	const reclassified = "\u0c04\u0f82\u0f83\U00011080\U00011081\u10fc\ua7f2\ua7f3\ua7f4\uab69"
	server := pgtest.Start(t)
	members := func(class string) map[rune]bool {
		set := map[rune]bool{}
		for _, line := range server.Run(t, fmt.Sprintf("SELECT c FROM generate_series(1, 131071) c "+
			"WHERE CASE WHEN c NOT BETWEEN 55296 AND 57343 THEN chr(c) ~ '%s' END;", class)) {
			set[rune(row.Int(val(row.Int4, line).Value))] = true
		}
		return set
	}
	assigned := members("[[:print:][:cntrl:][:space:]]")
	for name := range strings.FieldsSeq("alnum alpha ascii blank cntrl digit graph lower print punct space upper word xdigit") {
		class := "[[:" + name + ":]]"
		want, re := members(class), must(regex.Compile([]byte(class), regex.Flags{}))
		var differing []rune
		for r := range assigned {
			if !unicode.Is(unicode.Cn, r) && !strings.ContainsRune(reclassified, r) && re.Match([]byte(string(r))) != want[r] {
				differing = append(differing, r)
			}
		}
		if len(differing) > 0 {
			t.Errorf("%s differs on %U", class, differing)
		}
	}
}
