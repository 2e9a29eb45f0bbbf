package bind

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v6"

	"viewd/internal/expr"
	"viewd/internal/plan"
	"viewd/internal/row"
	"viewd/views/internal/catalog"
	"viewd/views/internal/parse"
)

var (
	aggregateNames  = []string{string(plan.Count), string(plan.Sum), string(plan.Avg), string(plan.Min), string(plan.Max)}
	laterAggregates = []string{
		"any_value", "array_agg", "bit_and", "bit_or", "bit_xor", "bool_and", "bool_or", "corr", "covar_pop", "covar_samp",
		"every", "json_agg", "json_object_agg", "jsonb_agg", "jsonb_object_agg", "mode", "percentile_cont",
		"percentile_disc", "stddev", "stddev_pop", "stddev_samp", "string_agg", "var_pop", "var_samp", "variance",
	}
	clockFunctions = []string{"now", "clock_timestamp", "statement_timestamp", "transaction_timestamp"}
)

func (b *block) function(call *pg.FuncCall) (*expr.Expr, error) {
	name, at := parse.BuiltinName(call.Funcname), call.Location
	switch {
	case slices.Contains(laterAggregates, name):
		return nil, b.unsupported(at, "the aggregate "+name)
	case slices.Contains(clockFunctions, name):
		return nil, b.unsupported(at, name+"()")
	}
	if err := b.Only(call, at, "funcname", "args", "funcformat", "agg_star", "agg_distinct", "agg_filter"); err != nil {
		return nil, err
	}
	if slices.Contains(aggregateNames, name) {
		return b.aggregate(plan.AggregateFunc(name), call)
	}
	args, err := b.exprs(call.Args)
	if err != nil {
		return nil, err
	}
	e, err := expr.Call(name, args...)
	if kind, isType := catalog.KindNamed(name); errors.Is(err, expr.ErrUnknownFunction) && isType && len(args) == 1 {
		e, err = expr.Cast(args[0], row.Type{Kind: kind}, expr.Explicit)
	}
	switch {
	case errors.Is(err, expr.ErrUnknownFunction):
		return nil, b.mistakef(at, "%v", err).Hintf("not all of PostgreSQL's functions are supported yet; docs/types.md lists those that are").
			Suggest(name, slices.Concat(aggregateNames, expr.Functions()))
	case err == nil && aggregateSyntax(call) != "":
		return nil, b.mistakef(at, "%s specified, but %s is not an aggregate function", aggregateSyntax(call), name)
	}
	return e, b.locate(at, err)
}

// aggregateSyntax is what a call has that only an aggregate's may, if anything.
func aggregateSyntax(call *pg.FuncCall) string {
	switch {
	case call.AggStar:
		return lastName(call.Funcname) + "(*)"
	case call.AggDistinct:
		return "DISTINCT"
	case call.AggFilter != nil:
		return "FILTER"
	}
	return ""
}

func (b *block) aggregate(name plan.AggregateFunc, written *pg.FuncCall) (*expr.Expr, error) {
	at := written.Location
	if b.aggregatesBarred != "" {
		return nil, b.mistakef(at, "aggregate functions are not allowed in %s", b.aggregatesBarred)
	}
	args, err := b.exprs(written.Args)
	if err != nil {
		return nil, err
	}
	for _, arg := range args {
		if inner, found := b.findAggregate(arg); found {
			return nil, b.mistakef(inner, "aggregate function calls cannot be nested")
		}
	}
	if written.AggStar && name == plan.Count {
		args = []*expr.Expr{expr.Bool(true)}
	}
	call, err := resolveAggregate(name, args)
	if err != nil {
		return nil, b.locate(at, err)
	}
	call.Distinct = written.AggDistinct
	if written.AggFilter != nil {
		filter, err := b.condition(written.AggFilter, "FILTER", "FILTER")
		if err != nil {
			return nil, err
		}
		if call.Arg, err = expr.Case(filter, call.Arg, expr.Const(nil, call.Arg.Type)); err != nil {
			return nil, b.locate(at, err)
		}
	}
	return b.addSlot(slot{at: at, aggregate: &call}, call.Type), nil
}

func resolveAggregate(name plan.AggregateFunc, args []*expr.Expr) (plan.AggregateCall, error) {
	switch {
	case len(args) == 0 && name == plan.Count:
		return plan.AggregateCall{}, errors.New("count(*) must be used to call a parameterless aggregate function")
	case len(args) != 1:
	case args[0].Type.Kind == row.Unknown && (name == plan.Sum || name == plan.Avg):
		return plan.AggregateCall{}, fmt.Errorf("function %s(unknown) is not unique", name)
	default:
		arg := typed(args[0])
		if result := aggregateResult(name, arg.Type.Kind); result != row.Unknown {
			return plan.AggregateCall{Func: name, Arg: arg, Type: row.Type{Kind: result}}, nil
		}
	}
	kinds := make([]string, len(args))
	for i, arg := range args {
		kinds[i] = arg.Type.Kind.String()
	}
	return plan.AggregateCall{}, fmt.Errorf("function %s(%s) does not exist", name, strings.Join(kinds, ", "))
}

var (
	sumResults = map[row.Kind]row.Kind{
		row.Int2: row.Int8, row.Int4: row.Int8, row.Int8: row.Numeric, row.Numeric: row.Numeric,
		row.Float4: row.Float4, row.Float8: row.Float8,
	}
	avgResults = map[row.Kind]row.Kind{
		row.Int2: row.Numeric, row.Int4: row.Numeric, row.Int8: row.Numeric, row.Numeric: row.Numeric,
		row.Float4: row.Float8, row.Float8: row.Float8,
	}
)

// aggregateResult is row.Unknown where PostgreSQL has no such aggregate.
func aggregateResult(name plan.AggregateFunc, arg row.Kind) row.Kind {
	switch {
	case name == plan.Count:
		return row.Int8
	case name == plan.Sum:
		return sumResults[arg]
	case name == plan.Avg:
		return avgResults[arg]
	case arg == row.Boolean || arg == row.JSONB:
		return row.Unknown
	}
	return arg
}

func count(arg *expr.Expr) plan.AggregateCall {
	return plan.AggregateCall{Func: plan.Count, Arg: arg, Type: bigintType}
}
