package bind

import (
	"slices"

	pg "github.com/pganalyze/pg_query_go/v6"

	"viewd/internal/expr"
	"viewd/views/internal/logical"
	"viewd/views/internal/parse"
)

func (b *block) operator(e *pg.A_Expr) (*expr.Expr, error) {
	name := parse.BuiltinName(e.Name)
	listed := append([]*pg.Node{e.Lexpr}, e.Rexpr.GetList().GetItems()...)
	switch e.Kind {
	case pg.A_Expr_Kind_AEXPR_OP, pg.A_Expr_Kind_AEXPR_LIKE, pg.A_Expr_Kind_AEXPR_ILIKE:
		if escape := e.Rexpr.GetFuncCall(); escape != nil && parse.BuiltinName(escape.Funcname) == "like_escape" {
			return nil, b.unsupported(b.After(e.Location, pg.Token_ESCAPE), "ESCAPE").Hintf("escape with a backslash")
		}
		if e.Lexpr == nil {
			return b.call(name, e.Rexpr)
		}
		return b.call(name, e.Lexpr, e.Rexpr)
	case pg.A_Expr_Kind_AEXPR_NULLIF:
		return b.call("nullif", e.Lexpr, e.Rexpr)
	case pg.A_Expr_Kind_AEXPR_DISTINCT, pg.A_Expr_Kind_AEXPR_NOT_DISTINCT:
		return b.apply([]*pg.Node{e.Lexpr, e.Rexpr}, func(f *formula, args []*expr.Expr) *expr.Expr {
			same := f.keep(expr.NotDistinct(args[0], args[1]))
			if e.Kind == pg.A_Expr_Kind_AEXPR_DISTINCT {
				return f.not(same)
			}
			return same
		})
	case pg.A_Expr_Kind_AEXPR_IN:
		return b.apply(listed, func(f *formula, args []*expr.Expr) *expr.Expr { return f.in(name, args[0], args[1:]) })
	case pg.A_Expr_Kind_AEXPR_BETWEEN, pg.A_Expr_Kind_AEXPR_NOT_BETWEEN,
		pg.A_Expr_Kind_AEXPR_BETWEEN_SYM, pg.A_Expr_Kind_AEXPR_NOT_BETWEEN_SYM:
		return b.apply(listed, func(f *formula, args []*expr.Expr) *expr.Expr { return f.between(e.Kind, args[0], args[1], args[2]) })
	case pg.A_Expr_Kind_AEXPR_SIMILAR:
		return nil, b.unsupported(e.Location, "SIMILAR TO")
	default:
		return nil, b.unsupported(e.Location, "ANY or ALL over an array").Hintf("use IN (a, b, ...)")
	}
}

func (f *formula) between(kind pg.A_Expr_Kind, subject, low, high *expr.Expr) *expr.Expr {
	inside := func(low, high *expr.Expr) *expr.Expr {
		return f.and(f.call(">=", subject, low), f.call("<=", subject, high))
	}
	outside := func(low, high *expr.Expr) *expr.Expr {
		return f.or(f.call("<", subject, low), f.call(">", subject, high))
	}
	switch kind {
	case pg.A_Expr_Kind_AEXPR_BETWEEN:
		return inside(low, high)
	case pg.A_Expr_Kind_AEXPR_NOT_BETWEEN:
		return outside(low, high)
	case pg.A_Expr_Kind_AEXPR_BETWEEN_SYM:
		return f.or(inside(low, high), inside(high, low))
	default:
		return f.and(outside(low, high), outside(high, low))
	}
}

// in compares a subject with a list, by = for IN and <> for NOT IN. As in
// PostgreSQL, two or more constants first take a common type with the subject if
// there is one, so a real is in (0.1, 0.2) though it is not equal to 0.1.
func (f *formula) in(operator string, subject *expr.Expr, list []*expr.Expr) *expr.Expr {
	constants := slices.DeleteFunc(slices.Clone(list), func(e *expr.Expr) bool { return !logical.Constant(e) })
	if len(constants) > 1 {
		if unified, _, err := expr.Unify("IN", append([]*expr.Expr{subject}, constants...)); err == nil {
			list = slices.Concat(unified[1:], slices.DeleteFunc(slices.Clone(list), logical.Constant))
		}
	}
	tests := make([]*expr.Expr, len(list))
	for i, item := range list {
		tests[i] = f.call(operator, subject, item)
	}
	switch {
	case len(tests) == 1:
		return tests[0]
	case operator == "=":
		return f.or(tests...)
	}
	return f.and(tests...)
}
