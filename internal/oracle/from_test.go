package oracle

import (
	"fmt"
	"slices"
	"strings"
)

// source is an item of FROM. Rows that agree on the identity agree on everything.
type source struct {
	sql               string
	columns, identity []column
	keyed             []source // its tables that have a primary key
}

// aliased names a relation's columns; sql is what stands before the alias.
func (g *generator) aliased(sql string, r relation) source {
	alias, names := g.alias(), r.names
	if names == nil {
		names = numbered("c", len(r.kinds))
	}
	item := source{sql: sql + " " + alias}
	for i, name := range names {
		item.columns = append(item.columns, column{sql: alias + "." + name, kind: r.kinds[i]})
	}
	if item.identity = item.columns; r.key != nil {
		item.identity = each(r.key, func(i int) column { return item.columns[i] })
	}
	return item
}

// renamed is aliased for what has no columns c1, c2 and so on of its own.
func (g *generator) renamed(sql string, kinds []kind) source {
	item := g.aliased(sql, relation{kinds: kinds})
	item.sql += " (" + list(numbered("c", len(kinds))) + ")"
	return item
}

func (g *generator) table(r relation) source {
	g.tablesLeft--
	item := g.aliased(r.sql, r)
	if r.key != nil {
		item.keyed = []source{item}
	}
	alias := strings.TrimPrefix(item.sql, r.sql+" ")
	switch choice := g.intN(8); {
	case choice > 4 && slices.Contains(r.names, "n"): // only here is it defined whether a numeric is 1.0 or 1.00
		return item.with(column{sql: alias + ".n::text", kind: text})
	case choice == 4 && r.key != nil:
		return item.with(column{sql: "(to_jsonb(" + alias + ") -> 'a' IS NULL)::int", kind: integer})
	}
	return item
}

// with adds an expression that is then used like a column.
func (item source) with(c column) source {
	item.columns, item.identity = append(slices.Clip(item.columns), c), append(slices.Clip(item.identity), c)
	return item
}

func (g *generator) from(s scope) source {
	defer g.part("from")()
	from := g.item(s)
	for g.tablesLeft > 0 && g.intN(5) > 2 {
		from = g.joinOf(s, from, g.pick("JOIN", "JOIN", "LEFT JOIN", "LEFT JOIN", "LEFT JOIN", "RIGHT JOIN", "FULL JOIN", "FULL JOIN", "CROSS JOIN"))
	}
	if g.tablesLeft > 0 && g.oneIn(12) {
		from = g.joinOf(s, from, ",")
	}
	return from
}

func (g *generator) joinOf(s scope, left source, join string) source {
	defer g.part("join")()
	right := g.rightSide(s, left, join != "RIGHT JOIN" && join != "FULL JOIN")
	both := source{
		left.sql + " " + join + " " + right.sql,
		slices.Concat(left.columns, right.columns), slices.Concat(left.identity, right.identity), slices.Concat(left.keyed, right.keyed),
	}
	if join == "," || join == "CROSS JOIN" {
		return both
	}
	both.sql += " ON "
	if join == "FULL JOIN" { // PostgreSQL needs an equality to run one, and this one always holds
		both.sql += postgresOnly(fmt.Sprintf("0 * num_nulls(%s) = 0 * num_nulls(%s) AND", left.columns[0].sql, right.columns[0].sql))
	}
	s.own, s.depth = both.columns, 1
	switch link := g.link(s, left.columns, right.columns); g.intN(10) {
	case 5, 6:
		both.sql += link + " AND " + g.condition(s)
	case 7:
		both.sql += "(" + link + g.pick(" AND ", " OR ") + g.link(s, left.columns, right.columns) + ")"
	case 8:
		both.sql += g.condition(s.atDepth(2))
	case 9:
		both.sql += g.pick("true", "true", "false")
	default:
		both.sql += link
	}
	return both
}

