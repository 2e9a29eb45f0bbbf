package logical

import (
	"sort"

	"viewd/internal/expr"
	"viewd/internal/plan"
)

// Product is a tree of inner joins and filters, flattened: the cross product of
// its factors, filtered by its conditions.
type Product struct {
	Factors    []plan.Node
	Starts     []int // each factor's first column, then the product's width
	Conditions []*expr.Expr
}

// Flatten takes apart the joins and filters at the top of a bound plan. The
// conditions come in the order in which a row would meet them.
func Flatten(n plan.Node) *Product {
	p := &Product{Starts: []int{0}}
	p.add(n)
	return p
}

func (p *Product) add(n plan.Node) {
	start := p.Width()
	switch n := n.(type) {
	case *plan.Join:
		p.add(n.Left)
		p.add(n.Right)
	case *plan.Filter:
		p.add(n.Input)
		for _, c := range n.Conditions {
			p.Conditions = append(p.Conditions, Shift(c, start))
		}
	default:
		p.Factors = append(p.Factors, n)
		p.Starts = append(p.Starts, start+len(n.Types()))
	}
}

// Width counts the product's columns.
func (p *Product) Width() int { return p.Starts[len(p.Starts)-1] }

// FactorOf is the index of the factor that gives a column.
func (p *Product) FactorOf(column int) int { return sort.SearchInts(p.Starts, column+1) - 1 }

// Shift moves every column that e reads by the same amount.
func Shift(e *expr.Expr, by int) *expr.Expr {
	if by == 0 {
		return e
	}
	return Renumber(e, func(column int) int { return column + by })
}

// Renumber moves every column that e reads.
func Renumber(e *expr.Expr, to func(column int) int) *expr.Expr {
	return e.Substitute(func(c *expr.Expr) *expr.Expr { return expr.Column(to(c.Index), c.Type) })
}

// Constant reports whether e reads no column.
func Constant(e *expr.Expr) bool {
	constant := true
	e.EachColumn(func(int) { constant = false })
	return constant
}

// Equality reads a condition as = or IS NOT DISTINCT FROM, if it is one.
func Equality(condition *expr.Expr) (plan.JoinKey, bool) {
	if condition.Op != expr.OpCall || condition.Name != "=" && condition.Name != expr.NotDistinctName {
		return plan.JoinKey{}, false
	}
	return plan.JoinKey{Left: condition.Args[0], Right: condition.Args[1], NullsMatch: condition.Name != "="}, true
}
