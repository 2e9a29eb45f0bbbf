package bind

import (
	pg "github.com/pganalyze/pg_query_go/v6"

	"viewd/internal/expr"
	"viewd/views/internal/catalog"
	"viewd/views/internal/parse"
)

// block binds one SELECT. Its expressions are first bound over the FROM clause's row, with a
// slot in place of each aggregate, subquery and the like; a stage then fills the slots.
type block struct {
	*statement
	frame        *frame
	scope        *scope
	targets      []target
	slots        []slot
	windows      map[string]*window // of its WINDOW clause
	tables       []string           // every name that its FROM clause has given so far
	laterals     []*correlation     // the items of FROM before the one being bound
	clause       string             // being bound, as PostgreSQL's messages name it
	groupingSets bool               // its GROUP BY has some
	clocked      bool               // a slot is the clock

	subqueries, clockColumns int // that its stages have added
}

// The clauses that may hold more than plain expressions and subqueries.
const (
	selectList    = "" // ORDER BY and DISTINCT ON too
	whereClause   = "WHERE"
	groupByClause = "GROUP BY"
	havingClause  = "HAVING"
	onClause      = "JOIN conditions"
	windowClause  = "window definitions"
)

// target is an expression of the select list or of another clause.
type target struct {
	column
	at int32
}

// clauses is a SELECT's bound clauses, besides its select list.
type clauses struct {
	from    *fromItem
	where   *expr.Expr
	groupBy *groupBy
	having  target
	ending  *ending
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
	c := &clauses{}
	var err error
	if c.from, err = b.fromList(q.FromClause); err != nil {
		return nil, err
	}
	b.scope = &c.from.scope
	if err := b.declareWindows(q.WindowClause); err != nil {
		return nil, err
	}
	if err := b.bindTargets(q); err != nil {
		return nil, err
	}
	if c.where, err = b.condition(q.WhereClause, whereClause, whereClause); err != nil {
		return nil, err
	}
	if c.having.value, err = b.condition(q.HavingClause, havingClause, havingClause); err != nil {
		return nil, err
	} else if c.having.value != nil {
		c.having.at = parse.Location(q.HavingClause, b.start)
	}
	if c.groupBy, err = b.groupBy(q); err != nil {
		return nil, err
	}
	c.ending, err = b.ending(q)
	return c, err
}

func (b *block) assemble(c *clauses) (*relation, error) {
	st := b.newStage(c.from.node)
	st.filter(c.where)
	if len(c.groupBy.values) > 0 || b.groupingSets || c.having.value != nil || b.hasAggregates() {
		var err error
		if st, err = b.group(st, c); err != nil {
			return nil, err
		}
		st.filter(c.having.value)
	}
	if st.addWindows(); st.err != nil {
		return nil, st.err
	}
	return st.finish(c.ending)
}

func (b *block) bindTargets(q *pg.SelectStmt) error {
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
			b.targets = append(b.targets, target{column{name: b.targetName(item), value: value}, item.Location})
		}
		if len(b.targets) > catalog.MaxColumns {
			return b.mistakef(item.Location, "a select list can have at most %d entries", catalog.MaxColumns)
		}
	}
	return nil
}

func (b *block) expandStar(ref *pg.ColumnRef) error {
	at := max(ref.Location, b.start) // TABLE t is SELECT * with no location
	columns, err := b.starColumns(ref, at)
	for _, c := range columns {
		b.targets = append(b.targets, target{c, at})
	}
	return err
}

// condition binds the boolean that follows a keyword in a clause. It is nil if it is absent.
func (b *block) condition(node *pg.Node, keyword, clause string) (*expr.Expr, error) {
	if node == nil {
		return nil, nil
	}
	e, err := b.within(clause, node)
	if err != nil {
		return nil, err
	}
	if e, err = expr.Condition(keyword, e); err != nil {
		return nil, b.locate(parse.Location(node, b.start), err)
	}
	return e, nil
}

// enter starts on a clause, and returns the way back to the one before.
func (b *block) enter(clause string) (leave func()) {
	outer := b.clause
	b.clause = clause
	return func() { b.clause = outer }
}

func (b *block) within(clause string, node *pg.Node) (*expr.Expr, error) {
	defer b.enter(clause)()
	return b.expr(node)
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
