package expr

import (
	"strings"
	"testing"
)

func TestNumberTemplates(t *testing.T) {
	for _, c := range [][3]string{
		{"1234.565", "9,999,990.00", "     1,234.57"},
		{"-999.995", "FM$9G999D00", "$-1,000.00"},
		{"0.5", "99.99", "   .50"},
		{"0", "FM9.99", "0."},
		{"-0.001", "S0.00", "+0.00"},
		{"42", "FM0000", "0042"},
		{"-7", "99S", " 7-"},
		{"12.50", "FM990.099%", "12.5%"},
		{"1000", "99.9", " ##.#"},
	} {
		if got, want := on("to_char", "="+c[0], c[1]), "text: '"+c[2]+"'"; got != want {
			t.Errorf("%s by %s: got %s, want %s", c[0], c[1], got, want)
		}
	}
	for _, template := range []string{"999MI", "L999", "RN", "9.9EEEE", "9V9", "S9S", "9.9.9", ".99", "Fm9", "FM9.9S"} {
		if _, err := Call("to_char", num("1"), Literal(template)); err == nil || !strings.Contains(err.Error(), "is not supported") {
			t.Errorf("%s: got %v, want a refusal", template, err)
		}
	}
}
