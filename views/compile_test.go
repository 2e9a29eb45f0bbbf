package views_test

import (
	"errors"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"viewd/internal/expr"
	"viewd/internal/plan"
	"viewd/internal/row"
	"viewd/views"
)

var update = flag.Bool("update", false, "write the results into testdata")

// TestCases runs testdata/*.txt. A case is a line "== mode title", SQL, a line
// "--" and the result. The mode says what is printed: columns, plan or options.
// SQL that does not start with CREATE is a query, or one on each line after
// "== each title". Unless it creates tables, a case has those of schema.sql.
func TestCases(t *testing.T) {
	paths, err := filepath.Glob("testdata/*.txt")
	if err != nil || len(paths) == 0 {
		t.Fatalf("no cases: %v", err)
	}
	for _, path := range paths {
		var updated []string
		for _, text := range strings.Split("\n"+read(t, path), "\n== ")[1:] {
			input, want, _ := strings.Cut(text, "\n--\n")
			heading, sql, _ := strings.Cut(strings.TrimSpace(input), "\n")
			mode, title, _ := strings.Cut(heading, " ")
			t.Run(filepath.Base(path)+"/"+title, func(t *testing.T) {
				got := runCase(t, mode, sql)
				if updated = append(updated, "== "+heading+"\n"+sql+"\n--\n"+got); got != want && !*update {
					t.Errorf("%s\ngot:\n%swant:\n%s", sql, got, want)
				}
			})
		}
		if *update && len(updated) == strings.Count("\n"+read(t, path), "\n== ") {
			write(t, path, strings.Join(updated, "\n"))
		}
	}
}

func read(t *testing.T, path string) string {
	t.Helper()
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func write(t *testing.T, path, text string) {
	t.Helper()
	if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o750), os.WriteFile(path, []byte(text), 0o600)); err != nil {
		t.Fatal(err)
	}
}

func compile(t *testing.T, sql string) (*plan.Pipeline, error) {
	t.Helper()
	if !strings.HasPrefix(sql, "CREATE") {
		sql = "CREATE MATERIALIZED VIEW v WITH (envelope = 'diff') AS\n" + sql
	}
	files := []views.File{{Name: "v.sql", Text: sql}}
	if !strings.Contains(sql, "CREATE TABLE") {
		files = append(files, views.File{Name: "schema.sql", Text: read(t, "testdata/schema.sql")})
	}
	pipeline, err := views.Compile("farm", files...)
	if _, located := errors.AsType[*views.Mistake](err); err != nil && !located {
		t.Errorf("the error has no position: %v", err)
	}
	if err == nil {
		for _, view := range pipeline.Views {
			checkNode(t, view.Query, map[plan.Node]bool{})
		}
	}
	return pipeline, err
}

func runCase(t *testing.T, mode, sql string) string {
	t.Helper()
	if mode == "each" {
		var results strings.Builder
		for line := range strings.Lines(sql) {
			results.WriteString(runCase(t, "columns", strings.TrimSpace(line)))
		}
		return results.String()
	}
	pipeline, err := compile(t, sql)
	if err != nil {
		return err.Error() + "\n"
	}
	o := &outline{readers: map[plan.Node]int{}, labels: map[plan.Node]int{}}
	for _, table := range pipeline.Tables {
		if mode == "options" {
			o.table(table)
		}
	}
	for _, view := range pipeline.Views {
		o.count(view.Query)
	}
	for _, view := range pipeline.Views {
		switch o.heading(view); mode {
		case "options":
			o.output(view)
		case "plan":
			o.node(view.Query, 1)
		}
	}
	return o.String()
}

func kinds(types []row.Type) string {
	return list(types, func(t row.Type) string { return t.Kind.String() })
}

