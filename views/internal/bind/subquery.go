package bind

import (
	"slices"

	pg "github.com/pganalyze/pg_query_go/v6"

	"viewd/internal/expr"
	"viewd/internal/plan"
	"viewd/views/internal/logical"
	"viewd/views/internal/parse"
)

// maxSubqueries bounds the joins that one SELECT's subqueries stack up.
const maxSubqueries = 128

// subquery asks whether a set holds the probes, or with no probes whether it holds anything.
type subquery struct {
	written *pg.Node
	probes  []*expr.Expr // over the row of the block that asks
	set     plan.Node    // for IN, distinct rows in the probes' types
}

func (s *subquery) same(other *subquery) bool {
	return slices.EqualFunc(s.probes, other.probes, (*expr.Expr).Equal) && parse.Same(s.written, other.written)
}

func (b *block) subLink(link *pg.SubLink) (*expr.Expr, error) {
	operator := parse.BuiltinName(link.OperName)
	exists := link.SubLinkType == pg.SubLinkType_EXISTS_SUBLINK
	in := link.SubLinkType == pg.SubLinkType_ANY_SUBLINK && (operator == "" || operator == "=")
	notIn := link.SubLinkType == pg.SubLinkType_ALL_SUBLINK && operator == "<>"
	if !exists && !in && !notIn {
		return nil, b.unsupportedSubLink(link, operator)
	}
	set, err := b.query(link.Subselect.GetSelectStmt(), &frame{parent: b.frame, outer: b.scope, extended: true})
	if isUntyped(err) {
		return expr.Const(nil, booleanType), nil
	} else if err != nil {
		return nil, err
	}
	sub := &subquery{set: set.node}
	if !exists {
		if sub, err = b.membership(link, set); err != nil {
			return nil, err
		}
	}
	sub.written = link.Subselect
	answer := b.addSlot(slot{at: link.Location, subquery: sub}, booleanType)
	if notIn {
		return expr.Not(answer)
	}
	return answer, nil
}

func (b *block) unsupportedSubLink(link *pg.SubLink, operator string) error {
	switch link.SubLinkType {
	case pg.SubLinkType_ANY_SUBLINK:
		return b.unsupported(link.Location, operator+" ANY (subquery)")
	case pg.SubLinkType_ALL_SUBLINK:
		return b.unsupported(link.Location, operator+" ALL (subquery)")
	case pg.SubLinkType_ARRAY_SUBLINK:
		return b.unsupported(link.Location, "ARRAY (subquery)")
	default:
		return b.unsupported(link.Location, "a scalar subquery").Hintf("join the subquery in FROM")
	}
}

func (b *block) membership(link *pg.SubLink, set *relation) (*subquery, error) {
	written := []*pg.Node{link.Testexpr}
	if r := link.Testexpr.GetRowExpr(); r != nil {
		written = r.Args
	}
	probes, err := b.exprs(written)
	members := expr.Columns(set.node.Types())
	switch {
	case err != nil:
		return nil, err
	case len(members) > len(probes):
		return nil, b.mistakef(link.Location, "subquery has too many columns")
	case len(members) < len(probes):
		return nil, b.mistakef(link.Location, "subquery has too few columns")
	case len(members) == 0:
		return nil, b.mistakef(link.Location, "cannot compare rows of zero length")
	}
	for i := range probes {
		equal, err := expr.Call("=", probes[i], members[i])
		if err != nil {
			return nil, err
		}
		key, ok := logical.Equality(equal)
		if !ok {
			return nil, b.unsupported(link.Location, "IN (subquery) on these types")
		}
		probes[i], members[i] = key.Left, key.Right
	}
	return &subquery{probes: probes, set: &plan.Aggregate{Input: set.node, GroupBy: members}}, nil
}

func (b *block) countSubquery(s slot) error {
	if b.subqueries++; b.subqueries > maxSubqueries {
		return b.mistakef(s.at, "a SELECT can have at most %d subqueries in its expressions", maxSubqueries).
			Hintf("move parts of it into views")
	}
	return nil
}

// semiJoin keeps the rows whose probes are in the set.
func (st *stage) semiJoin(s slot) error {
	if err := st.block.countSubquery(s); err != nil {
		return err
	}
	var f formula
	sub := s.subquery
	probes := make([]*expr.Expr, len(sub.probes))
	for i, probe := range sub.probes {
		if probes[i] = f.keep(st.fill(probe)); probes[i].CanFail() {
			probes[i] = st.compute(probes[i])
		}
	}
	for i, member := range st.crossJoin(sub.set) {
		st.node = logical.Where(st.node, f.call("=", probes[i], member))
	}
	return f.err
}

// answer adds what a subquery needs to the stage's rows, and gives its value. A
// row for which one of skips is true does not use the value.
func (st *stage) answer(s slot, skips []*expr.Expr) (*expr.Expr, error) {
	if err := st.block.countSubquery(s); err != nil {
		return nil, err
	}
	var f formula
	sub := s.subquery
	if len(sub.probes) == 0 {
		return st.anyRow(&f, sub.set, expr.Bool(true))[0], f.err
	}
	if len(sub.probes) > 1 {
		return nil, st.block.unsupported(s.at, "a row IN (subquery) that is negated or used as a value")
	}
	probe := f.keep(st.fillSkipping(sub.probes[0], skips))
	if probe.CanFail() && len(skips) > 0 {
		var arms []*expr.Expr
		for _, skip := range skips {
			arms = append(arms, skip, expr.Const(nil, probe.Type))
		}
		probe = f.keep(expr.Case(append(arms, probe)...))
	}
	if probe.Op != expr.OpColumn {
		probe = st.compute(probe)
	}
	member := expr.Column(0, sub.set.Types()[0])
	found := expr.Column(len(st.node.Types()), booleanType)
	st.node = &logical.Match{Input: st.node, Set: sub.set, Keys: []plan.JoinKey{{Left: probe, Right: member}}}
	nullMember := f.keep(expr.Case(expr.IsNull(member), expr.Bool(true), expr.Null()))
	holds := st.anyRow(&f, sub.set, expr.Bool(true), nullMember)
	unknown := f.or(holds[1], f.and(holds[0], expr.IsNull(probe)))
	return f.keep(expr.Case(found, expr.Bool(true), unknown, expr.Null(), expr.Bool(false))), f.err
}

// anyRow tells the stage's rows, for each of args, whether it is non-NULL for
// some row of set. They get booleans rather than counts, which would change every
// one of them with each change to the set.
func (st *stage) anyRow(f *formula, set plan.Node, args ...*expr.Expr) []*expr.Expr {
	counts := &plan.Aggregate{Input: set, Scalar: true}
	flags := &plan.Project{Input: counts}
	for i, arg := range args {
		counts.Calls, flags.Exprs = append(counts.Calls, count(arg)), append(flags.Exprs, f.positive(i))
	}
	return st.crossJoin(flags)
}
