package oracle

import (
	"math/rand/v2"
	"slices"
)

// choices is the tree of random draws behind a query. Any such tree, however it is
// cut, replays to a valid query, because a missing draw is 0 and 0 is the simplest choice.
type choices struct {
	label string
	draws []int
	parts []*choices
}

// chooser draws from rng, or without one replays script, and records what it drew.
type chooser struct {
	rng            *rand.Rand
	script, record *choices
}

func (c *chooser) intN(n int) (drawn int) {
	if i := len(c.record.draws); c.rng != nil {
		drawn = c.rng.IntN(n)
	} else if i < len(c.script.draws) {
		drawn = c.script.draws[i] % n
	}
	c.record.draws = append(c.record.draws, drawn)
	return drawn
}

func (c *chooser) oneIn(n int) bool { return c.intN(n) == n-1 }

func (c *chooser) pick(texts ...string) string { return pick(c, texts) }

func pick[T any](c *chooser, items []T) T { return items[c.intN(len(items))] }

// part groups the draws until end is called, so that shrinking can drop or move them together.
func (c *chooser) part(label string) (end func()) {
	script, record := c.script, c.record
	c.script, c.record = &choices{}, &choices{label: label}
	if i := len(record.parts); i < len(script.parts) {
		c.script = script.parts[i]
	}
	record.parts = append(record.parts, c.record)
	return func() { c.script, c.record = script, record }
}

// simpler lists the trees that are one cut away from c.
func (c *choices) simpler() []*choices {
	trees := append([]*choices{{}}, c.inner(c.label)...)
	for i, drawn := range c.draws {
		for _, less := range slices.Compact([]int{0, drawn - 1}) {
			if drawn > 0 {
				trees = append(trees, &choices{c.label, replaced(c.draws, i, less), c.parts})
			}
		}
	}
	for i, part := range c.parts {
		for _, tree := range part.simpler() {
			trees = append(trees, &choices{c.label, c.draws, replaced(c.parts, i, tree)})
		}
	}
	return trees
}

func (c *choices) inner(label string) (found []*choices) {
	for _, part := range c.parts {
		if part.label == label {
			found = append(found, part)
		}
		found = append(found, part.inner(label)...)
	}
	return found
}

func replaced[T any](items []T, i int, with ...T) []T {
	return slices.Concat(items[:i], with, items[i+1:])
}

func each[In, Out any](items []In, convert func(In) Out) []Out {
	converted := make([]Out, len(items))
	for i, item := range items {
		converted[i] = convert(item)
	}
	return converted
}

func those[T any](items []T, keep func(T) bool) []T {
	return slices.DeleteFunc(slices.Clone(items), func(item T) bool { return !keep(item) })
}
