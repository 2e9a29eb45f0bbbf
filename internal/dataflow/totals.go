package dataflow

import (
	"slices"

	"viewd/arrange"
	"viewd/internal/expr"
	"viewd/internal/plan"
	"viewd/internal/row"
	"viewd/reduce"
)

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
