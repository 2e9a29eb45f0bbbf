package oracle

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// column is something that an expression may name: a column, or a grouped expression, aggregate or window call.
type column struct {
	sql   string
	kind  kind
	local bool // it would mean something else inside a subquery
}

func sqlOf(columns []column) []string { return each(columns, func(c column) string { return c.sql }) }

func mentions(sql string, columns []column) bool {
	return slices.ContainsFunc(columns, func(c column) bool { return strings.Contains(sql, c.sql) })
}

// scope is what an expression or a query can see.
type scope struct {
	own, outer []column
	divisors   []column // known not to be zero here
	named      []relation
	depth      int  // levels of expression left
	flat       bool // no subqueries
}

// inner is the scope of a subquery that may name the columns of s.
func (s scope) inner() scope {
	visible := func(c column) bool { return !c.local }
	return scope{outer: slices.Concat(those(s.own, visible), s.outer), divisors: those(s.divisors, visible), named: s.named}
}

func (s scope) atDepth(depth int) scope {
	s.depth = depth
	return s
}

func fitting(columns []column, k kind) []column {
	return those(columns, func(c column) bool { return c.kind.fits(k) })
}

var (
	alternatives = regexp.MustCompile(`\{[^{}]*\|[^{}]*\}`)
	holes        = regexp.MustCompile(`\$\w+`)
)

// fill writes out a form; see forms.
func (g *generator) fill(s scope, wanted kind, form string) string {
	form = alternatives.ReplaceAllStringFunc(form, func(all string) string { return g.pick(strings.Split(all[1:len(all)-1], "|")...) })
	free, first := g.kindIn(s), ""
	return holes.ReplaceAllStringFunc(form, func(hole string) string {
		k := kind(hole[1:])
		switch k {
		case "1":
			return first
		case "T":
			k = wanted
		case "U":
			k = free
		}
		filled := g.value(s, k)
		if first == "" && hole != "$U" {
			first = filled
		}
		return filled
	})
}

// kindIn prefers the kinds that there are columns of.
func (g *generator) kindIn(s scope) kind {
	if len(s.own) == 0 || g.oneIn(6) {
		return pick(g.chooser, weightedKinds)
	}
	return pick(g.chooser, s.own).kind
}

func (g *generator) value(s scope, k kind) string {
	if k == boolean && s.depth > 0 {
		return g.condition(s)
	}
	defer g.part("value " + string(k))()
	choice := g.intN(20)
	if s.depth--; s.depth < 0 || choice < 9 {
		return g.leaf(s, k)
	}
	switch {
	case choice < 14:
		return g.fill(s, k, pick(g.chooser, forms[k]))
	case choice < 16:
		return g.fill(s, k, pick(g.chooser, formsOfAnyKind))
	case choice < 17:
		return g.guarded(s, k)
	case g.mayNest(s):
		return g.scalarSubquery(s, k)
	}
	return g.leaf(s, k)
}

func (g *generator) leaf(s scope, k kind) string {
	own, outer := fitting(s.own, k), fitting(s.outer, k)
	switch choice := g.intN(24); {
	case choice == 23:
		return "NULL::" + k.sql()
	case choice >= 12 && g.fallible && len(own) > 0 && (k == integer || k == bigint):
		return fmt.Sprintf("(%s + 1 / (%[1]s - %s))", pick(g.chooser, own).sql, poison)
	case choice >= 20:
	case choice >= 10 && len(s.divisors) > 0 && integer.fits(k):
		return "(6 / " + pick(g.chooser, s.divisors).sql + ")"
	case len(outer) > 0 && (choice >= 16 || len(own) == 0):
		return pick(g.chooser, outer).sql
	case len(own) > 0:
		return pick(g.chooser, own).sql
	}
	return pick(g.chooser, literals[k])
}

// guard returns a condition, and the scope in which it is known to hold.
func (g *generator) guard(s scope) (string, scope) {
	candidates := fitting(s.own, integer)
	if len(candidates) == 0 {
		return "true", s
	}
	divisor := pick(g.chooser, candidates)
	s.divisors = append(slices.Clip(s.divisors), divisor)
	if !s.flat && g.oneIn(4) {
		return divisor.sql + g.pick(" IN (SELECT id FROM single WHERE id > 0)", " > (SELECT count(*) FROM bag WHERE a = 0)"), s
	}
	return divisor.sql + g.pick(" <> 0", " > 0"), s
}

func (g *generator) guarded(s scope, k kind) string {
	condition, inside := g.guard(s)
	return fmt.Sprintf("CASE WHEN %s THEN %s END", condition, g.value(inside.atDepth(s.depth+1), k))
}

func (g *generator) condition(s scope) string {
	defer g.part("condition")()
	choice := g.intN(20)
	s.depth--
	switch {
	case choice < 6 || s.depth < 0:
	case choice < 9:
		return g.fill(s, boolean, pick(g.chooser, forms[boolean]))
	case choice < 12:
		return "(" + g.pick("", "", "NOT ") + g.condition(s) + g.pick(" OR ", " OR ", " AND ") + g.condition(s) + ")"
	case choice < 13:
		return g.guarded(s, boolean)
	case g.mayNest(s):
		return "(" + g.subqueryCondition(s) + ")"
	}
	k := g.kindIn(s)
	left := g.value(s, k)
	s.own = those(s.own, func(c column) bool { return c.sql != left })
	return "(" + left + " " + g.comparison() + " " + g.value(s, k) + ")"
}

