//go:build integration

package views_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
)

// generator writes random queries that PostgreSQL answers without an error. Every
// relation has the number columns a, b and c, over so few values that joins match.
type generator struct {
	*rand.Rand
	names int
	ctes  []string
}

func (g *generator) pick(choices ...string) string { return choices[g.IntN(len(choices))] }

func (g *generator) name() string {
	g.names++
	return fmt.Sprint("r", g.names)
}

func (g *generator) query(depth int) string {
	if depth <= 0 {
		return "SELECT * FROM " + g.table()
	}
	switch g.IntN(12) {
	case 0, 1:
		return "(" + g.query(depth-1) + ") " + g.pick("UNION", "UNION ALL", "INTERSECT", "EXCEPT") + " (" + g.query(depth-1) + ")"
	case 2:
		name, body := g.name(), g.query(depth-1)
		defer g.declare(name)()
		return fmt.Sprintf("SELECT * FROM (WITH %s AS (%s) %s) %[1]s", name, body, g.selection(depth))
	case 3:
		return g.recursion(depth)
	}
	return g.selection(depth)
}

func (g *generator) declare(name string) (forget func()) {
	outer := g.ctes
	g.ctes = append(slices.Clip(outer), name, name, name)
	return func() { g.ctes = outer }
}

func (g *generator) table() string {
	return g.pick(append([]string{"single", "single", "pair", "log"}, g.ctes...)...)
}

func (g *generator) recursion(depth int) string {
	name, step := g.name(), g.name()
	columns := []string{name + ".a", name + ".b", step + ".a", step + ".b"}
	return fmt.Sprintf("SELECT * FROM (WITH RECURSIVE %[1]s (a, b, c) AS (SELECT a::numeric, b::numeric, 0 FROM (%[3]s) s %[4]s "+
		"SELECT %[2]s.b::numeric, %[1]s.b, %[1]s.c + 1 FROM %[1]s JOIN %[5]s %[2]s ON %[1]s.a = %[2]s.a WHERE %[1]s.c < 2 AND %[6]s) TABLE %[1]s) %[1]s",
		name, step, g.query(depth-2), g.pick("UNION", "UNION ALL"), g.pick("single", "pair"), g.condition(columns, depth-1))
}

func (g *generator) selection(depth int) string {
	from, columns := g.from(depth)
	where := g.pick("", " WHERE "+g.condition(columns, depth), " WHERE "+g.condition(columns, depth)+" AND "+g.condition(columns, 1))
	if g.IntN(3) == 0 {
		groups := []string{g.pick(columns...), g.value(columns, 1) + " + 0"}[:g.IntN(3)]
		if len(groups) > 0 {
			where += " GROUP BY " + strings.Join(groups, ", ")
		}
		columns = append(each(groups, func(group string) string { return "(" + group + ")" }), g.aggregate(columns), g.aggregate(columns))
		where += g.pick("", " HAVING "+g.condition(columns, depth))
	}
	return fmt.Sprintf("SELECT %s%s AS a, %s AS b, %s AS c FROM %s%s",
		g.pick("", "", "", "DISTINCT "), g.pick(columns...), g.value(columns, 1), g.value(columns, depth), from, where)
}

func each(items []string, convert func(string) string) (converted []string) {
	for _, item := range items {
		converted = append(converted, convert(item))
	}
	return converted
}

func (g *generator) from(depth int) (from string, columns []string) {
	for i := range 1 + g.IntN(2) + g.IntN(2)*g.IntN(2) {
		name := g.name()
		item, own := g.table()+" "+name, []string{name + ".a", name + ".b", name + ".c"}
		if g.IntN(3) == 0 {
			item = "(" + g.query(depth-1) + ") " + name
		}
		on := g.pick(append(columns, "1")...) + g.pick(" = ", " = ", " + 1 = ", " IS NOT DISTINCT FROM ") + g.pick(name+".a", g.pick(own...))
		switch columns = append(columns, own...); {
		case i == 0:
			from = item
		case i == 1 && g.IntN(4) == 0:
			from += " JOIN " + item + " USING (" + g.pick("a", "b", "b, a") + ")"
		default:
			from += " JOIN " + item + " ON " + g.pick(on, on, on+" AND "+g.condition(columns, 1), g.condition(columns, depth))
		}
	}
	return from, columns
}

func (g *generator) aggregate(columns []string) string {
	call := g.pick("count", "sum", "min", "max") + "(" + g.pick("", "", "DISTINCT ") + g.value(columns, 1) + ")"
	return g.pick(call, call, "count(*)") + g.pick("", "", " FILTER (WHERE "+g.condition(columns, 0)+")")
}

func (g *generator) value(columns []string, depth int) string {
	column := g.pick(columns...)
	if depth <= 0 {
		return g.pick(column, column, column, g.pick("0", "1", "2"))
	}
	switch g.IntN(8) {
	case 0:
		return "(" + column + g.pick(" + ", " - ") + g.value(columns, depth-1) + ")"
	case 1:
		return g.pick("coalesce", "nullif", "greatest") + "(" + column + ", " + g.value(columns, depth-1) + ")"
	case 2:
		return "(" + g.condition(columns, depth) + ")::int"
	}
	return column
}

func (g *generator) condition(columns []string, depth int) string {
	left, right := g.pick(columns...), g.value(columns, 0)
	switch choice := g.IntN(10); {
	case depth <= 0 || choice > 5:
		return left + g.pick(" = "+right, " <= "+right, " <> "+right, " IS NOT NULL", " IN (1, 2, "+right+")", " NOT BETWEEN SYMMETRIC 1 AND "+right)
	case choice == 0:
		return "(" + g.condition(columns, depth-1) + g.pick(" AND ", " OR ", " OR NOT ") + g.condition(columns, depth-1) + ")"
	case choice == 1:
		return "((" + g.condition(columns, depth-1) + ")" + g.pick(" IS NOT TRUE", " IS FALSE", " IS UNKNOWN") + ")"
	case choice == 2:
		return g.pick("", "NOT ") + "EXISTS (" + g.query(depth-1) + ")"
	case choice == 3:
		return fmt.Sprintf("CASE WHEN %s <> 0 THEN 7 %% %[1]s IN (%s) END", left, g.members(depth))
	}
	return left + g.pick("", " + 1") + g.pick(" IN (", " NOT IN (") + g.members(depth) + ")"
}

func (g *generator) members(depth int) string {
	return "SELECT " + g.pick("a", "b", "c") + " FROM (" + g.query(depth-1) + ") s" + g.pick("", " WHERE a = 1", " WHERE b > 1 AND c > 1")
}
