package dataflow

import (
	"slices"

	"viewd/arrange"
	"viewd/internal/expr"
	"viewd/internal/plan"
	"viewd/internal/row"
	"viewd/reduce"
)

// groupKey returns bytes that are equal exactly where e's values are, and whether
// they are still e's value. A numeric of fixed scale has one spelling as it is.
func groupKey(e *expr.Expr) (key *expr.Expr, exact bool) {
	if e.Type.Kind.Canonical() || e.Type.Kind == row.Numeric && e.Type.Modified {
		return e, true
	}
	return expr.Canonical(e), false
}

// spelling picks one of the ways in which a group's rows spell a value.
func spelling(e *expr.Expr) plan.AggregateCall {
	return plan.AggregateCall{Func: plan.Min, Arg: e, Type: e.Type}
}

func (b *builder) aggregate(node *plan.Aggregate) collection {
	keys, calls := make([]*expr.Expr, len(node.GroupBy)), slices.Clone(node.Calls)
	var outputs []*expr.Expr
	for i, e := range node.GroupBy {
		field, exact := i, false
		if keys[i], exact = groupKey(e); !exact {
			field, calls = len(keys)+len(calls), append(calls, spelling(e))
		}
		outputs = append(outputs, expr.Column(field, e.Type))
	}
	for i, call := range node.Calls {
		outputs = append(outputs, expr.Column(len(keys)+i, call.Type))
	}
	return b.project(b.group(b.lower(node.Input), keys, calls, node.Scalar), outputs)
}

// grouping is an aggregation whose input has been reduced to its keys and arguments.
type grouping struct {
	input  collection
	keys   []*expr.Expr // the input's first columns
	scalar bool         // whether the one group exists even with no rows
}

// group returns the keys and then the calls. Counts, sums and averages share one
// reduction, and minima and maxima another; where there are both, they are joined.
func (b *builder) group(input collection, keys []*expr.Expr, calls []plan.AggregateCall, scalar bool) collection {
	computed := slices.Clone(keys)
	var totals, extremes []plan.AggregateCall
	for _, call := range calls {
		if call.Arg.Op != expr.OpConst {
			call.Arg = expr.Column(intern(&computed, call.Arg), call.Arg.Type)
		}
		if isExtreme(call) {
			call.Distinct = false
			extremes = append(extremes, call)
		} else {
			totals = append(totals, call)
		}
	}
	g := grouping{b.project(input, computed), expr.Columns(expr.Types(keys)), scalar}
	several := len(totals) > 0 && len(extremes) > 0 || slices.ContainsFunc(totals, func(call plan.AggregateCall) bool { return call.Distinct })
	if several && (len(g.input.filters) > 0 || !plain(g.input.columns)) {
		g.input = b.flatten(g.input) // once for all the parts, so that a failing row is one error
	}

	var sums *arrangement
	var result *stream
	switch {
	case len(calls) == 0 && input.source.scope != b.root && !scalar:
		// Unlike a count, this does not change at every iteration that finds a row again.
		result = b.reduce(identify("distinct"), b.arrange(b.stream(g.input), len(keys)), func() reduce.Logic { return reduce.Distinct }).stream
	case len(extremes) == 0:
		sums, totals = b.totals(g, totals)
		result = b.results(sums.stream, len(keys), totals)
	case len(totals) == 0:
		result = b.extremes(g, extremes).stream
	default:
		sums, totals = b.totals(g, totals)
		result = b.results(b.join(sums, b.extremes(g, extremes), make([]bool, len(keys))), len(keys), totals)
	}

	c := collection{source: result, width: len(keys) + len(calls), columns: slices.Clone(g.keys)}
	nextTotal, nextExtreme := len(keys), len(keys)+len(totals)
	for _, call := range calls {
		next := &nextTotal
		if isExtreme(call) {
			next = &nextExtreme
		}
		c.columns = append(c.columns, expr.Column(*next, call.Type))
		*next++
	}
	return c
}

func isExtreme(call plan.AggregateCall) bool { return call.Func == plan.Min || call.Func == plan.Max }

// intern returns the position of e in a list, adding it if it is not there.
func intern(list *[]*expr.Expr, e *expr.Expr) int {
	if i := slices.IndexFunc(*list, e.Equal); i >= 0 {
		return i
	}
	*list = append(*list, e)
	return len(*list) - 1
}

func nulls(like []*expr.Expr) []*expr.Expr {
	values := make([]*expr.Expr, len(like))
	for i, e := range like {
		values[i] = expr.Const(nil, e.Type)
	}
	return values
}

// keepAlive is the row that makes a scalar aggregate's group exist. Being all NULL,
// it changes no result.
func (b *builder) keepAlive(g grouping, args []*expr.Expr) []*stream {
	if !g.scalar {
		return nil
	}
	return []*stream{b.stream(b.constant(nulls(args)))}
}

