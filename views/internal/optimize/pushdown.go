package optimize

import (
	"slices"

	"viewd/internal/expr"
	"viewd/internal/plan"
	"viewd/views/internal/logical"
)

// pusher moves conditions towards the tables, orders joins, and lowers the nodes
// of package logical. Only conditions that cannot fail move, since further down
// they meet rows that they otherwise would not.
type pusher struct {
	copier
	shared map[plan.Node]bool
	done   map[plan.Node]plan.Node
}

func pushDown(root plan.Node) plan.Node {
	p := &pusher{copier: copier{}, shared: sharedNodes(root), done: map[plan.Node]plan.Node{}}
	return p.push(root, nil)
}

// push plans a node, filtered by conditions that cannot fail.
func (p *pusher) push(node plan.Node, conditions []*expr.Expr) plan.Node {
	if !p.shared[node] {
		return p.pushInto(node, conditions)
	}
	if p.done[node] == nil {
		p.done[node] = p.pushInto(node, nil)
	}
	return logical.Where(p.done[node], conditions...)
}

func (p *pusher) pushInto(node plan.Node, conditions []*expr.Expr) plan.Node {
	var below []*expr.Expr
	switch n := node.(type) {
	case *plan.Filter, *plan.Join:
		return p.planProduct(node, conditions)
	case *logical.Keyed:
		return p.push(n.Input, conditions)
	case *logical.Match:
		below, conditions = through(conditions, expr.Columns(n.Input.Types()))
		return logical.Where(lowerMatch(p.push(n.Input, below), p.push(n.Set, nil), n.Keys), conditions...)
	case *plan.Project:
		below, conditions = through(conditions, n.Exprs)
	case *plan.Union:
		below, conditions = conditions, nil
	case *plan.Aggregate:
		if !n.Scalar {
			below, conditions = through(conditions, exactGroups(n))
		}
	}
	copied := p.copy(node, func(input plan.Node) plan.Node { return p.push(input, below) })
	return logical.Where(copied, conditions...)
}

// through rewrites the conditions that read only columns which a node passes on
// from its input. outputs gives the node's first columns, or nil for some.
func through(conditions, outputs []*expr.Expr) (below, above []*expr.Expr) {
	for _, condition := range conditions {
		passed := true
		condition.EachColumn(func(i int) { passed = passed && i < len(outputs) && outputs[i] != nil && isFree(outputs[i]) })
		if passed {
			below = append(below, inline(condition, outputs))
		} else {
			above = append(above, condition)
		}
	}
	return below, above
}

// exactGroups leaves out the columns whose values can differ within a group, as 1.0 and 1.00 do.
func exactGroups(n *plan.Aggregate) []*expr.Expr {
	return each(n.GroupBy, func(e *expr.Expr) *expr.Expr {
		if e.Type.Kind.Canonical() {
			return e
		}
		return nil
	})
}

func isFree(e *expr.Expr) bool { return e.Op == expr.OpColumn || e.Op == expr.OpConst }

// inline rewrites an expression over some outputs as one over what they are computed from.
func inline(e *expr.Expr, outputs []*expr.Expr) *expr.Expr {
	return e.Substitute(func(column *expr.Expr) *expr.Expr { return outputs[column.Index] })
}

// lowerMatch finds the matched rows by a join, and the others by subtracting those.
func lowerMatch(input, set plan.Node, keys []plan.JoinKey) plan.Node {
	types := input.Types()
	matched := logical.Truncate(&plan.Join{Left: input, Right: set, Keys: keys}, len(types))
	unmatched := &plan.Union{Columns: slices.Clone(types), Parts: []plan.Node{input, &plan.Negate{Input: matched}}}
	found, missing := logical.Extend(matched, expr.Bool(true)), logical.Extend(unmatched, expr.Bool(false))
	return &plan.Union{Columns: found.Types(), Parts: []plan.Node{found, missing}}
}
