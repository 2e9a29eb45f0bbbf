package main

import (
	"fmt"
	"maps"
	"slices"
)

// An answer is a view's rows by key, both as the bytes of its output topic.
type answer map[string]string

// A checker folds an output topic into its rows, and knows at every record whether they are the wanted ones.
type checker struct {
	got, want answer
	wrong     map[string]bool // keys on which the two differ
}

func newChecker() *checker {
	return &checker{got: answer{}, wrong: map[string]bool{}}
}

func (c *checker) expect(want answer) {
	c.want = want
	for _, rows := range []answer{c.got, want} {
		for key := range rows {
			c.compare(key)
		}
	}
	for key := range c.wrong {
		c.compare(key)
	}
}

// apply takes an output record. A nil value is a tombstone.
func (c *checker) apply(key, value []byte) {
	k := string(key)
	if value == nil {
		delete(c.got, k)
	} else {
		c.got[k] = string(value)
	}
	c.compare(k)
}

func (c *checker) compare(key string) {
	got, present := c.got[key]
	want, wanted := c.want[key]
	if present == wanted && got == want {
		delete(c.wrong, key)
	} else {
		c.wrong[key] = true
	}
}

func (c *checker) equal() bool { return len(c.wrong) == 0 }

// difference names a wrong row, or is nil if there is none.
func (c *checker) difference() error {
	if c.equal() {
		return nil
	}
	key := slices.Min(slices.Collect(maps.Keys(c.wrong)))
	return fmt.Errorf("the output is wrong for %d keys: %#q has %s, and should have %s",
		len(c.wrong), key, c.got.describe(key), c.want.describe(key))
}

func (a answer) describe(key string) string {
	if row, ok := a[key]; ok {
		return fmt.Sprintf("%#q", row)
	}
	return "no row"
}
