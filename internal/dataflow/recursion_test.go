package dataflow_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"viewd/arrange"
	"viewd/internal/dataflow"
	"viewd/internal/dataflow/flowtest"
	"viewd/internal/statetest"
	"viewd/internal/workers"
)

func twoHashes(key []byte) uint64 { return -(arrange.SeededHash(1)(key) & 1) }

func randomConfig(t *testing.T, rng *rand.Rand) dataflow.Config {
	return dataflow.Config{
		Pool: workers.Pool{Count: 1 + rng.IntN(3), Eager: rng.IntN(4) == 0}, Hash: arrange.SeededHash(rng.Uint64()),
		WindowBudget: []int{1, 5, 0}[rng.IntN(3)], SplitAt: []int{1, 3, 0}[rng.IntN(3)],
		Budget: statetest.Budget(t, []int64{0, 0, 16 << 10, 1}[rng.IntN(4)]),
	}
}

const edgesTable = `CREATE TABLE edges (src int, dst int, PRIMARY KEY (src, dst));`

const nodes = 7

type graph [nodes][nodes]bool

func setEdge(f *flowtest.Flow, src, dst int, present bool) {
	f.Send("edges", fmt.Sprintf(`{"src":%d,"dst":%d}`, src, dst), map[bool]string{true: "{}"}[present])
}

// walks has, for each number of edges up to a bound, how many walks join two nodes.
func (g *graph) walks(bound int) [][nodes][nodes]int {
	counts := make([][nodes][nodes]int, bound+1)
	for a := range nodes {
		counts[0][a][a] = 1
	}
	for length := range bound {
		for a := range nodes {
			for b := range nodes {
				for c := range nodes {
					if g[b][c] {
						counts[length+1][a][c] += counts[length][a][b]
					}
				}
			}
		}
	}
	return counts
}

const graphViews = edgesTable + `
CREATE MATERIALIZED VIEW closure WITH (envelope = 'diff') AS WITH RECURSIVE
  r (a, b) AS (SELECT src, dst FROM edges UNION SELECT x.a, y.b FROM r x JOIN r y ON x.b = y.a) SELECT * FROM r;
CREATE MATERIALIZED VIEW hops WITH (envelope = 'diff') AS WITH RECURSIVE
  r (node, hops) AS (SELECT node, min(hops) FROM (
    SELECT 0, 0 UNION ALL SELECT dst, hops + 1 FROM r JOIN edges ON src = node) o (node, hops) GROUP BY node) SELECT * FROM r;
CREATE MATERIALIZED VIEW short_walks WITH (envelope = 'diff') AS WITH RECURSIVE
  r (node, hops) AS (SELECT 0, 0 UNION ALL SELECT dst, hops + 1 FROM r JOIN edges ON src = node WHERE hops < 3) SELECT * FROM r;
CREATE MATERIALIZED VIEW walk_counts WITH (envelope = 'diff') AS WITH RECURSIVE
  r (node, hops, n) AS (SELECT node, hops, sum(n)::bigint FROM (
    SELECT 0, 0, 1::bigint UNION ALL SELECT dst, hops + 1, n FROM r JOIN edges ON src = node WHERE hops < 3) o (node, hops, n) GROUP BY node, hops) SELECT * FROM r;
CREATE MATERIALIZED VIEW odd WITH (envelope = 'diff') AS WITH RECURSIVE
  even (node) AS (SELECT 0 UNION SELECT dst FROM odd JOIN edges ON src = node),
  odd (node) AS (SELECT DISTINCT dst FROM even JOIN edges ON src = node) SELECT * FROM odd;

-- The inner loop follows rising edges for as long as it can, and the outer one the others.
CREATE MATERIALIZED VIEW nested WITH (envelope = 'diff') AS WITH RECURSIVE reached (node) AS (
  WITH RECURSIVE climbed (node) AS (
    SELECT 0 UNION SELECT dst FROM reached JOIN edges ON src = node AND dst <= src
    UNION SELECT dst FROM climbed JOIN edges ON src = node AND dst > src)
  SELECT node FROM climbed) SELECT * FROM reached;

-- Strongly connected components: drop the edges whose ends get different least labels,
-- forwards or backwards, until none is left to drop. Two loops inside one that shrinks.
CREATE MATERIALIZED VIEW between_components WITH (envelope = 'diff') AS WITH RECURSIVE dropped (src, dst) AS (
  WITH RECURSIVE kept AS (SELECT src, dst FROM edges EXCEPT SELECT src, dst FROM dropped),
  ends (node) AS (SELECT src FROM edges UNION SELECT dst FROM edges),
  ahead (node, label) AS (SELECT node, min(label) FROM (
    SELECT node, node FROM ends UNION ALL SELECT dst, label FROM ahead JOIN kept ON src = node) o (node, label) GROUP BY node),
  behind (node, label) AS (SELECT node, min(label) FROM (
    SELECT node, node FROM ends UNION ALL SELECT src, label FROM behind JOIN kept ON dst = node) o (node, label) GROUP BY node)
  SELECT src, dst FROM kept JOIN ahead s ON s.node = src JOIN ahead d ON d.node = dst WHERE s.label <> d.label
  UNION SELECT src, dst FROM kept JOIN behind s ON s.node = src JOIN behind d ON d.node = dst WHERE s.label <> d.label
  UNION SELECT src, dst FROM dropped) SELECT * FROM dropped;`

