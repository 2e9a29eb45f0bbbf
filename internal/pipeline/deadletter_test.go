package pipeline

import (
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"
)

func TestDeadLetterKeepsItsBytesAndItsHeadersArePrintable(t *testing.T) {
	s := newScenario(t)
	bad := []string{"\x1b[2J\xff\n", `{"n":"\u001b[2J\n"}`, "{\"n\":[\n1]}"}
	s.put("b", bad...)
	wantNoError(t, s.run(strings.Replace(sumSQL, "b (n int)", "b (n int) WITH (on_error = 'dead_letter')", 1), nil))
	for i, want := range bad {
		letter := s.first("viewd.p.dead").slots[i].message
		if string(letter.Value) != want {
			t.Errorf("got %q, want %q", letter.Value, want)
		}
		for name, value := range letter.Headers.All() {
			if !utf8.Valid(value) || strings.ContainsFunc(string(value), unicode.IsControl) {
				t.Errorf("the header %s is %q", name, value)
			}
		}
	}
}
