package bind

import (
	pg "github.com/pganalyze/pg_query_go/v6"

	"viewd/views/internal/parse"
)

// targetName is the name of a select list's column.
func targetName(item *pg.ResTarget) string {
	if item.Name != "" {
		return item.Name
	}
	name, _ := defaultName(item.Val)
	return name
}

// defaultName follows PostgreSQL: a firm name survives a cast or a CASE around it.
func defaultName(node *pg.Node) (name string, firm bool) {
	switch n := node.GetNode().(type) {
	case *pg.Node_ColumnRef:
		return lastName(n.ColumnRef.Fields), true
	case *pg.Node_FuncCall:
		return lastName(n.FuncCall.Funcname), true
	case *pg.Node_CoalesceExpr:
		return "coalesce", true
	case *pg.Node_MinMaxExpr:
		return minMaxName(n.MinMaxExpr), true
	case *pg.Node_AExpr:
		if n.AExpr.Kind == pg.A_Expr_Kind_AEXPR_NULLIF {
			return "nullif", true
		}
	case *pg.Node_SubLink:
		if n.SubLink.SubLinkType == pg.SubLinkType_EXISTS_SUBLINK {
			return "exists", true
		}
	case *pg.Node_TypeCast:
		if name, firm := defaultName(n.TypeCast.Arg); firm {
			return name, true
		}
		return lastName(n.TypeCast.TypeName.Names), false
	case *pg.Node_CaseExpr:
		if name, firm := defaultName(n.CaseExpr.Defresult); firm {
			return name, true
		}
		return "case", false
	}
	return "?column?", false
}

func lastName(names []*pg.Node) string { return parse.Names(names)[len(names)-1] }

func minMaxName(e *pg.MinMaxExpr) string {
	if e.Op == pg.MinMaxOp_IS_GREATEST {
		return "greatest"
	}
	return "least"
}

// writtenNames names a query's columns without binding it, or gives fallback
// where that takes more than reading its select list.
func writtenNames(q *pg.SelectStmt, fallback []string) []string {
	for q.Larg != nil {
		q = q.Larg
	}
	if len(q.TargetList) != len(fallback) {
		return fallback
	}
	names := make([]string, len(fallback))
	for i, node := range q.TargetList {
		if names[i] = targetName(node.GetResTarget()); isStar(node.GetResTarget().Val.GetColumnRef()) {
			return fallback
		}
	}
	return names
}
