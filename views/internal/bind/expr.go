package bind

import (
	"cmp"
	"strconv"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v6"

	"viewd/internal/expr"
	"viewd/internal/row"
	"viewd/views/internal/catalog"
	"viewd/views/internal/parse"
)

// maxExprSize bounds an expression as a tree. BETWEEN, IN and CASE repeat their
// subject, so nesting them grows it exponentially.
const maxExprSize = 1 << 20

func (b *block) expr(node *pg.Node) (*expr.Expr, error) {
	e, err := b.dispatch(node)
	if err != nil {
		at := b.start
		if located, ok := parse.Unwrap(node).(interface{ GetLocation() int32 }); ok && located.GetLocation() >= 0 {
			at = located.GetLocation()
		}
		return nil, b.locate(at, err)
	}
	if len(b.slots) > maxSlots {
		return nil, b.mistakef(b.slots[maxSlots].at, "a SELECT can have at most %d aggregates, window functions and the like", maxSlots).
			Hintf("move parts of it into views")
	}
	if b.size(e) > maxExprSize {
		return nil, b.mistakef(parse.Location(node, b.start), "the expression has more than %d parts once written out", maxExprSize).
			Hintf("compute its inner parts in a subquery")
	}
	return e, nil
}

func (b *block) size(e *expr.Expr) int {
	operands := b.operands(e)
	if len(operands) > 0 && b.sizes[e] == 0 {
		for _, operand := range operands {
			b.sizes[e] += b.size(operand)
		}
	}
	return 1 + b.sizes[e]
}

func (b *block) exprs(nodes []*pg.Node) ([]*expr.Expr, error) {
	exprs := make([]*expr.Expr, len(nodes))
	for i, node := range nodes {
		var err error
		if exprs[i], err = b.expr(node); err != nil {
			return nil, err
		}
	}
	return exprs, nil
}

// apply binds nodes and builds an expression from them.
func (b *block) apply(nodes []*pg.Node, build func(f *formula, args []*expr.Expr) *expr.Expr) (*expr.Expr, error) {
	args, err := b.exprs(nodes)
	if err != nil {
		return nil, err
	}
	var f formula
	e := build(&f, args)
	return e, f.err
}

func (b *block) call(name string, nodes ...*pg.Node) (*expr.Expr, error) {
	return b.apply(nodes, func(f *formula, args []*expr.Expr) *expr.Expr { return f.call(name, args...) })
}

func (b *block) dispatch(node *pg.Node) (*expr.Expr, error) {
	switch n := node.Node.(type) {
	case *pg.Node_ColumnRef:
		return b.columnRef(n.ColumnRef)
	case *pg.Node_AConst:
		return b.constant(n.AConst)
	case *pg.Node_TypeCast:
		return b.cast(n.TypeCast)
	case *pg.Node_AExpr:
		return b.operator(n.AExpr)
	case *pg.Node_BoolExpr:
		return b.connective(n.BoolExpr)
	case *pg.Node_NullTest:
		return b.nullTest(n.NullTest)
	case *pg.Node_BooleanTest:
		return b.booleanTest(n.BooleanTest)
	case *pg.Node_CaseExpr:
		return b.caseExpr(n.CaseExpr)
	case *pg.Node_CoalesceExpr:
		return b.coalesce(n.CoalesceExpr)
	case *pg.Node_MinMaxExpr:
		return b.call(minMaxName(n.MinMaxExpr), n.MinMaxExpr.Args...)
	case *pg.Node_FuncCall:
		return b.function(n.FuncCall)
	case *pg.Node_SubLink:
		return b.subLink(n.SubLink)
	case *pg.Node_AArrayExpr:
		return b.array(n.AArrayExpr, row.Type{})
	case *pg.Node_AIndirection:
		return b.indirection(n.AIndirection)
	case *pg.Node_CollateClause:
		return b.collated(n.CollateClause)
	case *pg.Node_GroupingFunc:
		return b.groupingFunction(n.GroupingFunc)
	case *pg.Node_SqlvalueFunction:
		return b.valueFunction(n.SqlvalueFunction)
	}
	at := parse.Location(node, b.start)
	return nil, b.unsupported(at, b.describe(node, at))
}

func (b *block) describe(node *pg.Node, at int32) string {
	switch node.Node.(type) {
	case *pg.Node_RowExpr:
		return "a row constructor outside a comparison"
	case *pg.Node_ParamRef:
		return "a parameter"
	case *pg.Node_NamedArgExpr:
		return "a named argument"
	case *pg.Node_JsonIsPredicate:
		return "IS JSON"
	}
	if word := b.Words(at, 1); word != "" {
		return word
	}
	return "this kind of expression"
}

