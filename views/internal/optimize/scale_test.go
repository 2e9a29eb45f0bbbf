package optimize_test

import (
	"strconv"
	"strings"
	"testing"

	"viewd/internal/plan"
	"viewd/views"
	"viewd/views/internal/logical"
)

// repeated writes a pattern for each number from 1 to n, which is $this in it, and the one before $last.
func repeated(n int, pattern string) string {
	var b strings.Builder
	for i := range n {
		b.WriteString(strings.NewReplacer("$this", strconv.Itoa(i+1), "$last", strconv.Itoa(i)).Replace(pattern))
	}
	return b.String()
}

const longChain = 60

// largeQueries have about longChain parts each, all linked by equalities.
func largeQueries() map[string]string {
	const n, deep = longChain, longChain / 3
	closing := strings.Repeat(")", deep)
	return map[string]string{
		"left joins":    "SELECT h0.id, h60.eggs FROM hens h0" + repeated(n, " LEFT JOIN hens h$this ON h$this.mother = h$last.id"),
		"full joins":    "SELECT id FROM hens h0" + repeated(n, " FULL JOIN hens h$this USING (id)"),
		"made inner":    "SELECT h0.id FROM hens h0" + repeated(n, " LEFT JOIN hens h$this ON h$this.mother = h$last.id") + " WHERE h60.eggs > 0",
		"many filters":  "SELECT id FROM pens p WHERE true" + repeated(n, " AND NOT EXISTS (SELECT FROM hens WHERE pen = p.id AND eggs > p.size + $this)"),
		"many values":   "SELECT id" + repeated(n, ", (SELECT sum(eggs * $this) FROM hens WHERE pen = p.id) AS c$this") + " FROM pens p",
		"many guards":   "SELECT id FROM pens p WHERE false" + repeated(n, " OR size IN (SELECT eggs / $this FROM hens WHERE pen = p.id)"),
		"deep":          "SELECT id FROM hens h0 WHERE true" + repeated(deep, " AND NOT EXISTS (SELECT FROM hens h$this WHERE mother = h$last.id AND eggs > h0.eggs") + closing,
		"deep NOT IN":   "SELECT id FROM hens h0 WHERE true" + repeated(deep, " AND eggs NOT IN (SELECT pen FROM hens h$this WHERE mother = h$last.id AND id > h0.id") + closing,
		"deep scalars":  "SELECT id, 0" + repeated(deep, " + (SELECT count(*)") + " FROM hens WHERE pen = p.id" + strings.Repeat(") FROM hens WHERE pen = p.id", deep-1) + ") AS n FROM pens p",
		"shared inside": "SELECT p.id FROM pens p, LATERAL (WITH w0 AS (SELECT id FROM hens WHERE pen = p.id)" + repeated(n, ", w$this AS (SELECT id FROM w$last a JOIN w$last b USING (id))") + " TABLE w60) t",
	}
}

func planOf(tb testing.TB, query string) plan.Node {
	tb.Helper()
	pipeline, err := views.Compile("test", views.File{
		Name: "v.sql", Text: read(tb, "testdata/schema.sql") + "CREATE MATERIALIZED VIEW v WITH (envelope = 'diff') AS " + query,
	})
	if err != nil {
		tb.Fatal(err)
	}
	return pipeline.Views[0].Query
}

func TestLargeQueriesGiveSmallPlansWithNoCrossProduct(t *testing.T) {
	for name, query := range largeQueries() {
		t.Run(name, func(t *testing.T) {
			nodes := logical.Walk(planOf(t, query))
			if len(nodes) > 60*longChain {
				t.Errorf("the plan has %d nodes", len(nodes))
			}
			for _, node := range nodes {
				if join, ok := node.(*plan.Join); ok && len(join.Keys) == 0 {
					t.Fatal("the plan has a cross product")
				}
			}
		})
	}
}

func TestGuardedSubqueriesDoNotDoubleSharedQueries(t *testing.T) {
	const step = ", w$this AS (SELECT id FROM w$last WHERE id = 1 OR EXISTS (SELECT FROM w$last WHERE 6 / id > 1))"
	if nodes := logical.Walk(planOf(t, "WITH w0 AS (SELECT id FROM hens)"+repeated(longChain, step)+" TABLE w60")); len(nodes) > 100*longChain {
		t.Errorf("the plan has %d nodes", len(nodes))
	}
}

func BenchmarkPlanning(b *testing.B) {
	for name, query := range largeQueries() {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				planOf(b, query)
			}
		})
	}
}
