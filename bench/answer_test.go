package main

import (
	"strings"
	"testing"
)

func TestCheckerAcceptsOnlyTheWantedRows(t *testing.T) {
	c := newChecker()
	check := func(want string) {
		t.Helper()
		err := c.difference()
		if c.equal() != (want == "") || (err == nil) != (want == "") || err != nil && !strings.Contains(err.Error(), want) {
			t.Fatalf("equal is %v and the difference is %v, want %q", c.equal(), err, want)
		}
	}
	c.expect([]string{"1", "2"})
	check("2 rows; it lacks `1`")
	c.apply([]byte("a"), []byte("1"))
	c.apply([]byte("b"), []byte("3"))
	check("it lacks `2`; it should not have `3`")
	c.apply([]byte("b"), []byte("2"))
	check("")
	c.apply([]byte("c"), []byte{})
	check("it should not have ``")
	c.apply([]byte("c"), nil)
	check("")

	c.expect([]string{"1", "2", "4", "4"})
	c.apply(nil, []byte("4"))
	check("it lacks `4`")
	c.apply(nil, []byte("4"))
	check("")
	c.apply(nil, []byte("4"))
	check("it should not have `4`")
}

func TestCanonicalTouchesOnlyFractions(t *testing.T) {
	got := canonical([]byte(`{"a":100.500,"b":100.000,"c":100,"d":"1.50 \"2.0\" ","e":0.0}`))
	if want := `{"a":100.5,"b":100,"c":100,"d":"1.50 \"2.0\" ","e":0}`; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}
