package bind

import (
	"viewd/internal/plan"
	"viewd/views/internal/logical"
)

// PostgreSQL gives a recursive term the rows of the last round, and the engine
// gives it all rows so far. The answers agree if the term is linear: what it
// makes of two collections together is what it makes of each, put together.

// degree is how a node depends on a recursion's rows.
type degree int

const (
	constant degree = iota
	linear
	nonlinear
)

type linearity struct {
	sieves  map[plan.Node]sieve
	asSets  bool // under UNION, where duplicates do not count
	varying map[*plan.Recursion]bool
	degrees map[plan.Node]degree
}

func (s *statement) isLinear(step plan.Node, recursion *plan.Recursion, asSets bool) bool {
	l := linearity{sieves: s.sieves, asSets: asSets, varying: map[*plan.Recursion]bool{recursion: true}}
	nodes := logical.Walk(step)
	// An inner recursion that reads these rows varies with them, and so do its variables.
	for known := 0; known < len(l.varying); {
		known, l.degrees = len(l.varying), map[plan.Node]degree{}
		for _, n := range nodes {
			l.degrees[n] = l.degree(n)
			if inner, ok := n.(*plan.Fixpoint); ok && l.degrees[n] != constant {
				l.varying[inner.Recursion] = true
			}
		}
	}
	return l.degrees[step] != nonlinear
}

func (l *linearity) degree(node plan.Node) degree {
	if s, ok := l.sieves[node]; ok {
		return l.deduplicated(l.product(s.left, s.right, s.intersect))
	}
	highest, lowest := constant, nonlinear
	for _, input := range node.Inputs() {
		highest, lowest = max(highest, l.degrees[input]), min(lowest, l.degrees[input])
	}
	switch n := node.(type) {
	case *plan.Variable:
		if l.varying[n.Recursion] {
			return linear
		}
	case *plan.Project, *plan.Filter, *plan.Expand, *plan.Fixpoint, *logical.Keyed:
		return highest
	case *plan.Join:
		return l.product(n.Left, n.Right, true)
	case *logical.OuterJoin:
		if !n.KeepRight {
			return l.product(n.Left, n.Right, false)
		} else if !n.KeepLeft {
			return l.product(n.Right, n.Left, false)
		}
	case *logical.Apply:
		return l.product(n.Input, n.Sub, n.Kind == logical.Lateral)
	case *plan.Union:
		// Under UNION ALL, PostgreSQL adds a constant part again in every round.
		if l.asSets || lowest == highest {
			return highest
		}
	case *plan.Aggregate:
		if len(n.Calls) == 0 && !n.Scalar {
			return l.deduplicated(highest)
		}
	}
	if highest == constant {
		return constant
	}
	return nonlinear
}

// product is the degree of an operator that is linear in its left input, and maybe in its right.
func (l *linearity) product(left, right plan.Node, linearInRight bool) degree {
	if !linearInRight && l.degrees[right] != constant {
		return nonlinear
	}
	return min(l.degrees[left]+l.degrees[right], nonlinear)
}

func (l *linearity) deduplicated(d degree) degree {
	if d == linear && !l.asSets {
		return nonlinear
	}
	return d
}
