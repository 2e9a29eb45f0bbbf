//go:build integration

package optimize_test

import (
	"flag"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"viewd/internal/pgtest"
)

var update = flag.Bool("update", false, "write PostgreSQL's results into testdata")

const outcomeFunction = `
CREATE FUNCTION outcome(query text) RETURNS text LANGUAGE plpgsql AS $$
DECLARE line record; lines text[] := '{}';
BEGIN
	FOR line IN EXECUTE query LOOP
		lines := lines || (SELECT string_agg(coalesce(value, 'null'), ' ') FROM json_each_text(row_to_json(line)));
	END LOOP;
	RETURN '|' || array_to_string(lines, '|');
EXCEPTION WHEN data_exception OR cardinality_violation THEN
	RETURN '|error: ' || SQLERRM;
END $$;`

func TestResultsArePostgreSQLs(t *testing.T) {
	server := pgtest.Start(t)
	setup := "BEGIN;" + read(t, "testdata/schema.sql") + outcomeFunction
	for _, c := range readChanges(t) {
		if c.key != "" {
			setup += fmt.Sprintf("DELETE FROM %s WHERE id = %s;", c.table, c.key)
		}
		if c.value != "" {
			setup += fmt.Sprintf("INSERT INTO %s SELECT * FROM json_populate_record(NULL::%[1]s, %s);", c.table, pgtest.Quote(c.value))
		}
	}
	for path, results := range readResults(t) {
		script := setup
		for _, r := range results {
			script += "SELECT outcome(" + pgtest.Quote(r.query) + ");"
		}
		var updated []string
		for i, answer := range server.Run(t, script+"ROLLBACK;") {
			r, got := results[i], strings.Join(slices.Sorted(strings.SplitSeq(answer[1:], "|")), "\n")
			if updated = append(updated, fmt.Sprintf("== %s\n%s\n--\n%s\n", r.title, r.query, got)); got != r.want && !*update {
				t.Errorf("%s\nPostgreSQL gives:\n%s\nthe case wants:\n%s", r.query, got, r.want)
			}
		}
		if *update {
			if err := os.WriteFile(path, []byte(strings.Join(updated, "\n")), 0o600); err != nil {
				t.Fatal(err)
			}
		}
	}
}