// checkNode holds a plan to what package plan promises the engine.
func checkNode(t *testing.T, node plan.Node, seen map[plan.Node]bool) {
	t.Helper()
	if seen[node] {
		return
	}
	seen[node] = true
	if slices.Contains(node.Types(), row.Type{}) {
		t.Errorf("%s has an untyped column", describe(node))
	}
	switch n := node.(type) {
	case *plan.Project:
		checkReads(t, n.Input, n.Exprs...)
	case *plan.Filter:
		checkReads(t, n.Input, n.Conditions...)
	case *plan.Join:
		for _, key := range n.Keys {
			checkReads(t, n.Left, key.Left)
			checkReads(t, n.Right, key.Right)
		}
	case *plan.Aggregate:
		checkReads(t, n.Input, n.GroupBy...)
		for _, call := range n.Calls {
			checkReads(t, n.Input, call.Arg)
		}
	case *plan.Union:
		for _, part := range n.Parts {
			if kinds(part.Types()) != kinds(n.Columns) {
				t.Errorf("a union of (%s) has a part of (%s)", kinds(n.Columns), kinds(part.Types()))
			}
		}
	case *plan.Fixpoint:
		if body := n.Recursion.Bodies[n.Index]; kinds(body.Types()) != kinds(n.Types()) {
			t.Errorf("a recursion of (%s) has a body of (%s)", kinds(n.Types()), kinds(body.Types()))
		}
	}
	for _, input := range node.Inputs() {
		checkNode(t, input, seen)
	}
}

func checkReads(t *testing.T, input plan.Node, exprs ...*expr.Expr) {
	t.Helper()
	types := input.Types()
	for _, e := range exprs {
		e.Substitute(func(column *expr.Expr) *expr.Expr {
			if column.Index >= len(types) || types[column.Index].Kind != column.Type.Kind {
				t.Errorf("%s reads %s as %s from (%s)", e, column, column.Type, kinds(types))
			}
			return column
		})
	}
}

func TestStatementsPastTheBoundsAreRefused(t *testing.T) {
	shapes := map[string]func(n int) string{
		"operators": func(n int) string { return "SELECT 1" + strings.Repeat("+1", n) },
		"brackets":  func(n int) string { return "SELECT " + strings.Repeat("(", n) + "1" + strings.Repeat(")", n) },
		"calls":     func(n int) string { return "SELECT " + strings.Repeat("abs(", n) + "1" + strings.Repeat(")", n) },
		"casts":     func(n int) string { return "SELECT 1" + strings.Repeat("::int4", n) },
		"negations": func(n int) string { return "SELECT " + strings.Repeat("NOT ", n) + "true" },
		"cases": func(n int) string {
			return "SELECT " + strings.Repeat("CASE WHEN true THEN ", n) + "1" + strings.Repeat(" END", n)
		},
		"unions": func(n int) string { return "SELECT 1 a, 2 b" + strings.Repeat(" UNION SELECT 1, 2", n) },
		"subqueries": func(n int) string {
			return strings.Repeat("SELECT 1 FROM (", n) + "SELECT 1" + strings.Repeat(") x", n)
		},
		"exists": func(n int) string {
			return strings.Repeat("SELECT 1 WHERE 1=2 OR 1=1 AND EXISTS (", n) + "SELECT 1" + strings.Repeat(")", n)
		},
		"joins": func(n int) string {
			return "SELECT 1 FROM (SELECT) x" + strings.Repeat(" JOIN (SELECT) ON true AND true", n)
		},
		"labels":   func(n int) string { return "SELECT 1 FROM (SELECT 1 AS or) x WHERE 1 = 1" + strings.Repeat("+x.or", n) },
		"betweens": func(n int) string { return "SELECT true" + strings.Repeat(" BETWEEN true AND true IS NULL", n) },
	}
	for name, shape := range shapes {
		t.Run(name, func(t *testing.T) {
			tooDeep := func(n int) bool {
				_, err := views.Compile("farm", views.File{Name: "v.sql", Text: "CREATE VIEW v AS " + shape(n)})
				return strings.Contains(fmt.Sprint(err), "levels deep")
			}
			if !tooDeep(5000) || tooDeep(50) {
				t.Fatal("the bound is not between 50 and 5000 levels")
			}
			// The search parses the deepest statement that is let through.
			for low, high := 50, 600; low+1 < high; {
				if middle := (low + high) / 2; tooDeep(middle) {
					high = middle
				} else {
					low = middle
				}
			}
		})
	}
	_, err := compile(t, "SELECT '"+strings.Repeat("x", 1<<20)+"'")
	if !strings.Contains(fmt.Sprint(err), "v.sql:1:1: the statement is longer than 1 MiB") {
		t.Errorf("a long statement gave %.200v", err)
	}
}

