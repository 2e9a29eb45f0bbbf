package logical

import (
	"math"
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
func Flatten(n plan.Node) *Product { return FlattenUpTo(n, nil) }

// FlattenUpTo is Flatten, but below the top it leaves the shared nodes whole.
func FlattenUpTo(n plan.Node, shared map[plan.Node]bool) *Product {
	p := &Product{Starts: []int{0}}
	p.add(n, shared)
	return p
}

func (p *Product) add(n plan.Node, shared map[plan.Node]bool) {
	start := p.Width()
	descend := func(input plan.Node) {
		if shared[input] {
			p.addFactor(input)
		} else {
			p.add(input, shared)
		}
	}
	switch n := n.(type) {
	case *plan.Join:
		descend(n.Left)
		descend(n.Right)
	case *plan.Filter:
		descend(n.Input)
		for _, c := range n.Conditions {
			p.Conditions = append(p.Conditions, Shift(c, start))
		}
	default:
		p.addFactor(n)
	}
}

func (p *Product) addFactor(n plan.Node) {
	p.Factors, p.Starts = append(p.Factors, n), append(p.Starts, p.Width()+len(n.Types()))
}

// Cross is the cross product of one or more nodes.
func Cross(factors ...plan.Node) plan.Node {
	product := factors[0]
	for _, factor := range factors[1:] {
		product = &plan.Join{Left: product, Right: factor}
	}
	return product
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

// LeftKeys lists the left side of each key.
func LeftKeys(keys []plan.JoinKey) []*expr.Expr {
	return Each(keys, func(key plan.JoinKey) *expr.Expr { return key.Left })
}

// RightKeys lists the right side of each key.
func RightKeys(keys []plan.JoinKey) []*expr.Expr {
	return Each(keys, func(key plan.JoinKey) *expr.Expr { return key.Right })
}

// Keys lists the conditions that equate something of the left side with something of the right.
func (n *OuterJoin) Keys() []plan.JoinKey {
	var keys []plan.JoinKey
	boundary := len(n.Left.Types())
	for _, condition := range n.On {
		key, ok := Equality(condition)
		if ok && !Within(key.Left, 0, boundary) {
			key.Left, key.Right = key.Right, key.Left
		}
		if ok && Within(key.Left, 0, boundary) && Within(key.Right, boundary, math.MaxInt) {
			key.Right = Shift(key.Right, -boundary)
			keys = append(keys, key)
		}
	}
	return keys
}
