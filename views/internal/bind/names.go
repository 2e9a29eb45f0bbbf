package bind

import (
	"cmp"

	pg "github.com/pganalyze/pg_query_go/v6"

	"viewd/views/internal/parse"
)

// targetName is the name of a select list's column.
func (s *statement) targetName(item *pg.ResTarget) string {
	if item.Name != "" {
		return item.Name
	}
	name, _ := s.defaultName(item.Val)
	return name
}

// defaultName follows PostgreSQL: a firm name survives a cast or a CASE around it.
func (s *statement) defaultName(node *pg.Node) (name string, firm bool) {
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
		switch n.SubLink.SubLinkType {
		case pg.SubLinkType_EXISTS_SUBLINK:
			return "exists", true
		case pg.SubLinkType_ARRAY_SUBLINK:
			return "array", true
		case pg.SubLinkType_EXPR_SUBLINK:
			return cmp.Or(s.subqueryNames[n.SubLink], "?column?"), true
		}
	case *pg.Node_AArrayExpr:
		return "array", true
	case *pg.Node_GroupingFunc:
		return "grouping", true
	case *pg.Node_AIndirection:
		return s.defaultName(n.AIndirection.Arg)
	case *pg.Node_CollateClause:
		return s.defaultName(n.CollateClause.Arg)
	case *pg.Node_TypeCast:
		if name, firm := s.defaultName(n.TypeCast.Arg); firm {
			return name, true
		}
		return lastName(n.TypeCast.TypeName.Names), false
	case *pg.Node_CaseExpr:
		if name, firm := s.defaultName(n.CaseExpr.Defresult); firm {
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
func (s *statement) writtenNames(q *pg.SelectStmt, fallback []string) []string {
	for q.Larg != nil {
		q = q.Larg
	}
	if len(q.TargetList) != len(fallback) {
		return fallback
	}
	names := make([]string, len(fallback))
	for i, node := range q.TargetList {
		if names[i] = s.targetName(node.GetResTarget()); isStar(node.GetResTarget().Val.GetColumnRef()) {
			return fallback
		}
	}
	return names
}