// answers recomputes graphViews.
func (g *graph) answers() map[string][]string {
	walks, rows := g.walks(2*nodes), map[string][]string{}
	add := func(view, format string, values ...any) {
		rows[view] = append(rows[view], fmt.Sprintf(format, values...))
	}
	shortest := func(a, b, from, stride int) int {
		for length := from; length < len(walks); length += stride {
			if walks[length][a][b] > 0 {
				return length
			}
		}
		return -1
	}
	for b := range nodes {
		for a := range nodes {
			if shortest(a, b, 1, 1) > 0 {
				add("closure", "%d %d", a, b)
			}
			if g[a][b] && shortest(b, a, 0, 1) < 0 {
				add("between_components", "%d %d", a, b)
			}
		}
		if hops := shortest(0, b, 0, 1); hops >= 0 {
			add("hops", "%d %d", b, hops)
			add("nested", "%d", b)
		}
		if shortest(0, b, 1, 2) > 0 {
			add("odd", "%d", b)
		}
		for hops := range 4 {
			for i := range walks[hops][0][b] {
				if add("short_walks", "%d %d", b, hops); i == 0 {
					add("walk_counts", "%d %d %d", b, hops, walks[hops][0][b])
				}
			}
		}
	}
	return rows
}

func checkGraphViews(t *testing.T, rng *rand.Rand, config dataflow.Config) {
	f := flowtest.New(t, graphViews, config)
	var g graph
	for range 25 {
		for range rng.IntN(1 << rng.IntN(5)) {
			src, dst := rng.IntN(nodes), rng.IntN(nodes)
			g[src][dst] = rng.IntN(3) == 0
			setEdge(f, src, dst, g[src][dst])
		}
		f.Step()
		answers := g.answers()
		for _, view := range f.Views() {
			f.Expect(view.Plan.Name, answers[view.Plan.Name]...)
		}
	}
}

func TestRecursionsEqualRecomputation(t *testing.T) {
	for seed := range uint64(12) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			rng := rand.New(rand.NewPCG(seed, 1))
			checkGraphViews(t, rng, randomConfig(t, rng))
		})
	}
}

func TestCollisionsInsideARecursion(t *testing.T) {
	for seed := range uint64(6) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			rng := rand.New(rand.NewPCG(seed, 2))
			config := randomConfig(t, rng)
			config.Hash = twoHashes
			checkGraphViews(t, rng, config)
		})
	}
}

func TestRunawayRecursionFailsAloneAndRecovers(t *testing.T) {
	for _, c := range []struct{ name, option, column, step string }{
		{"endless", "max_iterations = 50", "0", "n + 1"},
		{"multiplying rows", "max_recursion_size = '64KiB'", "''", "n || dst"},
		{"multiplying counts", "max_recursion_size = '64KiB'", "0", "n"},
		{"doubling row", "max_recursion_size = '64KiB'", "'x'", "n || n"},
	} {
		t.Run(c.name, func(t *testing.T) {
			f := flowtest.New(t, edgesTable+fmt.Sprintf(`
				CREATE MATERIALIZED VIEW walks WITH (%s) AS WITH RECURSIVE
				  r (node, n) AS (SELECT 0, %s UNION ALL SELECT dst, %s FROM r JOIN edges ON src = node)
				  SELECT node, count(*), count(DISTINCT n) > 0 AS some FROM r GROUP BY node;
				CREATE MATERIALIZED VIEW size AS SELECT count(*) FROM edges;`, c.option, c.column, c.step), dataflow.Config{Pool: workers.Pool{Count: 2}})
			option, _, _ := strings.Cut(c.option, " ")
			setEdge(f, 0, 1, true)
			for range 3 {
				setEdge(f, 1, 0, true)
				setEdge(f, 1, 1, option != "max_iterations")
				f.Step()
				if message := f.View("walks").SomeError(); !strings.Contains(message, option) {
					t.Fatalf("the error is %q", message)
				}
				setEdge(f, 1, 2, true) // a change while it fails must not be lost
				f.Step()
				f.Expect("size", fmt.Sprint(map[bool]int{true: 3, false: 4}[option == "max_iterations"]))

				setEdge(f, 1, 0, false)
				setEdge(f, 1, 1, false)
				f.Step()
				f.Expect("walks", "0 1 true", "1 1 true", "2 1 true")
				setEdge(f, 1, 2, false)
			}
		})
	}
}

