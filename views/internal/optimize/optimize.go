// Package optimize turns a bound plan into one that the engine runs.
//
// Each materialized view is planned alone, so that adding or editing one never
// changes another's plan, or gives it errors from columns that it does not read.
// Every pass visits a shared node once.
package optimize

import (
	"slices"

	"viewd/internal/plan"
	"viewd/views/internal/decorrelate"
	"viewd/views/internal/facts"
	"viewd/views/internal/logical"
)

// Optimizer plans the materialized views of one pipeline.
type Optimizer struct {
	planned map[*logical.Published]plan.Node
}

// New starts an Optimizer.
func New() *Optimizer { return &Optimizer{planned: map[*logical.Published]plan.Node{}} }

// Plan plans a view, and marks the columns of tables that it reads as used.
func (o *Optimizer) Plan(view *logical.Published) plan.Node {
	if o.planned[view] != nil {
		return o.planned[view]
	}
	node, known := computeLate(view.Query), facts.Analysis{}
	if has[*logical.Apply](node) {
		// A subquery's input gets a second reader, and then no condition can enter it.
		node = decorrelate.Plan(pushConditions(node), known)
	}
	node = prune(planJoins(node, known), known)
	if has[*logical.OuterJoin](node) {
		node = prune(lowerOuterJoins(node, known), known)
	}
	o.planned[view] = o.tidy(node)
	return o.planned[view]
}

func has[N plan.Node](root plan.Node) bool {
	return slices.ContainsFunc(logical.Walk(root), func(node plan.Node) bool {
		_, ok := node.(N)
		return ok
	})
}

func width(n plan.Node) int { return len(n.Types()) }
