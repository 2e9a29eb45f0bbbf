// Package optimize turns a bound plan into one that the engine runs.
//
// Each materialized view is planned alone, so that adding or editing one never
// changes another's plan, or gives it errors from columns that it does not read.
// Every pass visits a shared node once.
package optimize

import (
	"viewd/internal/plan"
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
	if o.planned[view] == nil {
		o.planned[view] = o.tidy(prune(pushDown(view.Query)))
	}
	return o.planned[view]
}

// sharedNodes finds the nodes under root that have several readers.
func sharedNodes(root plan.Node) map[plan.Node]bool {
	read, shared := map[plan.Node]bool{}, map[plan.Node]bool{}
	for _, n := range logical.Walk(root) {
		for _, input := range n.Inputs() {
			shared[input], read[input] = read[input], true
		}
	}
	return shared
}

// copier copies nodes for one pass. It maps each recursion to its copy.
type copier map[*plan.Recursion]*plan.Recursion

// copy is a node with its inputs rewritten into nodes that have the same columns.
func (c copier) copy(node plan.Node, rewrite func(plan.Node) plan.Node) plan.Node {
	switch n := node.(type) {
	case *plan.Project:
		return &plan.Project{Input: rewrite(n.Input), Exprs: n.Exprs}
	case *plan.Filter:
		return &plan.Filter{Input: rewrite(n.Input), Conditions: n.Conditions}
	case *plan.Join:
		return &plan.Join{Left: rewrite(n.Left), Right: rewrite(n.Right), Keys: n.Keys}
	case *plan.Aggregate:
		return &plan.Aggregate{Input: rewrite(n.Input), GroupBy: n.GroupBy, Calls: n.Calls, Scalar: n.Scalar}
	case *plan.Union:
		return &plan.Union{Columns: n.Columns, Parts: each(n.Parts, rewrite)}
	case *plan.Negate:
		return &plan.Negate{Input: rewrite(n.Input)}
	case *plan.Variable:
		return &plan.Variable{Recursion: c[n.Recursion], Index: n.Index}
	case *plan.Fixpoint:
		if c[n.Recursion] == nil {
			copied := *n.Recursion
			c[n.Recursion] = &copied
			copied.Bodies = each(copied.Bodies, rewrite)
		}
		return &plan.Fixpoint{Recursion: c[n.Recursion], Index: n.Index}
	}
	return node
}

func each[In, Out any](items []In, convert func(In) Out) []Out {
	converted := make([]Out, len(items))
	for i, item := range items {
		converted[i] = convert(item)
	}
	return converted
}
