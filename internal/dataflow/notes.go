package dataflow

import (
	"slices"

	"viewd/internal/plan"
)

// Notes is what building one node of a plan, or a view's last step, came to.
type Notes struct {
	// Stored is the arrangements that it keeps or reads.
	Stored []Stored
	// Cost says what a change costs, where that is more than the rows that it touches.
	Cost string
}

// Stored is an arrangement.
type Stored struct {
	ID   string
	What string // empty if it only holds the rows that it was given
}

// What each kind of arrangement holds, by the first word of its recipe.
var holdings = map[string]string{
	"rows":       "the table's rows by primary key",
	"totals":     "a running total for each group",
	"extremes":   "the winners of each group",
	"top":        "the first rows of each partition",
	"offset":     "the rows after the offset",
	"distinct":   "the distinct rows",
	"collect":    "each group's array",
	"window":     "each partition's results",
	"queue":      "the changes that are due later",
	"violations": "the rows that break a key",
}

// Notes returns the notes on a node of the plan that the dataflow was built from.
func (d *Dataflow) Notes(node plan.Node) Notes { return d.notes[node] }

// note records that the node being built uses a stream, if that is an arrangement.
func (b *builder) note(s *stream) {
	if stored := (Stored{s.id.String(), holdings[s.kind]}); s.arranged != nil && !slices.Contains(b.noting.Stored, stored) {
		b.noting.Stored = append(b.noting.Stored, stored)
	}
}

func (b *builder) grows(cost string) { b.noting.Cost = cost }

// noted returns the notes on what build builds, apart from the nodes that it lowers.
func (b *builder) noted(build func()) (notes Notes) {
	outer := b.noting
	b.noting = &notes
	build()
	b.noting = outer
	return notes
}