func (b *block) constant(c *pg.A_Const) (*expr.Expr, error) {
	switch value := c.Val.(type) {
	case nil:
		return expr.Null(), nil
	case *pg.A_Const_Ival:
		return expr.Number(strconv.Itoa(int(value.Ival.Ival)))
	case *pg.A_Const_Fval:
		return expr.Number(value.Fval.Fval)
	case *pg.A_Const_Boolval:
		return expr.Bool(value.Boolval.Boolval), nil
	case *pg.A_Const_Sval:
		return expr.Literal(value.Sval.Sval), nil
	}
	return nil, b.unsupported(c.Location, "a bit string")
}

func (b *block) cast(c *pg.TypeCast) (*expr.Expr, error) {
	if fields, ok := catalog.FieldsOf(c.TypeName); ok {
		return b.fieldedInterval(c, fields)
	}
	to, err := b.binder.catalog.CastType(b.Script, c)
	if err != nil {
		return nil, err
	}
	var arg *expr.Expr
	if array := c.Arg.GetAArrayExpr(); array != nil {
		arg, err = b.array(array, to)
	} else {
		arg, err = b.expr(c.Arg)
	}
	if err != nil {
		return nil, err
	}
	e, err := expr.Cast(arg, to, expr.Explicit)
	if err != nil && arg.Type.Kind == row.Unknown {
		return nil, b.locate(parse.Location(c.Arg, b.start), err)
	} else if err != nil {
		return nil, b.locate(max(c.Location, b.start), err)
	}
	return e, nil
}

func (b *block) connective(e *pg.BoolExpr) (*expr.Expr, error) {
	word := strings.TrimSuffix(e.Boolop.String(), "_EXPR")
	args := make([]*expr.Expr, len(e.Args))
	for i, node := range e.Args {
		var err error
		if args[i], err = b.condition(node, word, b.clause); err != nil {
			return nil, err
		}
	}
	switch e.Boolop {
	case pg.BoolExprType_AND_EXPR:
		return expr.And(args...)
	case pg.BoolExprType_OR_EXPR:
		return expr.Or(args...)
	default:
		return expr.Not(args[0])
	}
}

// nullTest holds for a row if it holds for every field.
func (b *block) nullTest(test *pg.NullTest) (*expr.Expr, error) {
	fields, err := b.fields(test.Arg)
	if err != nil {
		return nil, err
	}
	var f formula
	for i, field := range fields {
		if fields[i] = expr.IsNull(typed(field)); test.Nulltesttype != pg.NullTestType_IS_NULL {
			fields[i] = f.not(fields[i])
		}
	}
	return f.and(fields...), f.err
}

func (b *block) coalesce(c *pg.CoalesceExpr) (*expr.Expr, error) {
	args, err := b.exprs(c.Args)
	if err = cmp.Or(err, b.forbid(slot.isSet, "set-returning functions are not allowed in COALESCE", args...)); err != nil {
		return nil, err
	}
	return expr.Coalesce(args...)
}

func (b *block) booleanTest(test *pg.BooleanTest) (*expr.Expr, error) {
	words := strings.ReplaceAll(test.Booltesttype.String(), "_", " ")
	e, err := b.condition(test.Arg, words, b.clause)
	if err != nil {
		return nil, err
	}
	var f formula
	switch test.Booltesttype {
	case pg.BoolTestType_IS_TRUE, pg.BoolTestType_IS_NOT_TRUE:
		e = f.isTrue(e)
	case pg.BoolTestType_IS_FALSE, pg.BoolTestType_IS_NOT_FALSE:
		e = f.isTrue(f.not(e))
	default:
		e = expr.IsNull(e)
	}
	if strings.HasPrefix(words, "IS NOT") {
		e = f.not(e)
	}
	return e, f.err
}

func (b *block) caseExpr(c *pg.CaseExpr) (*expr.Expr, error) {
	var subject *expr.Expr
	var err error
	if c.Arg != nil {
		if subject, err = b.expr(c.Arg); err != nil {
			return nil, err
		}
	}
	var args []*expr.Expr
	for _, node := range c.Args {
		when := node.GetCaseWhen()
		condition, err := b.caseCondition(subject, when)
		if err != nil {
			return nil, b.locate(when.Location, err)
		}
		result, err := b.expr(when.Result)
		if err != nil {
			return nil, err
		}
		args = append(args, condition, result)
	}
	otherwise := expr.Null()
	if c.Defresult != nil {
		if otherwise, err = b.expr(c.Defresult); err != nil {
			return nil, err
		}
	}
	args = append(args, otherwise)
	if err := b.forbid(slot.isSet, "set-returning functions are not allowed in CASE", args...); err != nil {
		return nil, err
	}
	return expr.Case(args...)
}

func (b *block) caseCondition(subject *expr.Expr, when *pg.CaseWhen) (*expr.Expr, error) {
	if subject == nil {
		return b.condition(when.Expr, "CASE/WHEN", b.clause)
	}
	value, err := b.expr(when.Expr)
	if err != nil {
		return nil, err
	}
	return expr.Call("=", typed(subject), value)
}
