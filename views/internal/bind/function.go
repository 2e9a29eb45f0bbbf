package bind

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v6"

	"viewd/internal/expr"
	"viewd/internal/row"
	"viewd/views/internal/catalog"
	"viewd/views/internal/parse"
)

var (
	volatileFunctions = []string{
		"clock_timestamp", "currval", "gen_random_uuid", "lastval", "nextval", "pg_sleep", "random", "setseed", "setval",
		"timeofday", "txid_current", "uuid_generate_v1", "uuid_generate_v4",
	}
	// jsonbTwins maps functions of json, which viewd lacks, to what can be used instead.
	jsonbTwins = map[string]string{"row_to_json": "to_jsonb", "to_json": "to_jsonb", "array_to_json": "to_jsonb"}
	// documentFunctions turn their arguments into jsonb, and so take whole rows.
	documentFunctions = []string{"to_jsonb", "jsonb_agg", "jsonb_object_agg", "jsonb_build_object", "jsonb_build_array"}
	intervalParts     = []string{"years", "months", "weeks", "days", "hours", "mins", "secs"}
)

func (b *block) function(call *pg.FuncCall) (*expr.Expr, error) {
	name, at := parse.BuiltinName(call.Funcname), call.Location
	err := b.Only(call, at, "funcname", "args", "funcformat", "agg_star", "agg_distinct", "agg_filter", "agg_order", "agg_within_group", "over")
	switch {
	case err != nil:
		return nil, err
	case slices.Contains(volatileFunctions, name):
		return nil, b.mistakef(at, "%s() is volatile, so a view cannot use it", name).
			Hintf("a view's rows must follow from its tables; have the producer put the value in the message")
	case jsonbTwins[name] != "" || strings.HasPrefix(name, "json_"):
		return nil, b.unsupported(at, "the function "+name).Hintf("use %s", cmp.Or(jsonbTwins[name], "jsonb_"+strings.TrimPrefix(name, "json_")))
	case slices.Contains(absentAggregates, name) || call.AggWithinGroup && windowFunctions[name] != nil:
		return nil, b.unsupported(at, "the aggregate "+name)
	case aggregates[name] != nil:
		return b.aggregate(name, call)
	case windowFunctions[name] != nil:
		return b.windowFunction(name, call)
	}
	e, err := b.plainFunction(name, call)
	switch {
	case errors.Is(err, expr.ErrUnknownFunction) && expr.PostgresHasFunction(name):
		return nil, b.unsupported(at, "the function "+name).Hintf("docs/types.md lists the functions")
	case errors.Is(err, expr.ErrUnknownFunction):
		return nil, b.mistakef(at, "%v", err).
			Suggest(name, slices.Concat(slices.Sorted(maps.Keys(aggregates)), slices.Sorted(maps.Keys(windowFunctions)), expr.Functions()))
	case err == nil && call.Over != nil:
		return nil, b.mistakef(at, "OVER specified, but %s is not a window function nor an aggregate function", name)
	case err == nil:
		err = b.checkNotAggregate(name, call)
	}
	return e, b.locate(at, err)
}

func (b *block) plainFunction(name string, call *pg.FuncCall) (*expr.Expr, error) {
	args, err := b.arguments(name, call)
	switch {
	case err != nil:
		return nil, err
	case slices.Contains(clockFunctions, name) && len(args) == 0:
		return b.clock(call.Location, row.Timestamptz)
	case name == "age" && len(args) == 1:
		return nil, b.clockMistake(call.Location)
	case expr.IsSetFunction(name):
		return b.setFunction(name, args, call.Location)
	}
	e, err := expr.Call(name, args...)
	if kind, isType := catalog.KindNamed(name); err != nil && isType && len(args) == 1 {
		return expr.Cast(args[0], row.Type{Kind: kind}, expr.Explicit)
	}
	return e, err
}

func (b *block) arguments(name string, call *pg.FuncCall) ([]*expr.Expr, error) {
	switch {
	case name == "make_interval" && len(call.Args) <= len(intervalParts):
		return b.intervalArguments(call.Args)
	case name == "count" && len(call.Args) == 1 && call.Args[0].GetRowExpr() != nil:
		arg, err := b.countedRow(call.Args[0])
		return []*expr.Expr{arg}, err
	case name == "count" && len(call.Args) == 1 && !call.AggDistinct:
		arg, err := b.counted(call.Args[0])
		return []*expr.Expr{arg}, err
	case !slices.Contains(documentFunctions, name):
		return b.exprs(call.Args)
	}
	args := make([]*expr.Expr, len(call.Args))
	for i, node := range call.Args {
		bind := b.document
		if strings.Contains(name, "object") && i%2 == 0 {
			bind = b.expr
		}
		var err error
		if args[i], err = bind(node); err != nil {
			return nil, err
		}
	}
	return args, nil
}

// intervalArguments puts make_interval's arguments in order. It is the one function whose arguments may be named.
func (b *block) intervalArguments(nodes []*pg.Node) ([]*expr.Expr, error) {
	absent, byName := integer(0, integerType), false
	args := slices.Repeat([]*expr.Expr{absent}, len(intervalParts))
	for i, node := range nodes {
		if arg := node.GetNamedArgExpr(); arg != nil {
			if i, node, byName = slices.Index(intervalParts, arg.Name), arg.Arg, true; i < 0 {
				return nil, b.mistakef(arg.Location, "make_interval has no argument %q", arg.Name).Choices(arg.Name, intervalParts)
			} else if args[i] != absent {
				return nil, b.mistakef(arg.Location, "argument name %q used more than once", arg.Name)
			}
		} else if byName {
			return nil, errors.New("positional argument cannot follow named argument")
		}
		var err error
		if args[i], err = b.expr(node); err != nil {
			return nil, err
		}
	}
	return args, nil
}

// checkNotAggregate refuses what only an aggregate's call may have.
func (b *block) checkNotAggregate(name string, call *pg.FuncCall) error {
	var syntax string
	switch {
	case call.AggStar:
		syntax = name + "(*)"
	case call.AggDistinct:
		syntax = "DISTINCT"
	case call.AggWithinGroup:
		syntax = "WITHIN GROUP"
	case len(call.AggOrder) > 0:
		syntax = "ORDER BY"
	case call.AggFilter != nil:
		syntax = "FILTER"
	default:
		return nil
	}
	return b.mistakef(call.Location, "%s specified, but %s is not an aggregate function", syntax, name)
}

// noSuchFunction is PostgreSQL's error for a call whose arguments fit no form.
func noSuchFunction(name string, args []*expr.Expr) error {
	kinds := make([]string, len(args))
	for i, arg := range args {
		kinds[i] = arg.Type.Kind.String()
	}
	return fmt.Errorf("function %s(%s) does not exist", name, strings.Join(kinds, ", "))
}
