package bind

import (
	"cmp"
	"slices"

	pg "github.com/pganalyze/pg_query_go/v6"

	"viewd/internal/expr"
	"viewd/internal/plan"
	"viewd/views/internal/logical"
	"viewd/views/internal/parse"
)

// maxTables bounds one FROM clause, since inferring its key takes cubic time.
const maxTables = 128

// fromItem is a bound FROM clause, or a part of one.
type fromItem struct {
	node    plan.Node
	scope   scope
	origins []origin // one for each of the node's columns
}

// origin is where a column comes from.
type origin struct {
	label string      // as in t.id
	table *plan.Table // nil unless it is read straight from one
	index int         // in the table
}

func (b *block) fromList(items []*pg.Node) (*fromItem, error) {
	if len(items) == 0 {
		return &fromItem{node: logical.OneRow()}, nil
	}
	var product *fromItem
	for _, node := range items {
		item, err := b.fromItem(node)
		if err == nil && product != nil {
			item, err = b.cross(product, item)
		}
		if err != nil {
			return nil, err
		}
		product = item
	}
	return product, nil
}

func (b *block) fromItem(node *pg.Node) (*fromItem, error) {
	switch item := node.Node.(type) {
	case *pg.Node_RangeVar:
		return b.namedRelation(item.RangeVar)
	case *pg.Node_JoinExpr:
		return b.join(item.JoinExpr)
	case *pg.Node_RangeSubselect:
		return b.subselect(item.RangeSubselect)
	case *pg.Node_RangeTableSample:
		return nil, b.unsupported(item.RangeTableSample.Location, "TABLESAMPLE")
	}
	return nil, b.unsupported(parse.Location(node, b.start), "a function in FROM")
}

func (b *block) subselect(sub *pg.RangeSubselect) (*fromItem, error) {
	at := parse.Location(sub, b.start)
	if sub.Lateral {
		return nil, b.unsupported(b.Before(at, pg.Token_LATERAL_P), "LATERAL")
	}
	r, err := b.query(sub.Subquery.GetSelectStmt(), &frame{parent: b.frame, beside: b.tables})
	if err != nil {
		return nil, err
	}
	return b.aliased(r, "", sub.Alias, at)
}

// namedRelation passes over ONLY, since no table has children.
func (b *block) namedRelation(name *pg.RangeVar) (*fromItem, error) {
	if err := b.Only(name, name.Location, "relname", "inh", "relpersistence", "alias"); err != nil {
		return nil, err
	}
	r, table, err := b.lookUp(name)
	if err != nil {
		return nil, err
	}
	item, err := b.aliased(r, name.Relname, name.Alias, name.Location)
	if err != nil {
		return nil, err
	}
	for i := range item.origins {
		item.origins[i].table, item.origins[i].index = table, i
	}
	return item, nil
}

func (b *block) lookUp(name *pg.RangeVar) (*relation, *plan.Table, error) {
	if c, extended := b.frame.cte(name.Relname); c != nil {
		r, err := c.read(selfReference{at: name.Location, extended: extended, block: b})
		return r, nil, err
	}
	declared := b.binder.catalog.Lookup(name.Relname)
	if declared == nil {
		return nil, nil, b.mistakef(name.Location, "relation %q does not exist", name.Relname).
			Suggest(name.Relname, append(b.frame.cteNames(), b.binder.catalog.Names()...))
	}
	if declared.View != nil {
		r, err := b.binder.view(declared, b.limits, b.Place(name.Location))
		return r, nil, err
	}
	scan := &plan.Scan{Table: declared.Table}
	r := &relation{node: scan}
	for i, c := range declared.Table.Columns {
		scan.Columns, r.names = append(scan.Columns, i), append(r.names, c.Name)
	}
	return r, declared.Table, nil
}

func (b *block) aliased(r *relation, name string, alias *pg.Alias, at int32) (*fromItem, error) {
	if b.tables = append(b.tables, cmp.Or(alias.GetAliasname(), name)); len(b.tables) > maxTables {
		return nil, b.mistakef(at, "a FROM clause can have at most %d tables", maxTables).Hintf("move parts of it into views")
	}
	item := &fromItem{node: r.node, scope: scope{columns: columnsOf(r)}}
	item.scope.tables = []namedTable{{name: name, columns: item.scope.columns, at: at}}
	if err := b.applyAlias(&item.scope, name, alias, at); err != nil {
		return nil, err
	}
	label := item.scope.tables[0].name
	if label == "" {
		label, item.scope.tables = "unnamed_subquery", nil
	}
	for _, c := range item.scope.columns {
		item.origins = append(item.origins, origin{label: label + "." + c.name})
	}
	return item, nil
}

// applyAlias makes a scope's columns those of one table, and hides its other tables.
func (b *block) applyAlias(sc *scope, hides string, alias *pg.Alias, at int32) error {
	if alias == nil {
		return nil
	}
	if len(alias.Colnames) > len(sc.columns) {
		return b.mistakef(at, "table %q has %d columns available but %d columns specified",
			alias.Aliasname, len(sc.columns), len(alias.Colnames))
	}
	sc.columns = slices.Clone(sc.columns)
	for i, name := range parse.Names(alias.Colnames) {
		sc.columns[i].name = name
	}
	sc.tables = []namedTable{{name: alias.Aliasname, hides: hides, columns: sc.columns, at: at}}
	return nil
}

