package logical

import (
	"cmp"
	"slices"

	"viewd/internal/expr"
	"viewd/internal/plan"
	"viewd/internal/row"
)

// Phases adds a boolean to each row of a period's input: inside while the period holds the
// clock, its opposite before and after, and NULL if the bounds are. From must not be past Until.
func Phases(period plan.During, inside bool) *plan.Union {
	rows, boolean := Extend(period.Input), row.Type{Kind: row.Boolean}
	phase := func(from, until *expr.Expr, value bool) plan.Node {
		return Extend(&plan.During{Input: rows, From: from, Until: until}, expr.Bool(value))
	}
	union := &plan.Union{Columns: append(rows.Types(), boolean), Parts: []plan.Node{
		Extend(Where(rows, expr.IsNull(cmp.Or(period.From, period.Until))), expr.Const(nil, boolean)),
		phase(period.From, period.Until, inside),
	}}
	if period.From != nil {
		union.Parts = append(union.Parts, phase(nil, period.From, !inside))
	}
	if period.Until != nil {
		union.Parts = append(union.Parts, phase(period.Until, nil, !inside))
	}
	return union
}

// PhasedInput is the input of a union that Phases made, and nil for any other union of a bound
// plan: in none of those do a Filter and a During read one node.
func PhasedInput(union *plan.Union) plan.Node {
	var steps []plan.Node
	for _, part := range union.Parts {
		steps = append(steps, part.Inputs()...)
	}
	if len(steps) < 2 {
		return nil
	}
	filter, isFilter := steps[0].(*plan.Filter)
	if !isFilter || slices.ContainsFunc(steps[1:], func(step plan.Node) bool {
		during, ok := step.(*plan.During)
		return !ok || during.Input != filter.Input
	}) {
		return nil
	}
	return filter.Input.Inputs()[0]
}