func (g *generator) rightSide(s scope, left source, mayBeLateral bool) source {
	beside := s
	beside.own = left.columns
	switch choice := g.intN(12); {
	case choice == 11 && g.tablesLeft > 1:
		nested := g.joinOf(s, g.item(s), g.pick("JOIN", "LEFT JOIN", "RIGHT JOIN", "FULL JOIN"))
		nested.sql = "(" + nested.sql + ")"
		return nested
	case choice == 10 && mayBeLateral:
		return g.setFunction(beside.inner())
	case choice >= 7 && mayBeLateral:
		inner := g.query(beside.inner(), nil)
		return g.aliased("LATERAL ("+inner.sql+")", inner)
	}
	return g.item(s)
}

func (g *generator) item(s scope) source {
	defer g.part("item")()
	switch choice := g.intN(32); {
	case len(s.named) > 0 && choice%2 == 1:
		return g.table(pick(g.chooser, s.named))
	case choice < 20 || g.tablesLeft <= 0 || g.aliases > maxAliases:
		return g.table(pick(g.chooser, g.schema.relations))
	case choice < 27:
		g.aliases++
		inner := g.query(s, nil)
		return g.aliased("("+inner.sql+")", inner)
	case choice < 28:
		return g.ranked(s)
	case choice < 29:
		return g.values(s)
	case choice < 30:
		return g.setFunction(s)
	case g.size == long:
		return g.ranked(s)
	}
	return g.joinUsing(s)
}

// maxAliases ends a chain of subqueries that each read only the next.
const maxAliases = 12

func (g *generator) values(s scope) source {
	g.tablesLeft--
	kinds := g.someKinds()
	tuple := func() string {
		return list(each(kinds, func(k kind) string { return g.value(s.atDepth(g.intN(2)), k) }))
	}
	if g.oneIn(2) {
		return g.renamed("(SELECT "+tuple()+g.pick("", " WHERE "+g.condition(s.atDepth(2)))+")", kinds)
	}
	tuples := make([]string, 1+g.intN(3))
	for i := range tuples {
		tuples[i] = "(" + tuple() + ")"
	}
	return g.renamed("(VALUES "+list(tuples)+")", kinds)
}

func (g *generator) setFunction(s scope) source {
	g.tablesLeft--
	f := pick(g.chooser, setFunctions)
	return g.renamed(g.fill(s.atDepth(1), "", f.form), f.kinds)
}

func (g *generator) joinUsing(s scope) source {
	g.aliases++
	left, right := pick(g.chooser, weightedKinds), pick(g.chooser, weightedKinds)
	join := g.pick("JOIN", "LEFT JOIN", "RIGHT JOIN", "FULL JOIN")
	return g.renamed(fmt.Sprintf(g.pick("((%s) one (k, x) %s (%s) other (k, y) USING (k))", "((%s) one (k, x) NATURAL %s (%s) other (k, y))"),
		g.query(s, []kind{integer, left}).sql, join, g.query(s, []kind{pick(g.chooser, []kind{integer, numeric}), right}).sql), []kind{numeric, left, right})
}

// ranked is the first rows of each partition, written with a window function.
func (g *generator) ranked(s scope) source {
	g.aliases++
	in := g.filtered(s)
	kept := g.terms(in.scope, 2)
	window := g.partitionBy(in.scope)
	call := g.pick("row_number() OVER ("+window+g.totalOrder(in)+")", g.pick("rank", "dense_rank")+"() OVER ("+window+g.orderBy(in.scope)+")")
	kinds := append(each(kept, func(c column) kind { return c.kind }), bigint)
	selected := "*"
	if g.oneIn(2) {
		selected, kinds = list(numbered("c", len(kept))), kinds[:len(kept)]
	}
	return g.renamed(fmt.Sprintf("(SELECT %s FROM (SELECT %s, %s %s) ranked (%s, place) WHERE %s)", selected, list(sqlOf(kept)), call, in.sql,
		list(numbered("c", len(kept))), g.pick("place <= 2", "place = 1", "place < 3", "2 >= place", "place = 2", "place BETWEEN 2 AND 3")), kinds)
}