func (b *block) cross(left, right *fromItem) (*fromItem, error) {
	moved := right.scope.shifted(len(left.origins))
	product := &fromItem{
		node:    &plan.Join{Left: left.node, Right: right.node},
		scope:   scope{tables: slices.Clone(left.scope.tables), columns: slices.Concat(left.scope.columns, moved.columns)},
		origins: slices.Concat(left.origins, right.origins),
	}
	return product, b.addTables(&product.scope, moved.tables...)
}

func (b *block) addTables(sc *scope, tables ...namedTable) error {
	for _, t := range tables {
		if sc.table(t.name) != nil {
			return b.mistakef(t.at, "table name %q specified more than once", t.name).Hintf("give one of them an alias")
		}
		sc.tables = append(sc.tables, t)
	}
	return nil
}

func (b *block) join(j *pg.JoinExpr) (*fromItem, error) {
	left, err := b.fromItem(j.Larg)
	if err != nil {
		return nil, err
	}
	at := parse.Location(j.Rarg, b.start)
	if j.Jointype != pg.JoinType_JOIN_INNER {
		at = b.Before(at, pg.Token_LEFT, pg.Token_RIGHT, pg.Token_FULL)
		return nil, b.unsupported(at, b.Words(at, 1)+" JOIN")
	}
	err = b.Only(j, at, "jointype", "is_natural", "larg", "rarg", "using_clause", "join_using_alias", "quals", "alias")
	if err != nil {
		return nil, err
	}
	right, err := b.fromItem(j.Rarg)
	if err != nil {
		return nil, err
	}
	joined, err := b.cross(left, right)
	switch {
	case err != nil:
	case j.Quals != nil:
		err = b.joinOn(joined, j.Quals)
	case j.IsNatural:
		err = b.joinUsing(joined, len(left.scope.columns), commonNames(left, right), nil, b.Before(at, pg.Token_NATURAL))
	case len(j.UsingClause) > 0:
		err = b.joinUsing(joined, len(left.scope.columns), parse.Names(j.UsingClause), j.JoinUsingAlias, b.After(at, pg.Token_USING))
	}
	if err != nil {
		return nil, err
	}
	return joined, b.applyAlias(&joined.scope, "", j.Alias, at)
}

func (b *block) joinOn(joined *fromItem, on *pg.Node) error {
	inner := &block{statement: b.statement, frame: b.frame, scope: &joined.scope, tables: b.tables}
	condition, err := inner.condition(on, "JOIN/ON", "JOIN conditions")
	if err != nil {
		return err
	}
	st := inner.newStage(joined.node)
	if err := st.filter(condition); err != nil {
		return b.locate(parse.Location(on, b.start), err)
	}
	if joined.node = st.node; len(inner.slots) > 0 {
		joined.node = logical.Truncate(st.node, len(joined.origins))
	}
	return nil
}

func commonNames(left, right *fromItem) []string {
	return slices.DeleteFunc(namesOf(left.scope.columns), func(name string) bool { return named(right.scope.columns, name) == nil })
}

// joinUsing equates the named columns of a product's two sides, and lists each once and first.
func (b *block) joinUsing(joined *fromItem, leftColumns int, names []string, alias *pg.Alias, at int32) error {
	left, right := joined.scope.columns[:leftColumns], joined.scope.columns[leftColumns:]
	var merged []column
	for i, name := range names {
		l, err := b.usingColumn(left, name, "left", at)
		if err != nil {
			return err
		}
		r, err := b.usingColumn(right, name, "right", at)
		if err != nil {
			return err
		}
		if slices.Index(names, name) < i {
			return b.mistakef(at, "column name %q appears more than once in USING clause", name)
		}
		value, equal, err := mergeColumns(l, r)
		if err != nil {
			return b.locate(at, err)
		}
		merged, joined.node = append(merged, column{name, value}), logical.Where(joined.node, equal)
	}
	rest := slices.DeleteFunc(joined.scope.columns, func(c column) bool { return slices.Contains(names, c.name) })
	if joined.scope.columns = slices.Concat(merged, rest); alias == nil {
		return nil
	}
	return b.addTables(&joined.scope, namedTable{name: alias.Aliasname, columns: merged, at: at})
}

func (b *block) usingColumn(columns []column, name, side string, at int32) (*expr.Expr, error) {
	switch found := named(columns, name); len(found) {
	case 0:
		return nil, b.mistakef(at, "column %q specified in USING clause does not exist in %s table", name, side).
			Suggest(name, namesOf(columns))
	case 1:
		return found[0].value, nil
	}
	return nil, b.mistakef(at, "common column name %q appears more than once in %s table", name, side)
}

// mergeColumns prefers the side that already has the common type, as PostgreSQL does.
func mergeColumns(left, right *expr.Expr) (value, equal *expr.Expr, err error) {
	unified, common, err := expr.Unify("JOIN/USING", []*expr.Expr{left, right})
	if err != nil {
		return nil, nil, err
	}
	if value = unified[0]; left.Type != common && right.Type == common {
		value = right
	}
	equal, err = expr.Call("=", left, right)
	return value, equal, err
}
