package bind

import (
	"slices"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v6"

	"viewd/internal/expr"
	"viewd/views/internal/logical"
	"viewd/views/internal/parse"
)

// frame is one step out from a query to the statement around it. The nil frame is the statement.
type frame struct {
	parent *frame
	ctes   []*cte   // that a WITH brings into view
	outer  *scope   // of the query whose expression holds this subquery
	beside []string // the tables before this subquery in FROM, which it cannot see
	// extended marks a place where PostgreSQL does not let a recursive query name itself.
	extended  bool
	recursion bool // the frame opens a recursion's body
}

// scope is the names that a FROM clause gives to an expression.
type scope struct {
	tables  []namedTable // for qualified names
	columns []column     // for bare names and *
}

type namedTable struct {
	name    string
	hides   string // the relation's own name, where name is an alias
	columns []column
	at      int32
}

type column struct {
	name  string
	value *expr.Expr
}

func columnsOf(r *relation) []column {
	columns := make([]column, len(r.names))
	for i, value := range expr.Columns(r.node.Types()) {
		columns[i] = column{r.names[i], value}
	}
	return columns
}

func namesOf(columns []column) []string {
	names := make([]string, len(columns))
	for i, c := range columns {
		names[i] = c.name
	}
	return names
}

func named(columns []column, name string) []column {
	var found []column
	for _, c := range columns {
		if c.name == name {
			found = append(found, c)
		}
	}
	return found
}

func shiftColumns(columns []column, by int) []column {
	shifted := make([]column, len(columns))
	for i, c := range columns {
		shifted[i] = column{c.name, logical.Shift(c.value, by)}
	}
	return shifted
}

func (sc *scope) shifted(by int) scope {
	moved := scope{tables: slices.Clone(sc.tables), columns: shiftColumns(sc.columns, by)}
	for i := range moved.tables {
		moved.tables[i].columns = shiftColumns(moved.tables[i].columns, by)
	}
	return moved
}

func (sc *scope) table(name string) *namedTable {
	if i := slices.IndexFunc(sc.tables, func(t namedTable) bool { return t.name == name }); i >= 0 {
		return &sc.tables[i]
	}
	return nil
}

// outside reports whether some enclosing query's scope passes a test.
func (f *frame) outside(test func(*scope) bool) bool {
	for ; f != nil; f = f.parent {
		if f.outer != nil && test(f.outer) {
			return true
		}
	}
	return false
}

// candidates lists the columns among which a reference's last name is looked up.
func (b *block) candidates(ref *pg.ColumnRef) ([]column, error) {
	names := parse.Names(ref.Fields)
	if len(names) == 1 {
		return b.scope.columns, nil
	}
	if len(names) > 2 {
		return nil, b.unsupported(ref.Location, "a name with a schema")
	}
	if table := b.scope.table(names[0]); table != nil {
		return table.columns, nil
	}
	if b.frame.outside(func(sc *scope) bool { return sc.table(names[0]) != nil }) {
		return nil, b.correlated(ref)
	}
	var known []string
	for _, t := range b.scope.tables {
		if t.hides == names[0] {
			return nil, b.mistakef(ref.Location, "invalid reference to FROM-clause entry for table %q", names[0]).
				Hintf("use its alias %q", t.name)
		}
		known = append(known, t.name)
	}
	if b.outOfReach(names[0]) {
		return nil, b.mistakef(ref.Location, "invalid reference to FROM-clause entry for table %q", names[0]).
			Hintf("it cannot be referenced from this part of the query")
	}
	return nil, b.mistakef(ref.Location, "missing FROM-clause entry for table %q", names[0]).Suggest(names[0], known)
}

func (b *block) outOfReach(table string) bool {
	for f := b.frame; f != nil; f = f.parent {
		if slices.Contains(f.beside, table) {
			return true
		}
	}
	return slices.Contains(b.tables, table)
}

func (b *block) correlated(ref *pg.ColumnRef) error {
	return b.unsupported(ref.Location, "a correlated subquery").
		Hintf("%s belongs to an outer query; use a join, or IN", strings.Join(parse.Names(ref.Fields), "."))
}

func isStar(ref *pg.ColumnRef) bool {
	return ref != nil && ref.Fields[len(ref.Fields)-1].GetAStar() != nil
}

func (b *block) columnRef(ref *pg.ColumnRef) (*expr.Expr, error) {
	columns, err := b.candidates(ref)
	if err != nil {
		return nil, err
	}
	names := parse.Names(ref.Fields)
	name, bare := names[len(names)-1], len(names) == 1
	switch found := named(columns, name); {
	case isStar(ref):
	case len(found) == 1:
		return b.mention(found[0], ref.Location), nil
	case len(found) > 1:
		return nil, b.mistakef(ref.Location, "column reference %q is ambiguous", name)
	case !bare:
		return nil, b.mistakef(ref.Location, "column %s.%s does not exist", names[0], name).Suggest(name, namesOf(columns))
	case b.frame.outside(func(sc *scope) bool { return named(sc.columns, name) != nil }):
		return nil, b.correlated(ref)
	case b.scope.table(name) == nil:
		return nil, b.mistakef(ref.Location, "column %q does not exist", name).Suggest(name, namesOf(columns))
	}
	return nil, b.unsupported(ref.Location, "a whole row as a value")
}

// mention is a column's value, remembered as standing at a location.
func (b *block) mention(c column, at int32) *expr.Expr {
	return c.value.Substitute(func(input *expr.Expr) *expr.Expr {
		mention := expr.Column(input.Index, input.Type)
		b.mentions[mention] = at
		return mention
	})
}