// numbered repeats a format with the numbers from 0 up to n.
func numbered(format string, n int) string {
	var text strings.Builder
	for i := range n {
		fmt.Fprintf(&text, format, i)
	}
	return text.String()
}

func TestQueriesThatPlanTooLargeAreRefused(t *testing.T) {
	for want, sql := range map[string]string{
		"at most 128 tables":           "SELECT 1 FROM goats" + strings.Repeat(", (SELECT)", 128),
		"at most 128 subqueries":       "SELECT 1 WHERE true" + numbered(" AND 1 IN (SELECT %d)", 129),
		"at most 4096 aggregates":      "SELECT coalesce(0" + numbered(", sum(tag + %d)", 4097) + ") FROM goats",
		"subqueries once written out":  "SELECT " + strings.Repeat("(SELECT variance(tag + ", 30) + "1" + strings.Repeat(") FILTER (WHERE tag > 0) FROM goats)", 30),
		"at most 256 grouping sets":    "SELECT 1 FROM goats GROUP BY CUBE (tag" + numbered(", tag + %d", 100) + ")",
		"at most 64 different windows": "SELECT 1" + numbered(" + rank() OVER (ORDER BY tag + %d)", 65) + " FROM goats",
		"at most 16 comparisons":       "SELECT 1 FROM bleats WHERE false" + numbered(" OR heard > now() - interval '%d days'", 17),
		"parts once written out":       "SELECT " + strings.Repeat("(", 40) + "heated" + strings.Repeat(" IN (true, false))", 40) + " FROM barns",
	} {
		if _, err := compile(t, sql); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestLongListsAreNotDeep(t *testing.T) {
	sql := "SELECT tag FROM goats WHERE tag IN (0" + strings.Repeat(", -1", 2000) + ")" + strings.Repeat(" OR tag BETWEEN 1 AND 2", 2000)
	if _, err := compile(t, sql); err != nil {
		t.Fatal(err)
	}
}

func TestSharedViewsStayShared(t *testing.T) {
	const levels = 60
	for _, query := range []string{
		"SELECT a.tag FROM v%[1]d a JOIN v%[1]d b USING (tag) WHERE a.tag > 1",
		"SELECT 1 AS tag FROM v%[1]d a, v%[1]d b",
		"SELECT tag FROM v%[1]d UNION ALL SELECT tag FROM v%[1]d",
		"SELECT tag FROM v%[1]d WHERE tag NOT IN (SELECT tag FROM v%[1]d)",
	} {
		var sql strings.Builder
		sql.WriteString("CREATE VIEW v0 AS SELECT tag FROM goats;")
		for i := range levels {
			fmt.Fprintf(&sql, "CREATE VIEW v%[2]d AS "+query+";", i, i+1)
		}
		fmt.Fprintf(&sql, "CREATE MATERIALIZED VIEW n AS SELECT count(*) FROM v%d", levels)
		pipeline, err := compile(t, sql.String())
		if err != nil {
			t.Fatal(err)
		}
		o := &outline{readers: map[plan.Node]int{}}
		if o.count(pipeline.Views[0].Query); len(o.readers) > 20*levels {
			t.Errorf("%s: %d nodes for %d views", query, len(o.readers), levels)
		}
	}
}

func TestChainInAnyOrderHasNoCrossProduct(t *testing.T) {
	const tables = 60
	var from, where []string
	for i := range tables {
		from = append(from, fmt.Sprintf("goats g%d", i*7%tables))
		where = append(where, fmt.Sprintf("g%d.dam = g%d.tag", i, i+1))
	}
	pipeline, err := compile(t, "SELECT g0.tag FROM "+strings.Join(from, ", ")+" WHERE "+strings.Join(where[:tables-1], " AND "))
	if err != nil {
		t.Fatal(err)
	}
	o := &outline{readers: map[plan.Node]int{}}
	o.count(pipeline.Views[0].Query)
	keys := 0
	for node := range o.readers {
		if join, ok := node.(*plan.Join); ok && len(join.Keys) == 1 {
			keys++
		}
	}
	if keys != tables-1 || !pipeline.Views[0].KeyKnown {
		t.Errorf("%d joins on a key, want %d; key known: %t", keys, tables-1, pipeline.Views[0].KeyKnown)
	}
}
