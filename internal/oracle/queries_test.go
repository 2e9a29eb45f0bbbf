package oracle

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
)

// generator writes queries whose answer PostgreSQL defines and that fail only on poison. Every
// alias is used once, and the columns of every query are c1, c2 and so on.
type generator struct {
	*chooser
	schema     *schema
	size       size
	fallible   bool // whether the query may fail on poison
	aliases    int
	tablesLeft int // which bounds the size of a query and of its answer
}

// generated is a query with the choices that led to it.
type generated struct {
	sql     string
	size    size
	choices *choices
}

// generate draws a query from rng, or without one replays script.
func generate(tables *schema, z size, rng *rand.Rand, script *choices) generated {
	g := &generator{chooser: &chooser{rng, script, &choices{}}, schema: tables, size: z}
	g.fallible = g.oneIn(4)
	g.tablesLeft = min(2+g.intN(5), z.tables)
	return generated{g.query(scope{}, nil).sql, z, g.record}
}

// relation is a query, or the name of a table or of a WITH query.
type relation struct {
	sql   string
	kinds []kind
	names []string // nil for c1, c2 and so on
	key   []int    // nil without a primary key
}

// rows is a query from FROM on. Rows that agree on the identity agree on everything.
type rows struct {
	sql      string
	scope    scope
	identity []column
	keyed    []source
	// unsortable marks grouping sets over expressions or equalities. PostgreSQL 15 drops a sort key
	// that it can prove constant or equal to another, though a grouping set may have made one of them NULL.
	unsortable bool
}

func list(items []string) string { return strings.Join(items, ", ") }

func numbered(prefix string, count int) []string {
	names := make([]string, count)
	for i := range names {
		names[i] = prefix + strconv.Itoa(i+1)
	}
	return names
}

func (g *generator) alias() string {
	g.aliases++
	return "r" + strconv.Itoa(g.aliases)
}

// query has columns of the wanted kinds, or of any if none is wanted.
func (g *generator) query(s scope, wanted []kind) relation {
	defer g.part("query")()
	switch choice := g.intN(24); {
	case choice < 16 || g.tablesLeft < 2:
	case choice < 20:
		return g.setOperation(s, wanted)
	case choice < 22:
		name, body := g.alias(), g.query(s, nil)
		return g.with(s, wanted, relation{sql: name, kinds: body.kinds}, name+g.pick(" AS (", " AS MATERIALIZED (")+body.sql+")")
	default:
		return g.recursion(s, wanted)
	}
	return g.selection(s, wanted)
}

func (g *generator) setOperation(s scope, wanted []kind) relation {
	if wanted == nil {
		wanted = g.someKinds()
	}
	g.tablesLeft-- // for the right side
	left := g.query(s, wanted)
	g.tablesLeft++
	operator := g.pick("UNION ALL", "UNION ALL", "UNION", "UNION", "INTERSECT", "INTERSECT ALL", "EXCEPT", "EXCEPT ALL")
	left.sql = fmt.Sprintf("(%s) %s (%s)", left.sql, operator, g.query(s, wanted).sql)
	if g.oneIn(6) {
		left.sql += g.limit(nil, len(wanted))
	}
	return left
}

func (g *generator) someKinds() []kind {
	kinds := []kind{integer}
	for range g.intN(3) {
		kinds = append(kinds, pick(g.chooser, weightedKinds))
	}
	return kinds
}

func (g *generator) with(s scope, wanted []kind, named relation, definition string) relation {
	s.named = append(slices.Clip(s.named), named)
	body := g.selection(s, wanted)
	body.sql = "WITH " + definition + " " + body.sql
	return body
}

// recursion ends because it counts its rounds, or because UNION exhausts a few remainders.
func (g *generator) recursion(s scope, wanted []kind) relation {
	self := relation{sql: g.alias(), kinds: []kind{integer, integer}}
	g.tablesLeft-- // for the step
	start := g.query(s, []kind{integer}).sql
	previous := g.aliased(self.sql, self)
	g.tablesLeft++
	step := g.joinOf(s, previous, g.pick("JOIN", "JOIN", "LEFT JOIN"))
	inside := s
	inside.own, inside.depth = step.columns, 1
	union, second, stop := "UNION", "("+g.value(inside, integer)+" % 3)::int", g.condition(inside)
	if round := previous.columns[1].sql; g.oneIn(2) {
		union, second, stop = g.pick("UNION", "UNION ALL"), round+" + 1", round+" < 2"
	}
	return g.with(s, wanted, self, fmt.Sprintf("RECURSIVE %s (c1, c2) AS (SELECT c1::int, 0 FROM (%s) seed %s SELECT (%s %% 4)::int, %s FROM %s WHERE %s)",
		self.sql, start, union, g.value(inside, integer), second, step.sql, stop))
}

