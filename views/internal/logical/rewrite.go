package logical

import (
	"slices"

	"viewd/internal/expr"
	"viewd/internal/plan"
)

// Each converts every item.
func Each[In, Out any](items []In, convert func(In) Out) []Out {
	converted := make([]Out, len(items))
	for i, item := range items {
		converted[i] = convert(item)
	}
	return converted
}

// Shared finds the nodes under root that have several readers.
func Shared(root plan.Node) map[plan.Node]bool {
	read, shared := map[plan.Node]bool{}, map[plan.Node]bool{}
	for _, n := range Walk(root) {
		for _, input := range n.Inputs() {
			shared[input], read[input] = read[input], true
		}
	}
	return shared
}

// Copier copies nodes for one pass. It maps each recursion to its copy.
type Copier map[*plan.Recursion]*plan.Recursion

// Copy is a node with its inputs rewritten into nodes that have the same columns.
func (c Copier) Copy(node plan.Node, rewrite func(plan.Node) plan.Node) plan.Node {
	switch n := node.(type) {
	case *plan.Variable:
		if c[n.Recursion] == nil {
			return n
		}
		return &plan.Variable{Recursion: c[n.Recursion], Index: n.Index}
	case *plan.Fixpoint:
		if c[n.Recursion] == nil {
			copied := *n.Recursion
			c[n.Recursion] = &copied
			copied.Bodies = Each(copied.Bodies, rewrite)
		}
		return &plan.Fixpoint{Recursion: c[n.Recursion], Index: n.Index}
	}
	return Over(node, Each(node.Inputs(), rewrite)...)
}

// Transform rebuilds a plan from the leaves up, visiting a shared node once. change
// gets each node as it was, and a copy over the changed inputs.
func Transform(root plan.Node, change func(old, copied plan.Node) plan.Node) plan.Node {
	copier, done := Copier{}, map[plan.Node]plan.Node{}
	var visit func(plan.Node) plan.Node
	visit = func(n plan.Node) plan.Node {
		if done[n] == nil {
			done[n] = change(n, copier.Copy(n, visit))
		}
		return done[n]
	}
	return visit(root)
}

func edited[N any](n *N, edit func(*N)) *N {
	copied := *n
	edit(&copied)
	return &copied
}

// Over is a node, other than a Fixpoint, with other inputs.
func Over(node plan.Node, inputs ...plan.Node) plan.Node {
	switch n := node.(type) {
	case *plan.Project:
		return &plan.Project{Input: inputs[0], Exprs: n.Exprs}
	case *plan.Filter:
		return &plan.Filter{Input: inputs[0], Conditions: n.Conditions}
	case *plan.Join:
		return &plan.Join{Left: inputs[0], Right: inputs[1], Keys: n.Keys}
	case *plan.Aggregate:
		return edited(n, func(n *plan.Aggregate) { n.Input = inputs[0] })
	case *plan.Union:
		return &plan.Union{Columns: n.Columns, Parts: inputs}
	case *plan.Negate:
		return &plan.Negate{Input: inputs[0]}
	case *plan.TopK:
		return edited(n, func(n *plan.TopK) { n.Input = inputs[0] })
	case *plan.Window:
		return edited(n, func(n *plan.Window) { n.Input = inputs[0] })
	case *plan.Expand:
		return edited(n, func(n *plan.Expand) { n.Input = inputs[0] })
	case *plan.Repeat:
		return &plan.Repeat{Input: inputs[0]}
	case *plan.During:
		return edited(n, func(n *plan.During) { n.Input = inputs[0] })
	case *Keyed:
		return edited(n, func(n *Keyed) { n.Input = inputs[0] })
	case *OuterJoin:
		return edited(n, func(n *OuterJoin) { n.Left, n.Right = inputs[0], inputs[1] })
	case *Apply:
		return edited(n, func(n *Apply) { n.Input, n.Sub = inputs[0], inputs[1] })
	}
	return node
}

// Exprs lists a node's own expressions.
func Exprs(node plan.Node) []*expr.Expr {
	var all []*expr.Expr
	WithExprs(node, func(e *expr.Expr) *expr.Expr {
		all = append(all, e)
		return e
	})
	return all
}

// WithExprs is a node with each of its own expressions changed.
func WithExprs(node plan.Node, change func(*expr.Expr) *expr.Expr) plan.Node {
	c := changer(change)
	switch n := node.(type) {
	case *plan.Values:
		return &plan.Values{Columns: n.Columns, Rows: Each(n.Rows, c.all)}
	case *plan.Project:
		return &plan.Project{Input: n.Input, Exprs: c.all(n.Exprs)}
	case *plan.Filter:
		return &plan.Filter{Input: n.Input, Conditions: c.all(n.Conditions)}
	case *plan.Join:
		return &plan.Join{Left: n.Left, Right: n.Right, Keys: Each(n.Keys, c.joinKey)}
	case *plan.Aggregate:
		return edited(n, func(n *plan.Aggregate) { n.GroupBy, n.Calls = c.all(n.GroupBy), Each(n.Calls, c.aggregateCall) })
	case *plan.TopK:
		return edited(n, func(n *plan.TopK) { n.PartitionBy, n.OrderBy = c.all(n.PartitionBy), c.order(n.OrderBy) })
	case *plan.Window:
		return &plan.Window{Input: n.Input, PartitionBy: c.all(n.PartitionBy), OrderBy: c.order(n.OrderBy), Calls: Each(n.Calls, c.windowCall)}
	case *plan.Expand:
		call := edited(n.Call, func(call *expr.SetCall) { call.Args = c.all(call.Args) })
		return &plan.Expand{Input: n.Input, Call: call, Ordinality: n.Ordinality}
	case *plan.During:
		return &plan.During{Input: n.Input, From: c.optional(n.From), Until: c.optional(n.Until)}
	case *OuterJoin:
		return edited(n, func(n *OuterJoin) { n.On = c.all(n.On) })
	case *Apply:
		return edited(n, func(n *Apply) { n.Test, n.When = c.optional(n.Test), c.optional(n.When) })
	}
	return node
}

type changer func(*expr.Expr) *expr.Expr

func (c changer) all(exprs []*expr.Expr) []*expr.Expr { return Each(exprs, c) }

func (c changer) optional(e *expr.Expr) *expr.Expr {
	if e == nil {
		return nil
	}
	return c(e)
}

func (c changer) joinKey(key plan.JoinKey) plan.JoinKey {
	key.Left, key.Right = c(key.Left), c(key.Right)
	return key
}

func (c changer) order(keys []plan.SortKey) []plan.SortKey {
	keys = slices.Clone(keys)
	for i, key := range keys {
		keys[i].Expr = c(key.Expr)
	}
	return keys
}

func (c changer) aggregateCall(call plan.AggregateCall) plan.AggregateCall {
	call.Arg, call.OrderBy, call.Filter = c.optional(call.Arg), c.order(call.OrderBy), c.optional(call.Filter)
	return call
}

func (c changer) windowCall(call plan.WindowCall) plan.WindowCall {
	call.Args, call.Aggregate, call.Frame.Key = c.all(call.Args), c.aggregateCall(call.Aggregate), c.optional(call.Frame.Key)
	call.Frame.Start.Edge, call.Frame.End.Edge = c.optional(call.Frame.Start.Edge), c.optional(call.Frame.End.Edge)
	return call
}
