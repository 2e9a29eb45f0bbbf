package bind

import (
	"fmt"
	"slices"

	pg "github.com/pganalyze/pg_query_go/v6"

	"viewd/internal/expr"
	"viewd/internal/plan"
	"viewd/internal/row"
	"viewd/views/internal/logical"
	"viewd/views/internal/parse"
)

func (s *statement) query(q *pg.SelectStmt, f *frame) (*relation, error) {
	err := s.Only(q, s.start, "with_clause", "distinct_clause", "target_list", "from_clause", "where_clause",
		"group_clause", "group_distinct", "having_clause", "values_lists", "sort_clause", "limit_option",
		"op", "all", "larg", "rarg")
	if err != nil {
		return nil, err
	}
	if q.WithClause != nil {
		if f, err = s.with(q.WithClause, f); err != nil {
			return nil, err
		}
	}
	var r *relation
	switch {
	case q.Op != pg.SetOperation_SETOP_NONE:
		r, err = s.setOperation(q, f)
	case len(q.ValuesLists) > 0:
		r, err = s.values(q.ValuesLists, f)
	default:
		return (&block{statement: s, frame: f}).selection(q)
	}
	if err != nil {
		return nil, err
	}
	return r, s.checkResultOrder(q, r, f)
}

// checkResultOrder checks the ORDER BY of a set operation or of VALUES.
func (s *statement) checkResultOrder(q *pg.SelectStmt, r *relation, f *frame) error {
	if len(q.SortClause) == 0 {
		return nil
	}
	b := &block{statement: s, frame: f, scope: &scope{columns: columnsOf(r)}, aggregatesBarred: "ORDER BY"}
	for _, c := range b.scope.columns {
		b.targets = append(b.targets, target{column: c})
	}
	extra, err := b.orderBy(q.SortClause)
	if len(extra) > 0 && q.Op != pg.SetOperation_SETOP_NONE {
		return s.mistakef(extra[0].at, "invalid UNION/INTERSECT/EXCEPT ORDER BY clause").
			Hintf("only result column names can be used, not expressions or functions")
	}
	return err
}

func (s *statement) values(lists []*pg.Node, f *frame) (*relation, error) {
	b := &block{statement: s, frame: f, scope: &scope{}, aggregatesBarred: "VALUES"}
	node := &plan.Values{}
	for _, list := range lists {
		items := list.GetList().Items
		exprs, err := b.exprs(items)
		switch {
		case err != nil:
			return nil, err
		case len(b.slots) > 0:
			return nil, s.unsupported(b.slots[0].at, "a subquery in VALUES")
		case len(node.Rows) > 0 && len(exprs) != len(node.Rows[0]):
			return nil, s.mistakef(parse.Location(list, s.start), "VALUES lists must all be the same length")
		}
		node.Rows = append(node.Rows, exprs)
	}
	r := &relation{node: node}
	for i, first := range lists[0].GetList().Items {
		cells := make([]*expr.Expr, len(node.Rows))
		for j, exprs := range node.Rows {
			cells[j] = exprs[i]
		}
		cells, common, err := expr.Unify("VALUES", cells)
		if err != nil {
			return nil, s.locate(parse.Location(first, s.start), err)
		}
		for j, cell := range cells {
			node.Rows[j][i] = cell
		}
		node.Columns, r.names = append(node.Columns, common), append(r.names, fmt.Sprintf("column%d", i+1))
	}
	return r, nil
}

var setOperationNames = map[pg.SetOperation]string{
	pg.SetOperation_SETOP_UNION: "UNION", pg.SetOperation_SETOP_INTERSECT: "INTERSECT", pg.SetOperation_SETOP_EXCEPT: "EXCEPT",
}

func (s *statement) setOperation(q *pg.SelectStmt, f *frame) (*relation, error) {
	if q.All && q.Op != pg.SetOperation_SETOP_UNION {
		at := s.Before(parse.Location(q.Rarg, s.start), pg.Token_INTERSECT, pg.Token_EXCEPT)
		return nil, s.unsupported(at, setOperationNames[q.Op]+" ALL")
	}
	left, leftErr := s.query(q.Larg, f)
	if leftErr != nil && !isUntyped(leftErr) {
		return nil, leftErr
	}
	right, rightErr := s.query(q.Rarg, &frame{parent: f, extended: q.Op == pg.SetOperation_SETOP_EXCEPT})
	switch {
	case leftErr == nil && isUntyped(rightErr):
		return &relation{node: left.node, names: left.names}, nil
	case rightErr != nil:
		return nil, rightErr
	case leftErr != nil:
		return &relation{node: right.node, names: writtenNames(q.Larg, right.names)}, nil
	}
	union, err := s.align(q, left, right)
	if err != nil {
		return nil, err
	}
	r := &relation{node: union, names: left.names, places: left.places}
	if q.Op != pg.SetOperation_SETOP_UNION {
		r.node, err = s.sift(union, q.Op == pg.SetOperation_SETOP_INTERSECT)
	} else if !q.All {
		r.node = logical.Distinct(union)
	}
	return r, s.locate(s.start, err)
}

// align adds up a set operation's two sides, in their common types.
func (s *statement) align(q *pg.SelectStmt, left, right *relation) (*plan.Union, error) {
	name := setOperationNames[q.Op]
	if len(left.names) != len(right.names) {
		return nil, s.mistakef(parse.Location(q.Rarg, s.start), "each %s query must have the same number of columns", name)
	}
	l, r := left.reread(), right.reread()
	union := &plan.Union{Parts: []plan.Node{l, r}}
	for i := range l.Exprs {
		pair, common, err := expr.Unify(name, []*expr.Expr{l.Exprs[i], r.Exprs[i]})
		if err != nil && right.places != nil {
			return nil, s.locate(right.places[i], err)
		} else if err != nil {
			return nil, s.locate(parse.Location(q.Rarg, s.start), err)
		}
		l.Exprs[i], r.Exprs[i], union.Columns = pair[0], pair[1], append(union.Columns, common)
	}
	return union, nil
}

// reread projects every column, with literals as yet untyped.
func (r *relation) reread() *plan.Project {
	project := logical.Extend(r.node)
	for i, literal := range r.literals {
		project.Exprs[i] = literal
	}
	return project
}

// sieve remembers that a node is the INTERSECT or the EXCEPT of two others.
type sieve struct {
	left, right plan.Node
	intersect   bool
}

// sift counts each row on both sides of a union, and keeps those that are on the
// left and either on the right (intersect) or not.
func (s *statement) sift(sides *plan.Union, intersect bool) (plan.Node, error) {
	width, absent := len(sides.Columns), expr.Const(nil, booleanType)
	left := logical.Extend(sides.Parts[0], expr.Bool(true), absent)
	right := logical.Extend(sides.Parts[1], absent, expr.Bool(true))
	counts := &plan.Aggregate{
		Input:   &plan.Union{Columns: slices.Concat(sides.Columns, []row.Type{booleanType, booleanType}), Parts: []plan.Node{left, right}},
		GroupBy: expr.Columns(sides.Columns),
		Calls:   []plan.AggregateCall{count(expr.Column(width, booleanType)), count(expr.Column(width+1, booleanType))},
	}
	var f formula
	onLeft, onRight := f.positive(width), f.positive(width+1)
	if !intersect {
		onRight = f.not(onRight)
	}
	sifted := logical.Truncate(logical.Where(counts, onLeft, onRight), width)
	s.sieves[sifted] = sieve{sides.Parts[0], sides.Parts[1], intersect}
	return sifted, f.err
}