// filtered is FROM and WHERE.
func (g *generator) filtered(s scope) rows {
	defer g.part("filtered")()
	from := g.from(s)
	s.own, s.depth = from.columns, 2
	var conditions []string
	if len(s.outer) > 0 && !g.oneIn(4) {
		conditions = append(conditions, g.link(s, s.own, s.outer))
	}
	for range pick(g.chooser, []int{0, 0, 0, 0, 1, 1, 1, 2}) {
		conditions = append(conditions, g.condition(s))
	}
	if len(fitting(s.own, timestamp)) > 0 && g.oneIn(8) {
		conditions = append(conditions, g.clockFilter(s))
	}
	if g.oneIn(7) {
		var guard string
		guard, s = g.guard(s)
		conditions = append(conditions, guard)
	}
	if len(conditions) > 0 {
		from.sql += " WHERE " + strings.Join(conditions, " AND ")
	}
	return rows{sql: "FROM " + from.sql, scope: s, identity: from.identity, keyed: from.keyed}
}

func (g *generator) selection(s scope, wanted []kind) relation {
	defer g.part("selection")()
	in := g.filtered(s)
	if g.oneIn(4) {
		in = g.grouped(in)
	}
	var windows []column
	if !in.unsortable && (g.oneIn(5) || g.size == long && g.oneIn(2)) {
		var clause string
		windows, clause = g.windowCalls(in)
		in.sql += clause
	}
	outputs := g.outputs(in, windows, wanted)
	expands := wanted == nil && g.oneIn(16)
	if expands {
		outputs = append(outputs, column{sql: g.fill(in.scope.atDepth(1), integer, "{unnest($ints)|generate_series(0, ($int % 3)::int) + 1}"), kind: integer})
	}
	named := make([]string, len(outputs))
	for i, name := range numbered("c", len(outputs)) {
		named[i] = outputs[i].sql + " AS " + name
	}
	distinct, ending := g.ending(in, len(outputs), expands)
	return relation{sql: "SELECT " + distinct + list(named) + " " + in.sql + ending, kinds: each(outputs, func(c column) kind { return c.kind })}
}

func (g *generator) outputs(in rows, windows []column, wanted []kind) (outputs []column) {
	defer g.part("outputs")()
	s := in.scope.atDepth(2)
	if wanted != nil {
		s.own = slices.Concat(s.own, windows, windows, windows)
		return each(wanted, func(k kind) column { return column{sql: g.value(s, k), kind: k} })
	}
	if len(in.identity) <= 4 && g.oneIn(2) { // so that there is a key to infer
		outputs = slices.Clone(in.identity)
	}
	for range 1 + g.intN(3) {
		output := pick(g.chooser, s.own)
		if g.oneIn(2) {
			output.kind = g.kindIn(s)
			output.sql = g.value(s, output.kind)
		}
		outputs = append(outputs, output)
	}
	return append(outputs, windows...)
}

// ending is what follows SELECT, and what ends the query, to keep only some of its rows.
func (g *generator) ending(in rows, width int, expands bool) (distinct, ending string) {
	defer g.part("ending")()
	s := in.scope
	switch choice := g.intN(20); {
	case choice < 13 || in.unsortable:
		return "", ""
	case choice < 15:
		return "DISTINCT ", ""
	case choice < 16:
		return "DISTINCT ", g.limit(nil, width)
	case choice < 18 || expands:
		return "", g.limit(sqlOf(g.terms(s, g.intN(2))), width)
	}
	keys := sqlOf(g.terms(s, 1+g.intN(2)))
	order := slices.Concat(keys, sqlOf(g.terms(s, g.intN(2))), numbered("", width))
	return "DISTINCT ON (" + list(keys) + ") ", " ORDER BY " + list(g.directed(order)) + g.pick("", "", "", " LIMIT 2")
}

// limit orders by every output column at last, unless it keeps all ties.
func (g *generator) limit(first []string, width int) string {
	order := g.directed(append(first, numbered("", width)...))
	if g.size == long && g.oneIn(2) {
		return " ORDER BY " + list(order) + " LIMIT " + g.pick("10", "40", "100") + g.pick("", " OFFSET 7", " OFFSET 70")
	}
	if g.oneIn(4) {
		return " ORDER BY " + order[0] + " FETCH FIRST " + g.pick("1", "2", "3") + " ROWS WITH TIES"
	}
	return " ORDER BY " + list(order) + g.pick(" LIMIT 1", " LIMIT 2", " LIMIT 3", " LIMIT 2 OFFSET 1", " OFFSET 2", " LIMIT 5", " LIMIT 0",
		" LIMIT ALL", " OFFSET 1 FETCH FIRST 1 ROW WITH TIES")
}
