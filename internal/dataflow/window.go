package dataflow

import (
	"slices"

	"viewd/internal/expr"
	"viewd/internal/plan"
	"viewd/reduce"
)

func (b *builder) window(node *plan.Window) collection {
	inputs := expr.Columns(node.Input.Types())
	fields := slices.Clone(inputs)
	calls := storedCalls(node.Calls, &fields)
	o := &ordering{keys: partitionKeys(node.PartitionBy), terms: node.OrderBy, ties: inputs, extra: fields[len(inputs):]}
	rows := b.arrange(b.order(b.stream(b.project(b.lower(node.Input), o.computed())), o), len(o.keys))

	descending := len(node.OrderBy) > 0 && node.OrderBy[0].Descending
	newWindows := func() *reduce.Windows { return reduce.NewWindows(calls, len(inputs), descending) }
	id := identify("window").numbers(len(inputs)).windowCalls(calls)
	reach, bounded := reduce.ReachOf(calls)
	if bounded && rows.scope == b.root {
		return collectionOf(b.checked(b.slide(id, rows, reach, newWindows), 0, false), node.Types())
	}
	b.grows("a change computes its whole partition again")
	results := b.reduce(id, rows, func() reduce.Logic { return newWindows().Logic })
	return collectionOf(b.checked(results.stream, len(o.keys), false), node.Types())
}

// storedCalls rewrites calls to read their arguments from fields, adding those that are missing.
func storedCalls(calls []plan.WindowCall, fields *[]*expr.Expr) []plan.WindowCall {
	stored := slices.Clone(calls)
	for i := range stored {
		call := &stored[i]
		call.Args = slices.Clone(call.Args)
		arguments := []**expr.Expr{&call.Aggregate.Arg, &call.Aggregate.Filter, &call.Frame.Key, &call.Frame.Start.Edge, &call.Frame.End.Edge}
		for j := range call.Args {
			arguments = append(arguments, &call.Args[j])
		}
		for _, argument := range arguments {
			*argument = store(fields, *argument)
		}
	}
	return stored
}

// store returns a column that reads e from a list, adding it if need be. Constants, and
// nil, stay as they are.
func store(list *[]*expr.Expr, e *expr.Expr) *expr.Expr {
	if e == nil || e.Op == expr.OpConst {
		return e
	}
	return expr.Column(intern(list, e), e.Type)
}