func TestRecursionMayUseAllItsIterations(t *testing.T) {
	for limit, fails := range map[int]bool{4: true, 5: false} {
		f := flowtest.New(t, fmt.Sprintf(`CREATE MATERIALIZED VIEW v WITH (max_iterations = %d) AS
			WITH RECURSIVE r (n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM r WHERE n < 5) SELECT max(n) FROM r`, limit), dataflow.Config{})
		if f.Step(); (f.View("v").Errors() > 0) != fails {
			t.Errorf("max_iterations = %d: error %q", limit, f.View("v").SomeError())
		}
	}
}

func TestAChangeToARecursionCostsWhatItTouches(t *testing.T) {
	f := flowtest.New(t, edgesTable+`CREATE MATERIALIZED VIEW v AS WITH RECURSIVE
		r (node) AS (SELECT 0 UNION SELECT dst FROM r JOIN edges ON src = node) SELECT count(*) FROM r`, dataflow.Config{})
	for node := range 500 {
		setEdge(f, node, node+1, true)
	}
	f.Step()
	inserts := func() (sum uint64) {
		for _, spines := range f.Spines() {
			sum += spines[0].Inserts()
		}
		return sum
	}
	before := inserts()
	setEdge(f, 498, 499, false)
	f.Step()
	f.Expect("v", "499")
	if made := inserts() - before; made > 30 {
		t.Errorf("cutting two nodes off a chain of 500 made %d batches", made)
	}
}

func TestAnErrorOfAnEarlyIterationStays(t *testing.T) {
	const innerLoopRunsOnce = `WITH RECURSIVE o (k, total) AS (
		WITH RECURSIVE i (n) AS (SELECT 1 FROM o WHERE k = 0 AND NOT EXISTS (SELECT 1 FROM o WHERE k = 1) UNION ALL SELECT n + 1 FROM i WHERE n < 100)
		SELECT 0, 0 UNION SELECT k, total FROM o UNION SELECT 1, max(n) FROM i HAVING count(*) > 0) SELECT * FROM o`
	for want, view := range map[string]string{
		"max_iterations":     "max_iterations = 20) AS " + innerLoopRunsOnce,
		"max_recursion_size": "max_recursion_size = '1KiB') AS " + innerLoopRunsOnce,
		"division by zero":   "on_error = 'hold') AS WITH RECURSIVE r (n) AS (SELECT 0 UNION SELECT 1 FROM r UNION SELECT 10 / max(n) * 0 FROM r) SELECT * FROM r",
	} {
		f := flowtest.New(t, "CREATE MATERIALIZED VIEW v WITH (envelope = 'diff', "+view, dataflow.Config{})
		if f.Step(); !strings.Contains(f.View("v").SomeError(), want) {
			t.Errorf("the error is %q, want %q; the rows are %v", f.View("v").SomeError(), want, f.Rows("v"))
		}
	}
}

func TestCountsThatOverflowAreAnErrorOfTheirViewUntilMended(t *testing.T) {
	f := flowtest.New(t, edgesTable+`CREATE VIEW s AS SELECT src FROM edges;
		CREATE MATERIALIZED VIEW flat AS SELECT count(*) FROM s a JOIN s b USING (src) JOIN s c USING (src) JOIN s d USING (src) JOIN s e USING (src) JOIN s f USING (src);
		CREATE MATERIALIZED VIEW cubed WITH (max_iterations = 50) AS WITH RECURSIVE
		  r (n) AS (SELECT src FROM s UNION ALL SELECT x.n FROM r x JOIN r y USING (n) JOIN r z USING (n) WHERE n > 0) SELECT count(*) FROM r;
		CREATE MATERIALIZED VIEW size AS SELECT count(*) FROM edges`, dataflow.Config{Pool: workers.Pool{Count: 2}})
	setEdge(f, 0, 0, true)
	for dst := range 2000 {
		setEdge(f, 1, dst, true)
	}
	f.Step()
	if f.Expect("size", "2001"); !strings.Contains(f.View("flat").SomeError(), "copies of one row") || f.View("cubed").Errors() <= 0 {
		t.Fatalf("the errors are %q and %q", f.View("flat").SomeError(), f.View("cubed").SomeError())
	}
	for dst := range 2000 { // not in the pieces that they came in
		if setEdge(f, 1, dst, false); dst%700 == 0 {
			f.Step()
		}
	}
	f.Step()
	f.Expect("flat", "1")
	f.Expect("cubed", "1")
}

func TestProbesFromARecursionMergeAwayDeletedRows(t *testing.T) {
	f := flowtest.New(t, edgesTable+`CREATE MATERIALIZED VIEW v AS WITH RECURSIVE
		r (node) AS (SELECT 0 UNION SELECT dst FROM r JOIN edges ON src = node) SELECT count(*) FROM r`, dataflow.Config{})
	for dst := range 3000 {
		setEdge(f, 1+min(dst/1000, 1), 10+dst, true)
	}
	f.Step()
	for dst := range 1000 {
		setEdge(f, 1, 10+dst, false)
	}
	f.Step()
	before := f.Records()
	for round := range 10 {
		setEdge(f, 0, 1, round%2 == 0)
		f.Step()
	}
	if after := f.Records(); after > before-1900 {
		t.Errorf("%d records before node 1 was probed, and %d after", before, after)
	}
}
