package regex

import (
	"math/rand/v2"
	"strings"
	"testing"
)

// spell lists each match with its groups, or gives the error.
func spell(pattern, letters, text string) string {
	flags, err := ParseFlags([]byte(letters))
	if err != nil {
		return err.Error()
	}
	re, err := Compile([]byte(pattern), flags)
	if err != nil {
		return strings.TrimPrefix(err.Error(), "invalid regular expression: ")
	}
	var matches []string
	for match := range re.Matches([]byte(text), 0) {
		var groups []string
		for _, group := range re.Groups([]byte(text), match) {
			if groups = append(groups, string(group.Of([]byte(text)))); group.Start < 0 {
				groups[len(groups)-1] = "-"
			}
		}
		matches = append(matches, "<"+strings.Join(groups, ",")+">")
	}
	if re.Match([]byte(text)) != (matches != nil) {
		return "Match disagrees"
	}
	return strings.Join(matches, "")
}

func TestPatterns(t *testing.T) {
	for _, c := range [][4]string{
		{`a|ab`, "", "ab", "<ab>"},
		{`(a|ab)(c|bcd)(d*)`, "", "abcd", "<abcd,ab,c,d>"},
		{`x*?(\d{1,3})`, "", "xx123", "<xx1,1><2,2><3,3>"},
		{`(a*)+`, "", "aa", "<aa,><,>"},
		{`(a*)*`, "", "aa", "<aa,aa><,>"},
		{`(?:(a)|b)*`, "", "ab", "<ab,-><,->"},
		{`^(ab|a|bc){0,2}$`, "", "abc", "<abc,bc>"},
		{`b*`, "", "abc", "<><b><><>"},
		{`\m\w`, "", "été à_b", "<é><à>"},
		{`a\b`, "", "a a\b", "<a\b>"},
		{`^a.`, "", "a\nab", "<a\n>"},
		{`^a.`, "n", "a\nab", "<ab>"},
		{`[à-é]`, "i", "É", "<É>"},
		{`[]\d-]+`, "", "a]-1", "<]-1>"},
		{"(?x) a {2} # two\n b", "", "aab", "<aab>"},
		{`***=a.`, "", "aba.", "<a.>"},
		{`a{,1}\101`, "", "a{,1}A", "<a{,1}A>"},
		{`(a)\1`, "", "", "a back reference in a regular expression is not supported"},
		{`a(?!b)`, "", "", "a lookahead or lookbehind in a regular expression is not supported"},
		{`a`, "e", "", "the flag b or e in a regular expression is not supported"},
		{`a`, "z", "", `invalid regular expression option: "z"`},
		{`a**`, "", "", "quantifier operand invalid"},
		{`[b-a]`, "", "", "invalid character range"},
		{`((a{255}){255}){255}`, "", "", "regular expression is too complex"},
		{strings.Repeat("(", 10000), "", "", "regular expression is too complex"},
		{strings.Repeat("(a)", 1000), "", "", "regular expression is too complex"},
	} {
		if got := spell(c[0], c[1], c[2]); got != c[3] {
			t.Errorf("%.40q with %q on %q gave %q, want %q", c[0], c[1], c[2], got, c[3])
		}
	}
}

func TestStatesAreForgotten(t *testing.T) {
	const tail = 20 // a state for each way to end a text
	r, text := rand.New(rand.NewPCG(1, 0)), make([]byte, 20000)
	for i := range text {
		text[i] = "ab"[r.IntN(2)]
	}
	re, err := Compile([]byte(`a[ab]{19}$`), Flags{})
	if err != nil {
		t.Fatal(err)
	}
	for _, c := range []byte("ab") {
		if text[len(text)-tail] = c; re.Match(text) != (c == 'a') {
			t.Errorf("wrong answer with %c in the deciding place", c)
		}
	}
	if kept := len(re.ends.states); kept > 1000 {
		t.Errorf("%d states are kept", kept)
	}
}

func FuzzPatterns(f *testing.F) {
	f.Add(`(a|ab)*?(\y[^c]{1,2})+$`, "abab c")
	f.Fuzz(func(t *testing.T, pattern, text string) {
		valid := func(s string) string { return strings.ReplaceAll(strings.ToValidUTF8(s, "é"), "\x00", "") }
		if got := spell(valid(pattern), "", valid(text)); got == "Match disagrees" {
			t.Error(got)
		}
	})
}
