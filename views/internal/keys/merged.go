package keys

import (
	"slices"

	"viewd/internal/expr"
	"viewd/internal/plan"
	"viewd/views/internal/logical"
)

// mergedKey finds the merged columns of a FULL JOIN ... USING among a projection's, if they are
// a key. They are where they key both sides and each is never NULL on some side: a row
// then has at most one partner, and unmatched rows of the two sides cannot agree.
func (a analysis) mergedKey(n *plan.Project) ([]int, bool) {
	join := fullJoinUnder(n.Input)
	if join == nil {
		return nil, false
	}
	left, right := a.of(join.Left), a.of(join.Right)
	var key, lefts, rights []int
	for _, condition := range join.On {
		if condition.Op != expr.OpCall || condition.Name != "=" || condition.Args[0].Op != expr.OpColumn || condition.Args[1].Op != expr.OpColumn {
			return nil, false
		}
		first, second := condition.Args[0], condition.Args[1]
		l, r := min(first.Index, second.Index), max(first.Index, second.Index)-len(left.class)
		if first.Type.Kind != second.Type.Kind || l >= len(left.class) || r < 0 || !left.notNull[l] && !right.notNull[r] {
			return nil, false
		}
		merged := slices.IndexFunc(n.Exprs, func(e *expr.Expr) bool {
			return e.Op == expr.OpCoalesce && len(e.Args) == 2 && slices.ContainsFunc(e.Args, first.Equal) && slices.ContainsFunc(e.Args, second.Equal)
		})
		if merged < 0 {
			return nil, false
		}
		if lefts, rights = append(lefts, l), append(rights, r); !slices.Contains(key, merged) {
			key = append(key, merged)
		}
	}
	return key, left.keyedBy(lefts) && right.keyedBy(rights)
}

// fullJoinUnder is the full join of whose rows a node gives some, if there is one.
func fullJoinUnder(node plan.Node) *logical.OuterJoin {
	switch n := node.(type) {
	case *plan.Filter:
		return fullJoinUnder(n.Input)
	case *plan.During:
		return fullJoinUnder(n.Input)
	case *logical.OuterJoin:
		if n.KeepLeft && n.KeepRight {
			return n
		}
	}
	return nil
}

func (f *facts) keyedBy(columns []int) bool {
	return slices.ContainsFunc(f.keys, func(key []int) bool { return f.covers(columns, key) })
}
