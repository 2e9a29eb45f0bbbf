package bind

import (
	"cmp"
	"slices"

	pg "github.com/pganalyze/pg_query_go/v6"

	"viewd/internal/expr"
	"viewd/internal/plan"
	"viewd/views/internal/logical"
	"viewd/views/internal/outer"
	"viewd/views/internal/parse"
)

const (
	// maxSubqueries bounds the joins that one SELECT's subqueries stack up.
	maxSubqueries = 128
	// maxApplies bounds a statement's subqueries as a tree. Some expressions need a
	// subquery twice, so nesting them grows it exponentially.
	maxApplies = 1024
)

// subquery is a query in an expression. Its slot's operands are its params, then the probes of its test.
type subquery struct {
	written *pg.SubLink
	column  int // the one that a Scalar gives
	kind    logical.ApplyKind
	node    plan.Node
	name    string // under which node reads its params
	params  int
	weight  int        // it and the subqueries within it, as a tree
	test    *expr.Expr // for Any: over the probes, then node's columns
}

func (s *subquery) same(other *subquery) bool {
	return s.column == other.column && parse.Same(s.written, other.written)
}

// subqueryOf binds a link's query. The slot that it gives still lacks a kind.
func (b *block) subqueryOf(link *pg.SubLink) (*relation, slot, error) {
	via := &correlation{name: b.newName(), scope: b.scope, block: b}
	before := b.answered
	defer func() { b.answered = before }()
	r, err := b.query(link.Subselect.GetSelectStmt(), &frame{parent: b.frame, outer: []*correlation{via}, extended: true})
	if err != nil {
		return nil, slot{}, err
	}
	sub := &subquery{written: link, node: r.node, name: via.name, params: len(via.params), weight: 1 + b.answered - before}
	if link.SubLinkType == pg.SubLinkType_ARRAY_SUBLINK {
		if sub.node, err = collected(r); err != nil {
			return nil, slot{}, err
		}
	}
	return r, slot{at: link.Location, subquery: sub, operands: via.usedParams(sub.node)}, nil
}

func (b *block) subLink(link *pg.SubLink) (*expr.Expr, error) {
	r, s, err := b.subqueryOf(link)
	switch kind := link.SubLinkType; {
	case isUntyped(err) && (kind == pg.SubLinkType_EXPR_SUBLINK || kind == pg.SubLinkType_ARRAY_SUBLINK):
		return expr.Null(), nil
	case isUntyped(err):
		return null(booleanType), nil
	case err != nil:
		return nil, err
	case kind == pg.SubLinkType_EXISTS_SUBLINK:
		s.subquery.kind = logical.Exists
		return b.addSlot(s, booleanType), nil
	case kind == pg.SubLinkType_ANY_SUBLINK || kind == pg.SubLinkType_ALL_SUBLINK:
		return b.quantified(link, s)
	case len(r.names) != 1:
		return nil, errOneColumn
	}
	b.subqueryNames[link], s.subquery.kind = r.names[0], logical.Scalar
	return b.addSlot(s, s.subquery.node.Types()[0]), nil
}

// subqueryRow binds (SELECT a, b) where a row is compared with it.
func (b *block) subqueryRow(link *pg.SubLink) ([]*expr.Expr, error) {
	r, s, err := b.subqueryOf(link)
	if err != nil {
		return nil, err
	}
	fields, whole := expr.Columns(r.node.Types()), *s.subquery
	for i, field := range fields {
		part := whole
		part.kind, part.column, part.node = logical.Scalar, i, &plan.Project{Input: r.node, Exprs: []*expr.Expr{field}}
		s.subquery = &part
		fields[i] = b.addSlot(s, field.Type)
	}
	return fields, nil
}

// collected is one row with an array of a query's only column, in the query's order.
func collected(r *relation) (plan.Node, error) {
	if len(r.names) != 1 {
		return nil, errOneColumn
	}
	element := expr.Column(0, r.node.Types()[0])
	if element.Type.Kind.IsArray() {
		return nil, errDimensions
	}
	call := collect(element)
	call.OrderBy, call.Type = r.order, element.Type.Array()
	var f formula
	array := f.keep(expr.Coalesce(expr.Column(0, call.Type), f.cast(expr.Literal("{}"), call.Type)))
	all := &plan.Aggregate{Input: cmp.Or(r.sortable, r.node), Calls: []plan.AggregateCall{call}, Scalar: true}
	return &plan.Project{Input: all, Exprs: []*expr.Expr{array}}, f.err
}

// quantified binds IN, ANY and ALL. Something holds for all rows if there is none for which it fails.
func (b *block) quantified(link *pg.SubLink, s slot) (*expr.Expr, error) {
	probes, err := b.fields(link.Testexpr)
	sub := s.subquery
	members := expr.Columns(slices.Concat(expr.Types(probes), sub.node.Types()))[len(probes):]
	switch {
	case err != nil:
		return nil, err
	case len(members) > len(probes):
		return nil, b.mistakef(link.Location, "subquery has too many columns")
	case len(members) < len(probes):
		return nil, b.mistakef(link.Location, "subquery has too few columns")
	}
	subjects := slices.Clone(probes)
	for i, probe := range probes {
		if probe.Op != expr.OpConst {
			subjects[i] = expr.Column(i, probe.Type)
		}
	}
	var f formula
	sub.kind, sub.test = logical.Any, f.compareRows(cmp.Or(parse.BuiltinName(link.OperName), "="), subjects, members)
	if f.err == nil && sub.test.Type != booleanType {
		return nil, b.mistakef(link.Location, "row comparison operator must yield type boolean, not type %s", sub.test.Type.Kind)
	}
	s.operands = append(s.operands, probes...)
	if link.SubLinkType == pg.SubLinkType_ANY_SUBLINK {
		return b.addSlot(s, booleanType), f.err
	}
	sub.test = f.negated(sub.test)
	return f.not(b.addSlot(s, booleanType)), f.err
}

// answer adds what a subquery needs to the stage's rows, and gives its value.
func (st *stage) answer(s slot, under skips) *expr.Expr {
	b, sub := st.block, s.subquery
	if b.subqueries++; b.subqueries > maxSubqueries {
		return st.keep(nil, b.mistakef(s.at, "a SELECT can have at most %d subqueries in its expressions", maxSubqueries).
			Hintf("move parts of it into views"))
	}
	if b.answered += sub.weight; b.answered > maxApplies {
		return st.keep(nil, b.mistakef(s.at, "the statement has more than %d subqueries once written out", maxApplies).
			Hintf("join some of them in FROM, or move them into views"))
	}
	operands := st.fillAll(s.operands, under)
	apply := &logical.Apply{Input: st.node, Sub: sub.node, Kind: sub.kind, Name: b.newName(), When: st.reached(under)}
	if sub.params > 0 {
		apply.Sub = outer.Replace(sub.node, sub.name, func(param *expr.Expr) *expr.Expr {
			return asOuter(operands[param.Index], apply.Name)
		})
	}
	if probes, width := operands[sub.params:], st.width(); sub.test != nil {
		apply.Test = sub.test.Substitute(func(c *expr.Expr) *expr.Expr {
			if c.Index < len(probes) {
				return probes[c.Index]
			}
			return expr.Column(width+c.Index-len(probes), c.Type)
		})
	}
	added := st.extend(apply)
	if sub.kind != logical.Scalar {
		return added[0]
	}
	tooMany := expr.Raise("more than one row returned by a subquery used as an expression", added[1].Type)
	return st.keep(expr.Case(added[0], tooMany, added[1]))
}
