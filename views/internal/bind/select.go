package bind

import (
	"slices"

	pg "github.com/pganalyze/pg_query_go/v6"

	"viewd/internal/expr"
	"viewd/internal/plan"
	"viewd/internal/row"
	"viewd/views/internal/catalog"
	"viewd/views/internal/logical"
	"viewd/views/internal/parse"
)

// block binds one SELECT. Its expressions are first bound over the FROM clause's
// row, with a slot in place of each aggregate and subquery; a stage then fills the slots.
type block struct {
	*statement
	frame            *frame
	scope            *scope
	targets          []target
	slots            []slot
	tables           []string // every name that its FROM clause has given so far
	subqueries       int      // that its stages have joined
	aggregatesBarred string   // the clause being bound, if it can hold no aggregate
}

// firstSlot is the column number that stands for a block's first slot.
const firstSlot = 1 << 30

// slot is an aggregate or a subquery.
type slot struct {
	at        int32
	aggregate *plan.AggregateCall
	subquery  *subquery
}

func (s slot) same(other slot) bool {
	if a, b := s.aggregate, other.aggregate; a != nil && b != nil {
		return a.Func == b.Func && a.Distinct == b.Distinct && a.Arg.Equal(b.Arg)
	}
	return s.subquery != nil && other.subquery != nil && s.subquery.same(other.subquery)
}

// addSlot gives what is written twice one slot, so that GROUP BY can match it.
func (b *block) addSlot(s slot, t row.Type) *expr.Expr {
	i := slices.IndexFunc(b.slots, s.same)
	if i < 0 {
		i, b.slots = len(b.slots), append(b.slots, s)
	}
	return expr.Column(firstSlot+i, t)
}

// slotOf is the slot that e stands for, or else the zero slot.
func (b *block) slotOf(e *expr.Expr) slot {
	if e.Op == expr.OpColumn && e.Index >= firstSlot {
		return b.slots[e.Index-firstSlot]
	}
	return slot{}
}

// target is an expression of the select list or of another clause.
type target struct {
	column
	at int32
}

// clauses is a SELECT's bound clauses, besides its select list.
type clauses struct {
	from          *fromItem
	where, having *expr.Expr
	groupBy       []*expr.Expr
	unlisted      []target // what HAVING and ORDER BY compute
	distinct      bool
}

func (b *block) selection(q *pg.SelectStmt) (*relation, error) {
	c, err := b.clauses(q)
	if err != nil {
		return nil, err
	}
	r, err := b.assemble(c)
	return r, b.locate(b.start, err)
}

func (b *block) clauses(q *pg.SelectStmt) (*clauses, error) {
	c := &clauses{distinct: len(q.DistinctClause) > 0}
	if c.distinct && q.DistinctClause[0].GetNode() != nil {
		return nil, b.unsupported(b.Before(parse.Location(q.DistinctClause[0], b.start), pg.Token_DISTINCT), "DISTINCT ON")
	}
	var err error
	if c.from, err = b.fromList(q.FromClause); err != nil {
		return nil, err
	}
	b.scope = &c.from.scope
	if err := b.selectList(q); err != nil {
		return nil, err
	}
	if c.where, err = b.condition(q.WhereClause, "WHERE", "WHERE"); err != nil {
		return nil, err
	}
	if c.having, err = b.condition(q.HavingClause, "HAVING", ""); err != nil {
		return nil, err
	}
	if c.unlisted, err = b.orderBy(q.SortClause); err != nil {
		return nil, err
	}
	if c.distinct && len(c.unlisted) > 0 {
		return nil, b.mistakef(c.unlisted[0].at, "for SELECT DISTINCT, ORDER BY expressions must appear in select list")
	}
	if c.having != nil {
		c.unlisted = append(c.unlisted, target{column{value: c.having}, parse.Location(q.HavingClause, b.start)})
	}
	c.groupBy, err = b.groupBy(q.GroupClause)
	return c, err
}

func (b *block) assemble(c *clauses) (*relation, error) {
	st := b.newStage(c.from.node)
	err := st.filter(c.where)
	if err == nil && (len(c.groupBy) > 0 || c.having != nil || b.hasAggregates()) {
		if st, err = b.group(st, c); err == nil {
			err = st.filter(c.having)
		}
	}
	if err != nil {
		return nil, err
	}
	project := &plan.Project{}
	r := &relation{node: project, literals: map[int]*expr.Expr{}}
	for i, t := range b.targets {
		value, err := st.fill(t.value)
		if err != nil {
			return nil, b.locate(t.at, err)
		}
		if value.Type.Kind == row.Unknown && !c.distinct {
			r.literals[i] = value
		}
		project.Exprs, r.names, r.places = append(project.Exprs, typed(value)), append(r.names, t.name), append(r.places, t.at)
	}
	if project.Input = st.node; c.distinct {
		r.node = logical.Distinct(project)
	}
	return r, nil
}