// comparison leans to those that often hold, so that few answers are empty.
func (g *generator) comparison() string {
	return g.pick("=", "<=", "<>", ">", ">=", "<", "<=", "<>", ">=")
}

func (g *generator) clockFilter(s scope) string {
	defer g.part("clock")()
	s.depth = 1
	filter := g.fill(s, boolean, pick(g.chooser, clockFilters))
	switch g.intN(8) {
	case 5:
		return "NOT (" + filter + ")"
	case 6:
		return "(" + filter + " OR " + g.condition(s) + ")"
	case 7:
		return "CASE WHEN " + filter + " THEN " + g.condition(s) + " ELSE " + g.condition(s) + " END"
	}
	return filter
}

// link compares a column of each side, as a join or a correlation does.
func (g *generator) link(s scope, left, right []column) string {
	defer g.part("link")()
	k := integer
	if g.oneIn(4) {
		k = pick(g.chooser, left).kind
	}
	if k.fits(numeric) && g.oneIn(3) {
		k = numeric
	}
	side := func(columns []column) string {
		if len(fitting(columns, k)) == 0 || g.oneIn(6) {
			return g.value(scope{own: columns, named: s.named, depth: 1, flat: true}, k)
		}
		return pick(g.chooser, fitting(columns, k)).sql
	}
	return side(left) + g.pick(" = ", " = ", " = ", " = ", " = ", " <= ", " > ", " <> ", " IS NOT DISTINCT FROM ") + side(right)
}

// term is an expression to group or order by. It is never a bare constant, which would be taken for a position.
func (g *generator) term(s scope) column {
	defer g.part("term")()
	term := pick(g.chooser, s.own)
	if g.oneIn(4) {
		s.flat, s.depth = true, 1
		if sql := g.value(s, term.kind); !slices.Contains(literals[term.kind], sql) && mentions(sql, s.own) && sql != term.sql {
			return column{sql, term.kind, true}
		}
	}
	term.local = term.local || strings.Contains(term.sql, "::")
	return term
}

func (g *generator) terms(s scope, count int) (terms []column) {
	for range count {
		if term := g.term(s); !slices.Contains(sqlOf(terms), term.sql) {
			terms = append(terms, term)
		}
	}
	return terms
}

func (g *generator) directed(terms []string) []string {
	return each(terms, func(term string) string {
		return term + g.pick("", "", "", " DESC", " DESC", " NULLS FIRST", " DESC NULLS LAST")
	})
}

func (g *generator) mayNest(s scope) bool { return !s.flat && g.tablesLeft > 0 }

func (g *generator) subqueryCondition(s scope) string {
	k := g.kindIn(s)
	switch g.intN(8) {
	case 0, 1, 2:
		return g.pick("", "NOT ") + "EXISTS (" + g.query(s.inner(), nil).sql + ")"
	case 3, 4:
		return g.value(s, k) + g.pick(" IN (", " NOT IN (") + g.query(s.inner(), []kind{k}).sql + ")"
	case 5:
		return g.value(s, k) + " " + g.comparison() + g.pick(" ANY (", " ALL (") + g.query(s.inner(), []kind{k}).sql + ")"
	case 6:
		return g.fill(s, k, "($int, $T) {IN|NOT IN|IN|NOT IN|< ANY|>= ALL} (") + g.query(s.inner(), []kind{integer, k}).sql + ")"
	}
	return g.value(s, k) + " " + g.comparison() + " " + g.scalarSubquery(s, k)
}

// scalarSubquery never has two rows where it is evaluated.
func (g *generator) scalarSubquery(s scope, k kind) string {
	defer g.part("scalar " + string(k))()
	inner := s.inner()
	switch g.intN(8) {
	case 0, 1, 2, 3:
		rows := g.filtered(inner)
		if aggregate, ok := g.aggregateOf(rows.scope, k); ok {
			return "(SELECT " + aggregate + " " + rows.sql + ")"
		}
	case 4:
		if g.fallible && integer.fits(k) {
			return "coalesce((SELECT a FROM bag WHERE a = " + poison + "), " + g.leaf(s, k) + ")"
		}
		key, row := g.value(inner.atDepth(1), integer), g.table(g.schema.relation("single"))
		inner.own = row.columns
		return fmt.Sprintf("(SELECT %s FROM %s WHERE %s = %s)", g.value(inner.atDepth(1), k), row.sql, row.identity[0].sql, key)
	case 5:
		rows := g.filtered(inner)
		return fmt.Sprintf("CASE WHEN (SELECT count(*) %s) < 2 THEN (SELECT %s %[1]s) END", rows.sql, g.value(rows.scope.atDepth(1), k))
	}
	if k == integers {
		return "ARRAY(SELECT c1::int FROM (" + g.query(inner, []kind{integer}).sql + ") elements ORDER BY 1" + g.pick(")", " DESC)")
	}
	return "(SELECT c1 FROM (" + g.query(inner, []kind{k}).sql + ") sorted ORDER BY " + g.directed([]string{"1"})[0] + g.pick(" LIMIT 1)", " LIMIT 1 OFFSET 1)")
}
