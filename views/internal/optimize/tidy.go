package optimize

import (
	"slices"

	"viewd/internal/expr"
	"viewd/internal/plan"
	"viewd/views/internal/logical"
)

// tidier merges neighbouring nodes of one kind, puts in the plans of other views, and
// marks the columns of tables that are read.
type tidier struct {
	logical.Copier
	optimizer *Optimizer
	shared    map[plan.Node]bool // before this pass and after
	done      map[plan.Node]plan.Node
}

func (o *Optimizer) tidy(root plan.Node) plan.Node {
	t := &tidier{Copier: logical.Copier{}, optimizer: o, shared: logical.Shared(root), done: map[plan.Node]plan.Node{}}
	return t.tidy(root)
}

func (t *tidier) tidy(node plan.Node) plan.Node {
	if t.done[node] == nil {
		_, published := node.(*logical.Published)
		tidied := t.merge(t.Copy(node, t.tidy))
		t.done[node], t.shared[tidied] = tidied, t.shared[tidied] || t.shared[node] || published
	}
	return t.done[node]
}

// merge may change node, which is a fresh copy.
func (t *tidier) merge(node plan.Node) plan.Node {
	switch n := node.(type) {
	case *logical.Published:
		return t.optimizer.Plan(n)
	case *plan.Scan:
		for _, column := range n.Columns {
			n.Table.Columns[column].Used = true
		}
	case *plan.Join:
		n.Keys = inStoredOrder(n)
	case *plan.Project:
		if inner, ok := n.Input.(*plan.Project); ok && t.inlinesOnce(n.Exprs, inner) {
			n.Input, n.Exprs = inner.Input, logical.Each(n.Exprs, func(e *expr.Expr) *expr.Expr { return logical.Inline(e, inner.Exprs) })
			t.shared[n.Input] = t.shared[n.Input] || t.shared[inner]
		}
		// Finding the types of joins of shared joins takes exponential time, and without
		// columns nothing else bounds how many there are. An empty Project ends the search.
		_, isScan := n.Input.(*plan.Scan)
		if (len(n.Exprs) > 0 || isScan) && slices.EqualFunc(n.Exprs, expr.Columns(n.Input.Types()), (*expr.Expr).Equal) {
			return n.Input
		}
	case *plan.Filter:
		if inner, ok := n.Input.(*plan.Filter); ok && !t.shared[inner] {
			n.Input, n.Conditions = inner.Input, slices.Concat(inner.Conditions, n.Conditions)
		}
	case *plan.Union:
		n.Parts = slices.Concat(logical.Each(n.Parts, func(part plan.Node) []plan.Node {
			if inner, ok := part.(*plan.Union); ok && !t.shared[inner] {
				return inner.Parts
			}
			return []plan.Node{part}
		})...)
	}
	return node
}

// inlinesOnce reports whether merging inner into exprs computes nothing twice.
func (t *tidier) inlinesOnce(exprs []*expr.Expr, inner *plan.Project) bool {
	once := true
	used := make([]bool, len(inner.Exprs))
	for _, e := range exprs {
		e.EachColumn(func(i int) {
			once = once && (isFree(inner.Exprs[i]) || !used[i] && !t.shared[inner])
			used[i] = true
		})
	}
	return once
}

// inStoredOrder orders a join's keys as a side's primary key, so that the table's own arrangement serves.
func inStoredOrder(n *plan.Join) []plan.JoinKey {
	order := primaryKeyOrder(n.Right, logical.RightKeys(n.Keys))
	if order == nil {
		order = primaryKeyOrder(n.Left, logical.LeftKeys(n.Keys))
	}
	if order == nil {
		return n.Keys
	}
	return pick(n.Keys, order)
}

// primaryKeyOrder gives the position in keys of each column of a table's primary key, or nil if they are not just that.
func primaryKeyOrder(node plan.Node, keys []*expr.Expr) []int {
	switch n := node.(type) {
	case *plan.Project:
		return primaryKeyOrder(n.Input, logical.Each(keys, func(key *expr.Expr) *expr.Expr {
			if key.Op != expr.OpColumn {
				return key
			}
			return n.Exprs[key.Index]
		}))
	case *plan.Scan:
		order := logical.Each(n.Table.Key, func(column int) int {
			return slices.IndexFunc(keys, func(key *expr.Expr) bool { return key.Op == expr.OpColumn && n.Columns[key.Index] == column })
		})
		if len(order) == len(keys) && !slices.Contains(order, -1) {
			return order
		}
	}
	return nil
}
