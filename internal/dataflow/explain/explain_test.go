package explain

import (
	"strings"
	"testing"

	"viewd/views"
)

const tables = `CREATE TABLE orders (id int PRIMARY KEY, customer int, total int, placed timestamptz, tags text[]);
	CREATE TABLE customers (id int PRIMARY KEY, region text);`

func explain(t *testing.T, sql string) string {
	t.Helper()
	planned, err := views.Compile("test", views.File{Name: "test.sql", Text: tables + sql})
	if err != nil {
		t.Fatal(err)
	}
	return strings.Join(Lines(planned), "\n")
}

func TestPlanNamesItsColumnsAndWhoSharesAnArrangement(t *testing.T) {
	got := explain(t, `CREATE VIEW sales AS SELECT region, total FROM orders JOIN customers c ON c.id = customer;
		CREATE MATERIALIZED VIEW largest AS SELECT region, max(total) FROM sales GROUP BY region;
		CREATE MATERIALIZED VIEW revenue AS SELECT region, sum(total) FROM sales GROUP BY region`)
	for _, want := range []string{
		"revenue: upsert to topic revenue  [A",
		"└─ aggregate sum(orders.total) by customers.region  [A",
		"join on orders.customer = customers.id  [A",
		"├─ table orders (customer, total)  [A",
		"the input of: join on orders.customer = customers.id; shared by largest, revenue",
		"a running total for each group; used by revenue",
	} {
		if !strings.Contains(got, want) {
			t.Errorf("no %q in\n%s", want, got)
		}
	}
}

func TestACostLineStandsExactlyWhereCostGrows(t *testing.T) {
	for query, want := range map[string][2]string{
		"SELECT lag(total) OVER (ORDER BY placed) FROM orders":                          {"window lag(orders.total, 1, NULL) order by orders.placed"},
		"SELECT avg(total) OVER (ORDER BY placed ROWS 3 PRECEDING) FROM orders":         {"window avg(orders.total)"},
		"SELECT id FROM orders ORDER BY total DESC LIMIT 3 OFFSET 1":                    {"top 3 after 1 order by orders.total DESC"},
		"SELECT id FROM orders WHERE total > (SELECT avg(total) FROM orders)":           {"cross join", "every row of the other"},
		"SELECT tag FROM orders, unnest(tags) tag WHERE placed <= now()":                {"while orders.placed <= now()"},
		"SELECT id FROM orders EXCEPT ALL SELECT id FROM customers":                     {"repeat "},
		"SELECT rank() OVER (PARTITION BY customer ORDER BY total) FROM orders":         {"per orders.customer", "whole partition"},
		"SELECT array_agg(id ORDER BY placed) FROM orders GROUP BY customer":            {"array_agg(orders.id ORDER BY orders.placed)", "whole group"},
		"SELECT o.id FROM orders o JOIN customers c ON c.id < o.total":                  {"cross join", "every row of the other"},
		"WITH RECURSIVE r (n) AS (SELECT 1 UNION SELECT min(n) FROM r) SELECT n FROM r": {"previous iteration of r", "inside a recursion"},
	} {
		got := explain(t, "CREATE MATERIALIZED VIEW v WITH (envelope = 'diff') AS "+query)
		if step, cost := want[0], want[1]; !strings.Contains(got, step) || !strings.Contains(got, cost) || strings.Contains(got, "cost:") != (cost != "") {
			t.Errorf("%s: want %q in\n%s", query, want, got)
		}
	}
}
