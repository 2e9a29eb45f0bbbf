package optimize

import (
	"viewd/internal/expr"
	"viewd/internal/plan"
	"viewd/internal/row"
	"viewd/views/internal/logical"
)

// While it moves down a plan, a During is the conditions From <= now and Until > now.

// clockName is the name of the outer value that stands for now().
const clockName = "$clock"

func clockConditions(n *plan.During) []*expr.Expr {
	now := expr.Outer(clockName, 0, row.Type{Kind: row.Timestamptz})
	var conditions []*expr.Expr
	if n.From != nil {
		conditions = append(conditions, logical.Predicate("<=", n.From, now))
	}
	if n.Until != nil {
		conditions = append(conditions, logical.Predicate(">", n.Until, now))
	}
	return conditions
}

func onClock(condition *expr.Expr) bool {
	return len(condition.Args) == 2 && condition.Args[1].Op == expr.OpOuter && condition.Args[1].Name == clockName
}

func onOuterRow(condition *expr.Expr) bool {
	return !onClock(condition) && logical.Correlated(condition)
}

// canFail knows that only bounds which cannot fail become conditions.
func canFail(condition *expr.Expr) bool { return !onClock(condition) && condition.CanFail() }

// where applies conditions that have stopped moving. Those on the clock come last, since a During stores its rows.
func where(node plan.Node, conditions []*expr.Expr) plan.Node {
	var plain, from, until []*expr.Expr
	for _, condition := range conditions {
		switch {
		case !onClock(condition):
			plain = append(plain, condition)
		case condition.Name == "<=":
			from = append(from, condition.Args[0])
		default:
			until = append(until, condition.Args[0])
		}
	}
	node = logical.Where(node, plain...)
	for i := range max(len(from), len(until)) {
		during := &plan.During{Input: node}
		if i < len(from) {
			during.From = from[i]
		}
		if i < len(until) {
			during.Until = until[i]
		}
		node = during
	}
	return node
}
