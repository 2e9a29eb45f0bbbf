//go:build integration

package views_test

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"

	"viewd/arrange"
	"viewd/ingest"
	"viewd/internal/dataflow"
	"viewd/internal/pgtest"
	"viewd/internal/plan"
	"viewd/internal/row"
	"viewd/internal/topic"
	"viewd/internal/workers"
	"viewd/views"
)

var queries = flag.Int("queries", 300, "how many random queries to compare with PostgreSQL")

const numberTables = `
CREATE TABLE single (a int PRIMARY KEY, b bigint, c numeric(4,1));
CREATE TABLE pair (a smallint, b int, c int, PRIMARY KEY (a, b));
CREATE TABLE log (a bigint, b numeric, c int);
`

// TestRandomQueriesAgreeWithPostgreSQL compares rows and column types, and checks each inferred key against the rows.
func TestRandomQueriesAgreeWithPostgreSQL(t *testing.T) {
	const perData = 50
	server := pgtest.Start(t)
	for seed := range uint64(*queries / perData) {
		g := &generator{Rand: rand.New(rand.NewPCG(seed, 0))}
		inserts, chunks := g.data()
		script := "BEGIN; SET client_min_messages = error;" + numberTables + inserts
		var texts []string
		for range perData {
			texts = append(texts, g.query(2+g.IntN(2)))
			script += "CREATE VIEW v AS " + texts[len(texts)-1] + `;
				SELECT string_agg(format_type(atttypid, atttypmod), ', ' ORDER BY attnum) FROM pg_attribute WHERE attrelid = 'v'::regclass;
				SELECT string_agg(format('%s,%s,%s', a::float8, b::float8, c::float8), ' ') FROM v; DROP VIEW v;`
		}
		answers := server.Run(t, script+"ROLLBACK;")
		for i, query := range texts {
			compareQuery(t, query, chunks, answers[2*i], strings.Fields(answers[2*i+1]))
		}
	}
}

func (g *generator) data() (inserts string, chunks []topic.Chunk) {
	for _, table := range []string{"single", "pair", "log"} {
		chunk := topic.Chunk{Partition: topic.Partition{Topic: table}}
		for i, n := range g.Perm(5)[:2+g.IntN(4)] {
			a, b := strconv.Itoa(n), g.pick("0", "1", "2", "3", "null")
			if table != "single" {
				a = g.pick("0", "1", "2")
			}
			if table == "pair" {
				b = strconv.Itoa(n)
			}
			c := g.pick("0", "1", "2", "null")
			inserts += fmt.Sprintf("INSERT INTO %s VALUES (%s, %s, %s);", table, a, b, c)
			chunk.Messages = append(chunk.Messages, topic.Message{Offset: int64(i), Value: fmt.Appendf(nil, `{"a":%s,"b":%s,"c":%s}`, a, b, c)})
		}
		chunks = append(chunks, chunk)
	}
	return inserts, chunks
}

func compareQuery(t *testing.T, query string, chunks []topic.Chunk, types string, want []string) {
	t.Helper()
	pipeline, err := views.Compile("random", views.File{
		Name: "v.sql", Text: numberTables + "CREATE MATERIALIZED VIEW v WITH (envelope = 'diff') AS " + query,
	})
	if err != nil {
		t.Errorf("%s\n%v", query, err)
		return
	}
	view := pipeline.Views[0]
	checkNode(t, view.Query, map[plan.Node]bool{})
	if got := list(view.Columns, func(c row.Column) string { return c.Type.String() }); got != types {
		t.Errorf("%s\nhas types %s, want %s", query, got, types)
	}
	seen := map[string]bool{}
	for _, line := range want {
		key := list(view.Key, func(i int) string { return strings.Split(line, ",")[i] })
		if view.Keyed && seen[key] {
			t.Errorf("%s\nrepeats (%s) under the key %v", query, key, view.Key)
		}
		seen[key] = true
	}
	view.Keyed, view.Key, view.KeyKnown = false, nil, false // so that rows are stored in column order
	slices.Sort(want)
	if got := evaluate(t, pipeline, chunks); !slices.Equal(got, want) {
		t.Errorf("%s\ngot  %v\nwant %v", query, got, want)
	}
}

// evaluate gives the rows of a pipeline's one view in order, or else one of its errors.
func evaluate(t *testing.T, pipeline *plan.Pipeline, chunks []topic.Chunk) (lines []string) {
	t.Helper()
	config := dataflow.Config{Pool: workers.Pool{Count: 1}, Hash: arrange.SeededHash(1)}
	tables := ingest.New(pipeline.Tables, config.Pool, config.Hash)
	flow := dataflow.New(pipeline, tables, config)
	if bad := tables.Apply(1, chunks).Stop; bad != nil {
		t.Fatal(bad)
	}
	if err := flow.Step(1); err != nil {
		t.Fatal(err)
	}
	view := flow.Views()[0]
	if view.Errors() > 0 {
		return []string{view.SomeError()}
	}
	var reader arrange.Reader
	reader.Reset(view.Rows(0))
	for key, more := reader.NextKey(); more; key, more = reader.NextKey() {
		for value, count := reader.NextCount(); count != 0; value, count = reader.NextCount() {
			cells := make([]string, len(view.Plan.Columns))
			for i, d := range row.Split(nil, slices.Concat(key.Bytes, value)) {
				if d != nil {
					cells[i] = strings.TrimSuffix(string(row.AppendText(nil, view.Plan.Columns[i].Type.Kind, d)), ".0")
				}
			}
			lines = append(lines, slices.Repeat([]string{strings.Join(cells, ",")}, int(count))...)
		}
	}
	slices.Sort(lines)
	return lines
}