// totals returns a running total for each group, and the calls as they read it.
// A DISTINCT argument's values enter as rows of their own, NULL in all other columns.
func (b *builder) totals(g grouping, calls []plan.AggregateCall) (*arrangement, []plan.AggregateCall) {
	var ordinary, distinct []*expr.Expr
	for _, call := range calls {
		if !call.Distinct {
			intern(&ordinary, call.Arg)
		}
	}
	calls = slices.Clone(calls)
	for i, call := range calls {
		field := slices.IndexFunc(ordinary, call.Arg.Equal)
		if call.Distinct {
			field = len(ordinary) + intern(&distinct, call.Arg)
		}
		calls[i].Arg = expr.Column(field, call.Arg.Type)
	}
	args := slices.Concat(ordinary, distinct)

	parts := b.keepAlive(g, args)
	if len(ordinary) > 0 || len(distinct) == 0 {
		parts = append(parts, b.stream(b.project(g.input, slices.Concat(g.keys, ordinary, nulls(distinct)))))
	}
	for i, arg := range distinct {
		field := len(ordinary) + i
		summed := slices.ContainsFunc(calls, func(call plan.AggregateCall) bool { return call.Arg.Index == field && call.Func != plan.Count })
		values := b.distinctValues(g, arg, summed)
		padded := nulls(args)
		padded[field] = expr.Column(len(values.columns)-1, arg.Type)
		parts = append(parts, b.stream(b.project(values, slices.Concat(g.keys, padded))))
	}
	return b.sum(b.union(parts...), len(g.keys), calls), calls
}

// distinctValues has a row for each of an argument's values in each group, with the
// value last. A sum needs it as it was spelled, for its scale.
func (b *builder) distinctValues(g grouping, arg *expr.Expr, spelled bool) collection {
	key, exact := groupKey(arg)
	var calls []plan.AggregateCall
	if spelled && !exact {
		calls = append(calls, spelling(arg))
	}
	return b.group(g.input, append(slices.Clone(g.keys), key), calls, false)
}

// maxCombined bounds the groups that a worker combines before it sends them on.
const maxCombined = 1 << 15

func (b *builder) sum(input *stream, keyFields int, calls []plan.AggregateCall) *arrangement {
	id := identify("totals").numbers(keyFields).calls(calls)
	if input.scope != b.root {
		return b.reduce(id, b.arrange(input, keyFields), func() reduce.Logic { return reduce.NewTotals(calls).SumValues })
	}
	return b.shared(id.from(input.id), func(out *stream) {
		out.depend(input)
		op := b.newFolder(out, keyFields, func() reduce.Logic { return reduce.NewTotals(calls).SumTotals })
		combiners, held := perWorker(b, func() *reduce.Totals { return reduce.NewTotals(calls) }), make([]int, b.config.Pool.Count)
		drain := func(worker int, to sender) {
			combiners[worker].Drain(func(key arrange.Key, total []byte) { to.sendHashed(key, total, 1) })
			held[worker] = 0
		}
		input.connect(func(worker int, c *chunk) {
			groups := 0
			for i, diff := range c.diffs {
				key, value := row.Cut(c.row(i), keyFields)
				groups = combiners[worker].Add(arrange.Key{Hash: b.config.Hash(key), Bytes: key}, value, diff)
			}
			if held[worker] = groups; groups >= maxCombined {
				drain(worker, op.inbox.sender(worker, c.at))
			}
		})
		op.prepare = func(now *moment) {
			if most := slices.Max(held); most > 0 {
				b.config.Pool.Each(most, func(worker int) { drain(worker, op.inbox.sender(worker, now.at)) })
			}
		}
	}).arranged
}

// results replaces the total in each row, which follows the key, by the calls' results.
func (b *builder) results(input *stream, keyFields int, calls []plan.AggregateCall) *stream {
	totalFields, canFail := 1, false
	for _, call := range calls {
		totalFields, canFail = max(totalFields, call.Arg.Index+2), canFail || call.Func != plan.Count
	}
	return b.transform(identify("results").numbers(keyFields).calls(calls), input, canFail, func() rowFunc {
		totals := reduce.NewTotals(calls)
		return func(dst, input []byte) ([]byte, bool, error) {
			key, rest := row.Cut(input, keyFields)
			total, rest := row.Cut(rest, totalFields)
			dst, err := totals.AppendResults(append(dst, key...), total)
			return append(dst, rest...), true, err
		}
	})
}

func (b *builder) extremes(g grouping, calls []plan.AggregateCall) *arrangement {
	var args []*expr.Expr
	for _, call := range calls {
		args = append(args, call.Arg)
	}
	input := b.union(append(b.keepAlive(g, args), b.stream(b.project(g.input, slices.Concat(g.keys, args))))...)
	id, keyFields := identify("extremes").numbers(len(g.keys)).calls(calls), len(g.keys)
	newLogic := func() reduce.Logic { return reduce.Extremes(calls) }
	if input.scope != b.root {
		return b.reduce(id, b.arrange(input, keyFields), newLogic)
	}
	return b.shared(id.from(input.id), func(out *stream) {
		if out.depend(input); input.appendOnly {
			input.connect(b.newFolder(out, keyFields, newLogic).inbox.sink(keyFields))
		} else {
			input.connect(b.newTree(out, keyFields, newLogic).levels[0].descending.sink(keyFields))
		}
	}).arranged
}
