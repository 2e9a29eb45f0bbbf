package oracle

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
)

var (
	groupAggregates = slices.Concat(plainAggregates, orderedAggregates)
	tableColumn     = regexp.MustCompile(`^r\d+\.[a-z]+$`)
	// mayFold matches keys that PostgreSQL 15 may reduce to a constant, and then fail to make NULL in a grouping set.
	mayFold = regexp.MustCompile(`coalesce|CASE|NULL|\b(true|false|AND|OR|IN|BETWEEN)\b`)
)

func (g *generator) aggregateOf(s scope, k kind) (sql string, ok bool) {
	candidates := those(groupAggregates, func(f typedForm) bool { return f.kind.fits(k) })
	if len(candidates) == 0 {
		return "", false
	}
	return g.aggregate(s, pick(g.chooser, candidates)).sql, true
}

func (g *generator) aggregate(s scope, f typedForm) column {
	defer g.part("aggregate")()
	sql := g.call(s, f, g.pick("", "", "", "DISTINCT "), "")
	if mentions(sql, s.outer) && !mentions(sql, s.own) { // it would belong to the outer query
		s.outer, s.divisors, s.flat = nil, nil, true
		sql = g.call(s, f, "", "")
	}
	return column{sql, f.kind, true}
}

// call writes an aggregate or a window function, sometimes with a FILTER if it takes one.
func (g *generator) call(s scope, f typedForm, distinct, over string) string {
	s.depth = 1
	filter := ""
	if slices.Contains(groupAggregates, f) && g.oneIn(4) {
		plain := s // FILTER can name no aggregate
		plain.own, plain.outer = those(s.own, isPlain), those(s.outer, isPlain)
		plain.divisors = those(s.divisors, isPlain)
		if filter = g.condition(plain); g.oneIn(4) && over == "" {
			filter, s = g.guard(s)
		}
		filter = " FILTER (WHERE " + filter + ")"
	}
	const mark = "\x00" // no expression holds it, as one may hold an @
	form := strings.NewReplacer("?", distinct, "@", mark).Replace(f.form)
	return strings.Replace(g.fill(s, f.kind, form), mark, filter+over, 1)
}

func isPlain(c column) bool { return !strings.Contains(c.sql, "(") }

// grouped adds GROUP BY and HAVING. Only the keys and some aggregates can be named afterwards.
func (g *generator) grouped(in rows) rows {
	defer g.part("grouped")()
	keys := g.terms(in.scope, pick(g.chooser, []int{1, 0, 1, 1, 2, 2, 3}))
	var determined []column
	if len(in.keyed) > 0 && g.oneIn(5) {
		table := pick(g.chooser, in.keyed)
		keys, determined = table.identity, table.columns
	}
	out := rows{sql: in.sql, scope: in.scope, identity: slices.Clip(keys)}
	out.scope.own = slices.Concat(keys, determined)
	out.scope.divisors = those(in.scope.divisors, func(c column) bool { return !slices.Contains(in.scope.own, c) })
	for range 1 + g.intN(3) {
		out.scope.own = append(out.scope.own, g.aggregate(in.scope, pick(g.chooser, groupAggregates)))
	}
	if numbers := fitting(in.scope.own, integer); len(numbers) > 0 && g.oneIn(8) {
		// An aggregate of a column belongs to this query even inside a subquery.
		out.scope.own = append(out.scope.own, column{sql: "max(" + pick(g.chooser, numbers).sql + ")", kind: integer})
	}
	switch names := sqlOf(keys); {
	case len(keys) == 0:
		out.sql += " GROUP BY ()"
	case determined == nil && g.oneIn(4) && !slices.ContainsFunc(names, mayFold.MatchString):
		out.sql += " GROUP BY " + g.groupingSets(names)
		out.unsortable = strings.Contains(in.sql, " = ") || slices.ContainsFunc(names, func(name string) bool { return !tableColumn.MatchString(name) })
		level := column{"grouping(" + list(names) + ")", integer, true}
		out.scope.own, out.identity = append(out.scope.own, level), append(out.identity, level)
	default:
		out.sql += " GROUP BY " + list(names)
	}
	if g.oneIn(4) {
		out.sql += " HAVING " + g.condition(out.scope.atDepth(2))
	} else if g.oneIn(8) {
		var guard string
		guard, out.scope = g.guard(out.scope)
		out.sql += " HAVING " + guard
	}
	return out
}

