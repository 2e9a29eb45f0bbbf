//go:build integration

package oracle

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"viewd/internal/pgtest"
)

// postgresSetup defines attempt, which runs commands and gives the last one's value, or ! and an error.
const postgresSetup = `BEGIN;
SET client_min_messages = error;
SET statement_timeout = '20s';
CREATE FUNCTION pg_temp.clock() RETURNS timestamptz LANGUAGE sql STABLE RETURN current_setting('oracle.now')::timestamptz;
CREATE FUNCTION pg_temp.attempt(commands text, question text) RETURNS text LANGUAGE plpgsql AS $$
DECLARE result text;
BEGIN
  EXECUTE commands;
  EXECUTE question INTO result;
  RETURN result;
EXCEPTION WHEN OTHERS OR query_canceled THEN
  RETURN '!' || SQLERRM;
END $$;
`

var (
	tableOptions = regexp.MustCompile(` WITH \(.*\);`)
	hiddenSQL    = regexp.MustCompile(`/\*postgres (.*?)\*/`)
)

// verdict is PostgreSQL's answer, or its reason to give none.
type verdict struct {
	answer
	refusal string
}

func (v verdict) changes() bool {
	return len(slices.CompactFunc(those(v.epochs, func(rows []string) bool { return rows != nil }), slices.Equal)) > 1
}

// ask has one psql script plan each query once, and answer it after every epoch.
func (t trial) ask(tb testing.TB, server *pgtest.Server, queries []string) []verdict {
	tb.Helper()
	lines := server.Run(tb, t.script(queries))
	if len(lines) != len(queries)*(1+len(t.history)) {
		tb.Fatalf("PostgreSQL gave %d lines for %d queries and %d epochs", len(lines), len(queries), len(t.history))
	}
	verdicts, poisoned := make([]verdict, len(queries)), poisonedEpochs(t.history)
	for i, line := range lines {
		switch v := &verdicts[i%len(queries)]; {
		case v.refusal != "":
		case strings.HasPrefix(line, "!"):
			v.refusal = line[1:]
		case i < len(queries):
			v.columns = line
		case poisoned[len(v.epochs)]:
			v.epochs = append(v.epochs, nil)
		default:
			v.epochs = append(v.epochs, t.rowsOf(line))
		}
	}
	return verdicts
}

func (t trial) script(queries []string) string {
	var script strings.Builder
	script.WriteString(postgresSetup + strings.ReplaceAll(tableOptions.ReplaceAllString(t.schema.sql, ";"), "CREATE TABLE", "CREATE TEMP TABLE"))
	attempt := func(commands, question string) {
		fmt.Fprintf(&script, "SELECT pg_temp.attempt(%s, %s);\n", pgtest.Quote(commands), pgtest.Quote(question))
	}
	for i, query := range queries {
		query = strings.ReplaceAll(hiddenSQL.ReplaceAllString(query, "$1"), "now()", "pg_temp.clock()")
		attempt(fmt.Sprintf("CREATE TEMP VIEW %s AS %s; PREPARE %[1]s AS SELECT coalesce(jsonb_agg(%[1]s), '[]') FROM %[1]s", viewName(i), query),
			fmt.Sprintf(`SELECT string_agg(attname || ' ' || format_type(atttypid, atttypmod), ', ' ORDER BY attnum)
				FROM pg_attribute WHERE attrelid = '%s'::regclass`, viewName(i)))
	}
	held, poisoned := contents{}, poisonedEpochs(t.history)
	for number, e := range t.history {
		for _, c := range e.changes {
			held.apply(c)
		}
		fmt.Fprintf(&script, "SET oracle.now = '%s';\n", e.now.Format(time.RFC3339))
		for _, table := range t.schema.tables {
			rows := list(each(held.rows(table), func(c change) string { return c.row.String() }))
			fmt.Fprintf(&script, "DELETE FROM %s; INSERT INTO %[1]s SELECT * FROM jsonb_populate_recordset(NULL::%[1]s, %s);\n", table.Name, pgtest.Quote("["+rows+"]"))
		}
		for i := range queries {
			if poisoned[number] {
				script.WriteString("SELECT '[]';\n")
			} else {
				attempt("", "EXECUTE "+viewName(i))
			}
		}
	}
	return script.String() + "ROLLBACK;"
}

func TestFindingsHoldPostgreSQLsAnswers(t *testing.T) {
	server := pgtest.Start(t)
	for _, f := range readFindings(t) {
		got := f.ask(t, server, []string{f.query})[0]
		if want := f.String(); got.refusal != "" || (finding{f.trial, f.query, got.answer}).String() != want {
			t.Errorf("PostgreSQL answers %v %s to\n%s", got.epochs, got.refusal, want)
		}
	}
}