func (b *block) selectList(q *pg.SelectStmt) error {
	for _, node := range q.TargetList {
		item := node.GetResTarget()
		if err := b.Only(item, item.Location, "name", "val"); err != nil {
			return err
		}
		if ref := item.Val.GetColumnRef(); isStar(ref) {
			if len(q.FromClause) == 0 && len(ref.Fields) == 1 {
				return b.mistakef(ref.Location, "SELECT * with no tables specified is not valid")
			}
			if err := b.expandStar(ref); err != nil {
				return err
			}
		} else {
			value, err := b.expr(item.Val)
			if err != nil {
				return err
			}
			b.targets = append(b.targets, target{column{targetName(item), value}, item.Location})
		}
		if len(b.targets) > catalog.MaxColumns {
			return b.mistakef(item.Location, "a select list can have at most %d entries", catalog.MaxColumns)
		}
	}
	return nil
}

func (b *block) expandStar(ref *pg.ColumnRef) error {
	columns, err := b.candidates(ref)
	at := max(ref.Location, b.start) // TABLE t is SELECT * with no location
	for _, c := range columns {
		b.targets = append(b.targets, target{column{c.name, b.mention(c, at)}, at})
	}
	return err
}

// condition binds a boolean clause, which is nil if it is absent.
func (b *block) condition(node *pg.Node, clause, aggregatesBarred string) (*expr.Expr, error) {
	if node == nil {
		return nil, nil
	}
	e, err := b.barring(aggregatesBarred, node)
	if err != nil {
		return nil, err
	}
	if e, err = expr.Condition(clause, e); err != nil {
		return nil, b.locate(parse.Location(node, b.start), err)
	}
	return e, nil
}

// barring binds an expression of a clause that can hold no aggregate.
func (b *block) barring(clause string, node *pg.Node) (*expr.Expr, error) {
	defer func(outer string) { b.aggregatesBarred = outer }(b.aggregatesBarred)
	b.aggregatesBarred = clause
	return b.expr(node)
}

// orderBy checks the clause, and returns its expressions that are not in the select list.
func (b *block) orderBy(items []*pg.Node) ([]target, error) {
	var unlisted []target
	for _, item := range items {
		by := item.GetSortBy()
		if err := b.Only(by, b.start, "node", "sortby_dir", "sortby_nulls"); err != nil {
			return nil, err
		}
		listed, err := b.listed(by.Node, "ORDER BY")
		if err != nil {
			return nil, err
		}
		if listed != nil {
			listed.value = typed(listed.value)
			continue
		}
		value, err := b.expr(by.Node)
		if err != nil {
			return nil, err
		}
		if !slices.ContainsFunc(b.targets, func(t target) bool { return t.value.Equal(value) }) {
			unlisted = append(unlisted, target{column{value: value}, parse.Location(by.Node, b.start)})
		}
	}
	return unlisted, nil
}

// listed finds the target that an item of a clause names by position or by name, if it does.
func (b *block) listed(item *pg.Node, clause string) (*target, error) {
	if constant := item.GetAConst(); constant != nil {
		if constant.GetIval() == nil {
			return nil, b.mistakef(constant.Location, "non-integer constant in %s", clause)
		}
		position := int(constant.GetIval().Ival)
		if position < 1 || position > len(b.targets) {
			return nil, b.mistakef(constant.Location, "%s position %d is not in select list", clause, position)
		}
		return &b.targets[position-1], nil
	}
	name, bare := bareName(item)
	var found *target
	for i, t := range b.targets {
		switch {
		case !bare || t.name != name:
		case found == nil:
			found = &b.targets[i]
		case !found.value.Equal(t.value):
			return nil, b.mistakef(item.GetColumnRef().Location, "%s %q is ambiguous", clause, name)
		}
	}
	return found, nil
}

func bareName(node *pg.Node) (string, bool) {
	fields := node.GetColumnRef().GetFields()
	if len(fields) != 1 || fields[0].GetString_() == nil {
		return "", false
	}
	return fields[0].GetString_().Sval, true
}
