// Package outer finds and replaces what a bound subquery reads of an enclosing query's row.
package outer

import (
	"slices"

	"viewd/internal/expr"
	"viewd/internal/plan"
	"viewd/views/internal/logical"
)

// Each visits the references to outer rows in a node's own expressions.
func Each(node plan.Node, visit func(reference *expr.Expr)) {
	var search func(e *expr.Expr)
	search = func(e *expr.Expr) {
		if e.Op == expr.OpOuter {
			visit(e)
		}
		for _, arg := range e.Args {
			search(arg)
		}
	}
	for _, e := range logical.Exprs(node) {
		search(e)
	}
}

// Columns lists the columns of the named row that a plan reads.
func Columns(root plan.Node, name string) []int {
	var columns []int
	for _, node := range logical.Walk(root) {
		Each(node, func(reference *expr.Expr) {
			if reference.Name == name && !slices.Contains(columns, reference.Index) {
				columns = append(columns, reference.Index)
			}
		})
	}
	return columns
}

// ReplaceIn is e with each reference to the named row replaced.
func ReplaceIn(e *expr.Expr, name string, replace func(reference *expr.Expr) *expr.Expr) *expr.Expr {
	if e.Op == expr.OpOuter && e.Name == name {
		return replace(e)
	}
	args := logical.Each(e.Args, func(arg *expr.Expr) *expr.Expr { return ReplaceIn(arg, name, replace) })
	if slices.Equal(args, e.Args) {
		return e
	}
	rebuilt := *e
	rebuilt.Args = args
	return &rebuilt
}

// Replace is ReplaceIn for a whole plan. What does not depend on the row stays shared.
func Replace(root plan.Node, name string, replace func(reference *expr.Expr) *expr.Expr) plan.Node {
	r := replacer{name: name, replace: replace, done: map[plan.Node]plan.Node{}, recursions: map[*plan.Recursion]*plan.Recursion{}}
	return r.node(root)
}

type replacer struct {
	name       string
	replace    func(*expr.Expr) *expr.Expr
	done       map[plan.Node]plan.Node
	recursions map[*plan.Recursion]*plan.Recursion // those that are copied
}

func (r replacer) node(node plan.Node) plan.Node {
	if r.done[node] == nil {
		r.done[node] = r.rewrite(node)
	}
	return r.done[node]
}

func (r replacer) rewrite(node plan.Node) plan.Node {
	switch n := node.(type) {
	case *plan.Variable:
		if copied := r.recursions[n.Recursion]; copied != nil {
			return &plan.Variable{Recursion: copied, Index: n.Index}
		}
	case *plan.Fixpoint:
		if r.recursions[n.Recursion] == nil && r.affects(n) {
			copied := *n.Recursion
			r.recursions[n.Recursion] = &copied
			copied.Bodies = logical.Each(copied.Bodies, r.node)
		}
		if copied := r.recursions[n.Recursion]; copied != nil {
			return &plan.Fixpoint{Recursion: copied, Index: n.Index}
		}
		return n
	}
	if inputs := logical.Each(node.Inputs(), r.node); !slices.Equal(inputs, node.Inputs()) {
		node = logical.Over(node, inputs...)
	}
	reads := false
	if Each(node, func(reference *expr.Expr) { reads = reads || reference.Name == r.name }); !reads {
		return node
	}
	return logical.WithExprs(node, func(e *expr.Expr) *expr.Expr { return ReplaceIn(e, r.name, r.replace) })
}

func (r replacer) affects(n *plan.Fixpoint) bool {
	return len(Columns(n, r.name)) > 0 || slices.ContainsFunc(logical.Walk(n), func(node plan.Node) bool {
		variable, ok := node.(*plan.Variable)
		return ok && r.recursions[variable.Recursion] != nil
	})
}
