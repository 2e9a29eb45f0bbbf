package engine

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"testing"
	"time"

	"viewd/internal/dataflow"
	"viewd/internal/dataflow/flowtest"
)

var (
	propagateNodes    = flag.Int("propagate.nodes", 2000, "nodes of propagate")
	propagateEdges    = flag.Int("propagate.edges", 4000, "edges of propagate")
	propagateReplaced = flag.Int("propagate.replaced", 50, "edges that a round replaces")
	propagateRounds   = flag.Int("propagate.rounds", 40, "rounds of propagate")
	propagateWarm     = flag.Int("propagate.warm", 5, "of those, the first ones that are not counted")
)

const propagateSQL = `
CREATE TABLE nodes (id bigint PRIMARY KEY);
CREATE TABLE edges (id bigint PRIMARY KEY, src bigint, dst bigint);
CREATE MATERIALIZED VIEW labels WITH (envelope = 'diff') AS WITH RECURSIVE labels (node, label) AS (
  SELECT node, min(label) FROM (
    SELECT id, id FROM nodes UNION ALL SELECT dst, label FROM labels JOIN edges ON src = node) offers (node, label)
  GROUP BY node)
SELECT * FROM labels;`

// propagate returns the mean time of a counted round. Each round takes one node's own
// label away, gives the previous one's back, and replaces some edges.
func propagate(tb testing.TB, nodes, edgeCount, replaced, rounds, warm int) time.Duration {
	rng, f := rand.New(rand.NewPCG(1, 1)), flowtest.New(tb, propagateSQL, dataflow.Config{})
	edges := make([][2]int, edgeCount)
	drawEdge := func(id int) {
		edges[id] = [2]int{rng.IntN(nodes), rng.IntN(nodes)}
		f.Send("edges", fmt.Sprint(id), fmt.Sprintf(`{"src":%d,"dst":%d}`, edges[id][0], edges[id][1]))
	}
	for node := range nodes {
		f.Send("nodes", fmt.Sprint(node), "{}")
	}
	for id := range edges {
		drawEdge(id)
	}
	f.Step()
	var counted time.Duration
	for round := range rounds {
		if f.Send("nodes", fmt.Sprint(round%nodes), ""); round > 0 {
			f.Send("nodes", fmt.Sprint((round-1)%nodes), "{}")
		}
		for i := range replaced {
			drawEdge((round*replaced + i) % edgeCount)
		}
		began := time.Now()
		if f.Step(); round >= warm {
			counted += time.Since(began)
		}
		f.Expect("labels", leastLabels(nodes, round%nodes, edges)...)
	}
	return counted / time.Duration(rounds-warm)
}

func leastLabels(nodes, unlabelled int, edges [][2]int) (rows []string) {
	labels := make([]int, nodes)
	for node := range labels {
		labels[node] = node
	}
	labels[unlabelled] = nodes
	for changed := true; changed; {
		changed = false
		for _, edge := range edges {
			if labels[edge[0]] < labels[edge[1]] {
				labels[edge[1]], changed = labels[edge[0]], true
			}
		}
	}
	for node, label := range labels {
		if label < nodes {
			rows = append(rows, fmt.Sprint(node, label))
		}
	}
	return rows
}

func BenchmarkPropagate(b *testing.B) {
	reportRounds(b, func() time.Duration {
		return propagate(b, *propagateNodes, *propagateEdges, *propagateReplaced, *propagateRounds, *propagateWarm)
	})
}

func TestPropagateGivesItsAnswers(t *testing.T) { propagate(t, 100, 200, 5, 10, 1) }
