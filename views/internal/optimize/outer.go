package optimize

import (
	"slices"

	"viewd/internal/expr"
	"viewd/internal/plan"
	"viewd/views/internal/facts"
	"viewd/views/internal/logical"
	"viewd/views/internal/simplify"
)

// lowerOuterJoins makes each outer join the union of an inner join and, padded, what
// is left of a kept side once the rows that found a partner are subtracted.
func lowerOuterJoins(root plan.Node, known facts.Analysis) plan.Node {
	lowered := map[plan.Node]*pairing{}
	return logical.Transform(root, func(old, node plan.Node) plan.Node {
		switch n := node.(type) {
		case *logical.OuterJoin:
			p := newPairing(n, old.(*logical.OuterJoin), known)
			whole := p.union(p.pairs)
			lowered[whole] = p
			return whole
		case *plan.Filter:
			if p := lowered[n.Input]; p != nil && slices.ContainsFunc(n.Conditions, p.rejectsPairs) {
				return logical.Where(p.union(), slices.DeleteFunc(slices.Clone(n.Conditions), p.acceptsPadded)...)
			}
		}
		return node
	})
}

// pairing is an outer join with its inner join planned.
type pairing struct {
	*logical.OuterJoin
	facts       *facts.Facts // of the pairs
	pairs       plan.Node    // join, or a Filter over it
	join        *plan.Join
	left, right side
}

// side is one input of a pairing.
type side struct {
	rows       plan.Node
	candidates plan.Node // the rows that pass the conditions on this side alone
	keys       []*expr.Expr
	start      int  // among the columns of the pairs
	unique     bool // on keys
}

// newPairing takes facts from the join as it was, since lowering those below it has hidden their keys.
func newPairing(n, was *logical.OuterJoin, known facts.Analysis) *pairing {
	boundary := width(n.Left)
	product := &logical.Product{Factors: n.Inputs(), Starts: []int{0, boundary, width(n)}, Conditions: n.On}
	p := &pairing{OuterJoin: n, pairs: newJoiner(product, anyCondition, where).ordered(known)}
	node := p.pairs
	for p.join == nil {
		p.join, _ = node.(*plan.Join)
		node = node.Inputs()[0]
	}
	p.left = side{rows: n.Left, candidates: p.join.Left, keys: logical.LeftKeys(p.join.Keys)}
	p.right = side{rows: n.Right, candidates: p.join.Right, keys: logical.RightKeys(p.join.Keys), start: boundary}
	p.left.unique, p.right.unique = known.Of(was.Left).Unique(p.left.keys), known.Of(was.Right).Unique(p.right.keys)
	p.facts = known.Of(logical.Over(p.join, was.Left, was.Right))
	return p
}

// union adds the padded rows to parts.
func (p *pairing) union(parts ...plan.Node) plan.Node {
	leftTypes, rightTypes := p.Left.Types(), p.Right.Types()
	if p.KeepLeft {
		alone := without(p.Left, p.matched(p.left, p.right))
		parts = append(parts, logical.Extend(alone, logical.Nulls(rightTypes)...))
	}
	if p.KeepRight {
		alone := without(p.Right, p.matched(p.right, p.left))
		parts = append(parts, &plan.Project{Input: alone, Exprs: append(logical.Nulls(leftTypes), expr.Columns(rightTypes)...)})
	}
	if len(parts) == 1 {
		return parts[0]
	}
	return &plan.Union{Columns: p.Types(), Parts: parts}
}

// without subtracts some of a node's own rows from it.
func without(all, some plan.Node) plan.Node {
	return &plan.Union{Columns: all.Types(), Parts: []plan.Node{all, &plan.Negate{Input: some}}}
}

// matched is the rows of a side that have a partner.
func (p *pairing) matched(kept, other side) plan.Node {
	inPairs := func(e *expr.Expr) *expr.Expr { return logical.Shift(e, kept.start) }
	if other.unique {
		return &plan.Project{Input: p.pairs, Exprs: logical.Each(expr.Columns(kept.rows.Types()), inPairs)}
	}
	if p.pairs == p.join {
		nullsMatch := logical.Each(p.join.Keys, func(key plan.JoinKey) bool { return key.NullsMatch })
		return semiJoin(kept.candidates, kept.keys, &plan.Aggregate{Input: other.candidates, GroupBy: other.keys}, nullsMatch)
	}
	values := p.valuesRead(kept)
	nullsMatch := logical.Each(values, func(e *expr.Expr) bool { return !p.facts.NotNull(inPairs(e)) })
	return semiJoin(kept.rows, values, &plan.Aggregate{Input: p.pairs, GroupBy: logical.Each(values, inPairs)}, nullsMatch)
}

// valuesRead lists what the condition can see of a side's row.
func (p *pairing) valuesRead(s side) []*expr.Expr {
	var values []*expr.Expr
	read := columnsRead(p.On)
	for _, column := range expr.Columns(s.rows.Types()) {
		inPairs := logical.Shift(column, s.start)
		if slices.Contains(read, inPairs.Index) {
			values = append(values, column)
		}
		if slices.ContainsFunc(p.On, func(e *expr.Expr) bool { return logical.SeesSpelling(e, inPairs) }) {
			values = append(values, logical.Spelling(column))
		}
	}
	return values
}

// semiJoin keeps the rows whose keys are a row of set, which has no duplicates.
func semiJoin(rows plan.Node, keys []*expr.Expr, set plan.Node, nullsMatch []bool) plan.Node {
	join := &plan.Join{Left: rows, Right: set}
	for i, member := range expr.Columns(set.Types()) {
		join.Keys = append(join.Keys, plan.JoinKey{Left: keys[i], Right: member, NullsMatch: nullsMatch[i]})
	}
	return logical.Truncate(join, width(rows))
}

// rejectsPairs reports whether a condition keeps only padded rows, as in an anti-join.
func (p *pairing) rejectsPairs(condition *expr.Expr) bool {
	if condition.Op == expr.OpCall && condition.Name == expr.IsNullName {
		return p.facts.NotNull(condition.Args[0])
	}
	outputs := expr.Columns(p.Types())
	if project, ok := p.Right.(*plan.Project); ok {
		for i, e := range project.Exprs {
			if e.Op == expr.OpConst {
				outputs[p.right.start+i] = e
			}
		}
	}
	return simplify.NeverTrue(simplify.Fold(logical.Inline(condition, outputs)))
}

func (p *pairing) acceptsPadded(condition *expr.Expr) bool {
	return (!p.KeepLeft || simplify.Is(simplify.WithNulls(condition, p.right.start, width(p.OuterJoin)), true)) &&
		(!p.KeepRight || simplify.Is(simplify.WithNulls(condition, 0, p.right.start), true))
}
