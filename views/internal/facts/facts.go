// Package facts works out what holds for every result of a node, at any stage of
// planning: which columns tell its rows apart, which are never NULL, and whether a
// row can be taken back.
//
// Unlike package keys, whose answers name a view's records, it may learn more at any time.
package facts

import (
	"slices"

	"viewd/internal/expr"
	"viewd/internal/plan"
	"viewd/views/internal/logical"
)

// maxKeys bounds the keys kept for one node, since joins multiply them.
const maxKeys = 12

// Facts describes a node's rows. No two rows agree on a key, even by both being NULL.
type Facts struct {
	keys    [][]int
	notNull []bool
}

// Unique reports whether no two rows agree on all of exprs.
func (f *Facts) Unique(exprs []*expr.Expr) bool {
	_, ok := f.Deciding(exprs, 0)
	return ok
}

// Deciding gives the fewest leading columns, up to a limit, that together with exprs tell all rows apart.
func (f *Facts) Deciding(exprs []*expr.Expr, limit int) (leading int, ok bool) {
	leading = limit
	for _, key := range f.keys {
		needed := 0
		for _, column := range key {
			if position(exprs, column) < 0 {
				needed = max(needed, column+1)
			}
		}
		if needed <= leading {
			leading, ok = needed, true
		}
	}
	return leading, ok
}

// NotNull reports whether e has a value for every row.
func (f *Facts) NotNull(e *expr.Expr) bool {
	switch e.Op {
	case expr.OpColumn:
		return f.notNull[e.Index]
	case expr.OpCoalesce:
		return slices.ContainsFunc(e.Args, f.NotNull)
	case expr.OpCast:
		return e.Args[0].Type.Kind.IsInteger() && f.NotNull(e.Args[0])
	default:
		return e.Op == expr.OpConst && e.Value != nil
	}
}

func position(exprs []*expr.Expr, column int) int {
	return slices.IndexFunc(exprs, func(e *expr.Expr) bool { return e.Op == expr.OpColumn && e.Index == column })
}

func subset(a, b []int) bool {
	return !slices.ContainsFunc(a, func(column int) bool { return !slices.Contains(b, column) })
}

func (f *Facts) add(key []int) {
	if slices.ContainsFunc(f.keys, func(known []int) bool { return subset(known, key) }) {
		return
	}
	if f.keys = slices.DeleteFunc(f.keys, func(known []int) bool { return subset(key, known) }); len(f.keys) < maxKeys {
		f.keys = append(f.keys, key)
	}
}

// Analysis remembers the facts of the nodes that it has seen.
type Analysis map[plan.Node]*Facts

// Of gives a node's facts.
func (a Analysis) Of(node plan.Node) *Facts {
	if a[node] == nil {
		a[node] = a.derive(node)
	}
	return a[node]
}

func (a Analysis) derive(node plan.Node) *Facts {
	f := &Facts{notNull: make([]bool, len(node.Types()))}
	switch n := node.(type) {
	case *plan.Scan:
		f.scan(n)
	case *plan.Values:
		if len(n.Rows) <= 1 {
			f.add(nil)
		}
	case *plan.Project:
		f.project(a.Of(n.Input), n.Exprs)
	case *plan.Filter:
		f.extend(a.Of(n.Input))
		f.filter(n.Conditions)
	case *plan.Join:
		f.join(a.Of(n.Left), a.Of(n.Right), n.Keys)
	case *logical.OuterJoin:
		f.outerJoin(a.Of(n.Left), a.Of(n.Right), n)
	case *plan.Aggregate:
		f.project(a.Of(n.Input), n.GroupBy)
		f.addColumns(expr.Columns(expr.Types(n.GroupBy)))
	case *plan.TopK:
		if f.extend(a.Of(n.Input)); n.Limit == 1 && !n.WithTies {
			f.addColumns(n.PartitionBy)
		}
	case *plan.Window, *plan.During, *logical.Keyed:
		f.extend(a.Of(n.Inputs()[0]))
	case *plan.Expand:
		copy(f.notNull, a.Of(n.Input).notNull)
	case *logical.Apply:
		if copy(f.notNull, a.Of(n.Input).notNull); n.Kind != logical.Lateral && n.Kind != logical.LeftLateral {
			f.extend(a.Of(n.Input))
		}
	case *plan.Fixpoint:
		return a.Of(n.Recursion.Bodies[n.Index])
	case *logical.Published:
		return a.Of(n.Query)
	}
	return f
}

// addColumns adds exprs as a key, if they are all columns.
func (f *Facts) addColumns(exprs []*expr.Expr) {
	if !slices.ContainsFunc(exprs, func(e *expr.Expr) bool { return e.Op != expr.OpColumn }) {
		f.add(logical.Each(exprs, func(e *expr.Expr) int { return e.Index }))
	}
}

func (f *Facts) scan(n *plan.Scan) {
	for i, column := range n.Columns {
		f.notNull[i] = n.Table.Columns[column].NotNull
	}
	// The engine leaves out the rows of a diff table that break its key.
	key := logical.Each(n.Table.Key, func(column int) int { return slices.Index(n.Columns, column) })
	if n.Table.Envelope != plan.Append && len(key) > 0 && !slices.Contains(key, -1) {
		f.add(key)
	}
}

// extend takes over the facts of an input whose columns come first.
func (f *Facts) extend(input *Facts) {
	copy(f.notNull, input.notNull)
	f.keys = slices.Clone(input.keys)
}

func (f *Facts) project(input *Facts, exprs []*expr.Expr) {
	for i, e := range exprs {
		f.notNull[i] = input.NotNull(e)
	}
	for _, key := range input.keys {
		if kept := logical.Each(key, func(column int) int { return position(exprs, column) }); !slices.Contains(kept, -1) {
			f.add(kept)
		}
	}
	first := map[int]*expr.Expr{} // of the copies of each input column
	for i, e := range exprs {
		switch output := expr.Column(i, e.Type); {
		case e.Op != expr.OpColumn:
		case first[e.Index] == nil:
			first[e.Index] = output
		default:
			f.equate(plan.JoinKey{Left: first[e.Index], Right: output, NullsMatch: true})
		}
	}
}
