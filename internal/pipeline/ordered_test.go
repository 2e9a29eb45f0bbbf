package pipeline

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"testing"
)

// These operators keep more than their arrangements while they run, and must find it again.
func TestOrderedOperatorsResumeFromCheckpoints(t *testing.T) {
	const sql = `CREATE TABLE a (id int PRIMARY KEY, n int);
		CREATE MATERIALIZED VIEW v AS SELECT sum(part) AS total FROM (
		  SELECT n * lag(n, 1, 0) OVER (ORDER BY n) FROM a
		  UNION ALL (SELECT n FROM a ORDER BY n DESC LIMIT 2)
		  UNION ALL SELECT (array_agg(n ORDER BY n))[3] FROM a) parts (part)`
	s, store, rng := newScenario(t), openStore(t), rand.New(rand.NewPCG(1, 1))
	rows := map[int]int{}
	var totals []int
	for start := range 8 {
		for range []int{150, 5, 5, 40}[start%4] {
			id, n := rng.IntN(120), rng.IntN(1000)
			rows[id] = n
			s.put("a", fmt.Sprintf(`{"id":%d,"n":%d}`, id, n))
		}
		p := s.pipeline(sql, store)
		p.options.Workers = 1 + start/2%3
		wantNoError(t, runToEnd(t, p))

		sorted := slices.Sorted(maps.Values(rows))
		total := sorted[len(sorted)-1] + sorted[len(sorted)-2] + sorted[2]
		for i := 1; i < len(sorted); i++ {
			total += sorted[i] * sorted[i-1]
		}
		totals = append(totals, total)
		s.wantTotals(totals...)
	}
}
