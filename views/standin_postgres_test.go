//go:build integration

package views_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"viewd/internal/pgtest"
)

func TestForeignAnswersArePostgreSQLs(t *testing.T) {
	var script strings.Builder
	script.WriteString(`CREATE TYPE size AS ENUM ('small', 'large');
		CREATE TABLE t (id int, s size, ss size[], p numeric(6,2), c char(2), long char(4), j json, ip inet, x xml, de text COLLATE "C");
		CREATE TABLE lands (c char(2), name text);
		CREATE VIEW everything AS SELECT * FROM t;
		INSERT INTO t VALUES (1, 'small', '{large}', 1.5, 'NO', 'é', '{"b": 1, "a": 2}', '10.0.0.1', '<a/>', 'ß');
		INSERT INTO lands VALUES ('NO', 'Norway');`)
	var want []string
	for query, row := range foreignAnswers {
		fmt.Fprintf(&script, "SELECT %s || ' ' || (to_jsonb(q) = %s) FROM (%s) q;\n", pgtest.Quote(query), pgtest.Quote(row), query)
		want = append(want, query+" true")
	}
	if got := pgtest.Start(t).Run(t, script.String()); !slices.Equal(got, want) {
		t.Errorf("got\n%s", strings.Join(got, "\n"))
	}
}
