package bind

import (
	"slices"
	"strconv"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v6"

	"viewd/internal/expr"
	"viewd/views/internal/parse"
	"viewd/views/internal/source"
)

// levels lists the names in reach: the block's own, then those of each enclosing query.
func (b *block) levels() [][]*correlation {
	levels := [][]*correlation{{{scope: b.scope}}}
	for f := b.frame; f != nil; f = f.parent {
		if f.outer != nil {
			levels = append(levels, f.outer)
		}
	}
	return levels
}

// findTable finds the innermost table of a name, if there is one.
func (b *block) findTable(name string, inSchema bool) (*namedTable, *correlation) {
	for _, level := range b.levels() {
		for _, via := range level {
			if table := via.scope.table(name); table != nil && (table.inSchema || !inSchema) {
				return table, via
			}
		}
	}
	return nil, nil
}

// qualifier finds the table that a name such as t.a, t.* or public.t.a starts with.
func (b *block) qualifier(ref *pg.ColumnRef) (*namedTable, *correlation, error) {
	names := parse.Names(ref.Fields)
	name, inSchema := names[0], len(ref.Fields) == 3
	if len(ref.Fields) > 3 {
		return nil, nil, b.unsupported(ref.Location, "a name with a database")
	} else if inSchema {
		if err := b.binder.catalog.CheckSchema(names[0], names[1], b.Place(ref.Location)); err != nil {
			return nil, nil, err
		}
		name = names[1]
	}
	if table, via := b.findTable(name, inSchema); table != nil {
		return table, via, nil
	}
	var known []string
	for _, via := range slices.Concat(b.levels()...) {
		for _, t := range via.scope.tables {
			if t.hides == name {
				return nil, nil, b.invalidReference(ref.Location, name).Hintf("use its alias %q", t.name)
			}
			known = append(known, t.name)
		}
	}
	if b.outOfReach(name) {
		return nil, nil, b.invalidReference(ref.Location, name).Hintf("it cannot be referenced from this part of the query")
	}
	return nil, nil, b.mistakef(ref.Location, "missing FROM-clause entry for table %q", name).Suggest(name, known)
}

func (b *block) invalidReference(at int32, table string) *source.Mistake {
	return b.mistakef(at, "invalid reference to FROM-clause entry for table %q", table)
}

func (b *block) outOfReach(table string) bool {
	for f := b.frame; f != nil; f = f.parent {
		if slices.Contains(f.beside, table) {
			return true
		}
	}
	return slices.Contains(b.tables, table)
}

func isStar(ref *pg.ColumnRef) bool {
	return ref != nil && ref.Fields[len(ref.Fields)-1].GetAStar() != nil
}

// starColumns lists what * or t.* stands for.
func (b *block) starColumns(ref *pg.ColumnRef, at int32) ([]column, error) {
	if len(ref.Fields) == 1 {
		return b.mentionAll(b.scope.columns, &correlation{}, at), nil
	}
	table, via, err := b.qualifier(ref)
	if err != nil {
		return nil, err
	}
	return b.mentionAll(table.columns, via, at), nil
}

func (b *block) columnRef(ref *pg.ColumnRef) (*expr.Expr, error) {
	name := lastName(ref.Fields)
	if len(ref.Fields) == 1 {
		return b.bareColumn(name, ref.Location)
	}
	table, via, err := b.qualifier(ref)
	if err != nil {
		return nil, err
	}
	switch found := named(table.columns, name); {
	case isStar(ref):
		return nil, b.wholeRowMistake(ref.Location)
	case len(found) == 0:
		return nil, b.mistakef(ref.Location, "column %s.%s does not exist", table.name, name).Suggest(name, namesOf(table.columns))
	case len(found) > 1:
		return nil, b.ambiguousColumn(name, ref.Location, nil)
	default:
		return b.mention(found[0], via, ref.Location), nil
	}
}

func (b *block) bareColumn(name string, at int32) (*expr.Expr, error) {
	var known []string
	for _, level := range b.levels() {
		var found []column
		for _, via := range level {
			found = append(found, b.mentionAll(named(via.scope.columns, name), via, at)...)
		}
		if len(found) > 1 {
			return nil, b.ambiguousColumn(name, at, level)
		} else if len(found) == 1 {
			return found[0].value, nil
		}
	}
	if table, via := b.findTable(name, false); table != nil && table.scalar {
		return b.mention(table.columns[0], via, at), nil
	} else if table != nil {
		return nil, b.wholeRowMistake(at)
	}
	for _, via := range slices.Concat(b.levels()...) {
		known = append(known, namesOf(via.scope.columns)...)
	}
	return nil, b.mistakef(at, "column %q does not exist", name).Suggest(name, known)
}

// ambiguousColumn names the tables of a level that have the column.
func (b *block) ambiguousColumn(name string, at int32, level []*correlation) error {
	mistake := b.mistakef(at, "column reference %q is ambiguous", name)
	var candidates []string
	for _, via := range level {
		for _, t := range via.scope.tables {
			if len(named(t.columns, name)) == 1 {
				candidates = append(candidates, strconv.Quote(t.name)+"."+strconv.Quote(name))
			}
		}
	}
	if len(candidates) < 2 {
		return mistake.Hintf("several columns have that name; rename one with AS")
	}
	return mistake.Hintf("it could be %s", strings.Join(candidates, " or "))
}

// mention is a column's value as this block reads it, remembered as standing at a location.
func (b *block) mention(c column, via *correlation, at int32) *expr.Expr {
	return via.capture(at, c.value.Substitute(func(input *expr.Expr) *expr.Expr {
		mention := expr.Column(input.Index, input.Type)
		b.mentions[mention] = at
		return mention
	}))
}

func (b *block) mentionAll(columns []column, via *correlation, at int32) []column {
	mentioned := slices.Clone(columns)
	for i, c := range columns {
		mentioned[i].value = b.mention(c, via, at)
	}
	return mentioned
}