func (g *generator) groupingSets(keys []string) string {
	all, first, last := list(keys), keys[0], keys[len(keys)-1]
	return g.pick("ROLLUP ("+all+")", "CUBE ("+all+")", "GROUPING SETS ("+all+")", first+", ROLLUP ("+all+")",
		fmt.Sprintf("GROUPING SETS ((%s), (%s), (), ())", all, last), fmt.Sprintf("DISTINCT ROLLUP (%s), ROLLUP (%s)", all, first))
}

// windowCalls returns a few calls, and any WINDOW clause. Those that tell peers apart share one total order:
// under two, it would be open which of two equal rows is first in each.
func (g *generator) windowCalls(in rows) (calls []column, clause string) {
	defer g.part("windows")()
	total := g.partitionBy(in.scope) + g.totalOrder(in)
	if g.oneIn(4) {
		clause, total = " WINDOW w AS ("+total+")", "w"
	}
	for range 1 + g.intN(3) {
		calls = append(calls, g.windowCall(in.scope, total))
	}
	return calls, clause
}

func (g *generator) windowCall(s scope, total string) column {
	defer g.part("window")()
	var window string
	f := pick(g.chooser, plainAggregates)
	switch g.intN(8) {
	case 0, 1, 2:
		f, window = pick(g.chooser, positionals), total+g.pick("", g.frame("ROWS", "1", "2", "0"), g.frame("GROUPS", "1", "2"))
	case 3:
		window = total + g.frame("ROWS", "1", "2", "0", "5", "40")
	case 4:
		f, window = pick(g.chooser, rankings), g.partitionBy(s)+g.orderBy(s)
	case 5:
		window = g.partitionBy(s) + g.pick("", g.orderBy(s))
	case 6:
		window = g.partitionBy(s) + g.orderBy(s) + g.pick(g.frame("GROUPS", "1", "2", "0"), g.frame("RANGE"))
	default:
		key := g.term(s)
		window = g.partitionBy(s) + "ORDER BY " + g.directed([]string{key.sql})[0] + g.frame("RANGE", rangeOffsets[key.kind]...)
	}
	return column{g.call(s, f, "", " OVER ("+window+")"), f.kind, true}
}

var rangeOffsets = map[kind][]string{
	integer: {"1", "2", "0"}, bigint: {"1", "2", "30"}, numeric: {"1", "2"}, float: {"0.5", "1"},
	timestamp: {"interval '1 minute'", "interval '150 seconds'"}, date: {"interval '1 day'", "interval '1 month'"}, interval: {"interval '1 minute'"},
}

func (g *generator) partitionBy(s scope) string {
	defer g.part("partition")()
	if terms := g.terms(s, pick(g.chooser, []int{0, 1, 1, 2})); len(terms) > 0 {
		return "PARTITION BY " + list(sqlOf(terms)) + " "
	}
	return ""
}

func (g *generator) orderBy(s scope) string {
	defer g.part("order")()
	return "ORDER BY " + list(g.directed(sqlOf(g.terms(s, 1+g.intN(2)))))
}

// totalOrder leaves ties only between rows that are equal.
func (g *generator) totalOrder(in rows) string {
	return list(append([]string{g.orderBy(in.scope)}, g.directed(sqlOf(in.identity))...))
}

func (g *generator) frame(unit string, offsets ...string) string {
	defer g.part("frame")()
	bounds := []string{"UNBOUNDED PRECEDING", "CURRENT ROW", "UNBOUNDED FOLLOWING"}
	if len(offsets) > 0 {
		bounds = []string{bounds[0], "? PRECEDING", bounds[1], "? FOLLOWING", bounds[2]}
	}
	start := g.intN(len(bounds) - 1)
	frame := fmt.Sprintf(" %s BETWEEN %s AND %s", unit, bounds[start], g.pick(bounds[max(start, 1):]...))
	for strings.Contains(frame, "?") {
		frame = strings.Replace(frame, "?", g.pick(offsets...), 1)
	}
	return frame
}
