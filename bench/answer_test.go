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
	c.expect(answer{"a": "1", "b": "2"})
	check("2 keys: `a` has no row, and should have `1`")
	c.apply([]byte("a"), []byte("1"))
	c.apply([]byte("b"), []byte("3"))
	check("`b` has `3`, and should have `2`")
	c.apply([]byte("b"), []byte("2"))
	check("")
	c.apply([]byte("c"), []byte{})
	check("`c` has ``, and should have no row")
	c.apply([]byte("c"), nil)
	check("")

	c.expect(answer{"a": "1", "d": "4"})
	check("2 keys: `b` has `2`, and should have no row")
	c.expect(answer{"a": "1", "b": "2"})
	check("")
}
