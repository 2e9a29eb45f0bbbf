package views_test

import (
	"strings"
	"testing"
)

func TestAppendIsOnlyForViewsThatNeverRetract(t *testing.T) {
	const tables = "CREATE TABLE e (a int, b int, n numeric, at timestamptz); CREATE TABLE k (a int PRIMARY KEY); CREATE TABLE d (a int) WITH (envelope = 'diff');\n"
	const reach = "WITH RECURSIVE r (a) AS (SELECT 1 UNION SELECT e.b FROM r JOIN e USING (a)) SELECT a FROM r"
	for view, cause := range map[string]string{
		") AS SELECT a + 1 AS x FROM e WHERE b > 0 UNION ALL SELECT 1": "",
		") AS SELECT x.a, y.n FROM e x JOIN e y ON x.a = y.b":          "",
		") AS SELECT a FROM e UNION SELECT b FROM e":                   "",
		") AS SELECT a FROM e WHERE a IN (SELECT b FROM e)":            "",
		") AS SELECT generate_series(a, b) FROM e WHERE at < now()":    "",
		") AS SELECT a, m FROM e, (SELECT max(1) AS m) c":              "",
		") AS " + reach:                                            "",
		", on_error = 'skip') AS " + reach:                         "recursion",
		") AS SELECT a FROM e JOIN k USING (a)":                    `table "k"`,
		") AS SELECT a FROM d":                                     `table "d"`,
		") AS SELECT a, count(*) FROM e GROUP BY a":                "aggregate",
		") AS SELECT DISTINCT n FROM e":                            "1.00",
		") AS SELECT a FROM e ORDER BY a LIMIT 3":                  "LIMIT",
		") AS SELECT lag(a) OVER (ORDER BY b) FROM e":              "window",
		") AS SELECT a FROM e WHERE at > now()":                    "now()",
		") AS SELECT x.a, y.n FROM e x LEFT JOIN e y ON x.a = y.b": "new row",
		") AS SELECT a FROM e WHERE a NOT IN (SELECT b FROM e)":    "new row",
		") AS SELECT a FROM e EXCEPT SELECT b FROM e":              "new row",
	} {
		_, err := compile(t, tables+"CREATE MATERIALIZED VIEW v WITH (envelope = 'append'"+view)
		if err == nil != (cause == "") {
			t.Errorf("%s: the error is %v", view, err)
		} else if err != nil {
			if first, _, _ := strings.Cut(err.Error(), "\n"); !strings.HasPrefix(first, "v.sql:2:34: ") || !strings.Contains(first, cause) {
				t.Errorf("%s: got %s, want the option's position and %q", view, first, cause)
			}
		}
	}
}

func TestATextKeyIsOneColumn(t *testing.T) {
	for _, view := range []string{", key = 'a, b') AS SELECT * FROM e", ", envelope = 'diff') AS SELECT * FROM e", ") AS SELECT count(*) FROM e"} {
		_, err := compile(t, "CREATE TABLE e (a int, b int);\nCREATE MATERIALIZED VIEW v WITH (key_format = 'text'"+view)
		if err == nil || !strings.HasPrefix(err.Error(), "v.sql:2:34: key_format 'text' needs a key of one column") {
			t.Errorf("%s: the error is %v", view, err)
		}
	}
}

func TestConnectJSONIsOnlyForPlainRows(t *testing.T) {
	for _, envelope := range []string{"debezium", "diff"} {
		_, err := compile(t, "CREATE MATERIALIZED VIEW v WITH (format = 'connect_json', envelope = '"+envelope+"') AS SELECT 1")
		if err == nil || !strings.HasPrefix(err.Error(), "v.sql:1:34: format 'connect_json' with envelope '"+envelope+"' is not supported") {
			t.Errorf("%s: the error is %v", envelope, err)
		}
	}
}
