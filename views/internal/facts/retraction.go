package facts

import (
	"fmt"
	"slices"

	"viewd/internal/expr"
	"viewd/internal/plan"
)

// Retraction says what could make a view take a row back, or nothing if its rows only
// ever accumulate. It goes by the plan alone, so it may name what the data never does.
func Retraction(view *plan.View) string {
	g := growth{skipsErrors: view.SkipErrors, known: map[plan.Node]trend{}}
	return g.of(view.Query).retraction
}

// trend is how a node's rows change. The zero value is not at all.
type trend struct {
	changes    bool
	retraction string
}

type growth struct {
	skipsErrors bool
	known       map[plan.Node]trend
}

func (g growth) of(node plan.Node) trend {
	t, done := g.known[node]
	if done {
		return t
	}
	switch node.(type) {
	case *plan.Scan, *plan.During, *plan.Variable:
		t.changes = true
	}
	for _, input := range node.Inputs() {
		below := g.of(input)
		if t.changes = t.changes || below.changes; t.retraction == "" {
			t.retraction = below.retraction
		}
	}
	if t.changes && t.retraction == "" {
		t.retraction = g.ownRetraction(node)
	}
	g.known[node] = t
	return t
}

// ownRetraction is what could make a node take a row back while its inputs only grow.
func (g growth) ownRetraction(node plan.Node) string {
	switch n := node.(type) {
	case *plan.Values, *plan.Project, *plan.Filter, *plan.Join, *plan.Union, *plan.Expand, *plan.Repeat, *plan.Variable:
		return ""
	case *plan.Scan:
		return because(n.Table.Envelope != plan.Append, fmt.Sprintf("table %q has envelope '%s', so its rows can change", n.Table.Name, n.Table.Envelope))
	case *plan.During:
		return because(n.Until != nil, "rows leave it as now() passes")
	case *plan.Fixpoint:
		return because(g.skipsErrors, "under on_error 'skip' a recursion that passes its limits loses rows")
	case *plan.Aggregate:
		if len(n.Calls) > 0 || n.Scalar {
			return "a new row changes the result of an aggregate"
		}
		spelledManyWays := func(e *expr.Expr) bool { return expr.Canonical(e) != e }
		return because(slices.ContainsFunc(n.GroupBy, spelledManyWays), "a new row can change which of two equal values, such as 1.0 and 1.00, stands for both")
	case *plan.TopK:
		return "a new row can push another out of LIMIT, DISTINCT ON or a ranking"
	case *plan.Window:
		return "a new row changes the results of a window function"
	}
	return "a new row can remove another from an outer join, NOT EXISTS, NOT IN, EXCEPT or a subquery"
}

func because(applies bool, cause string) string {
	if applies {
		return cause
	}
	return ""
}
