package pipeline

import (
	"fmt"
	"sync/atomic"
	"testing"
	"time"

	"viewd/state"
)

const recentSQL = `CREATE TABLE b (n int, seen timestamptz);
	CREATE MATERIALIZED VIEW v AS SELECT coalesce(sum(n), 0) AS total FROM b WHERE seen <= now() AND seen > now() - interval '1 hour'`

var noon = time.Date(2030, 1, 1, 12, 0, 0, 0, time.UTC)

func seenAt(n int, after time.Duration) string {
	return fmt.Sprintf(`{"n":%d,"seen":%q}`, n, noon.Add(after).Format(time.RFC3339Nano))
}

func TestADeadlineStartsAnEpochWithNoInput(t *testing.T) {
	s := newScenario(t)
	s.put("b", seenAt(1, time.Millisecond), seenAt(2, 2*time.Millisecond))
	var elapsed atomic.Int64
	p := s.pipeline(recentSQL, nil)
	p.now = func() time.Time { return noon.Add(time.Duration(elapsed.Load())) }
	running := launch(t, p)
	running.await("the empty view", func() bool { return running.Ready() && s.hasTotals(0) })
	elapsed.Store(int64(time.Millisecond))
	running.await("a row to enter", func() bool { return s.hasTotals(0, 1) })
	elapsed.Store(int64(time.Hour + time.Millisecond))
	running.await("it to leave", func() bool { return s.hasTotals(0, 1, 2) })
	running.stop()
}

func TestDeadlinesAndTheClockSurviveRestarts(t *testing.T) {
	for name, store := range map[string]*state.Store{"from a checkpoint": openStore(t), "with no state": nil} {
		t.Run(name, func(t *testing.T) {
			s := newScenario(t)
			s.put("b", seenAt(1, 0), seenAt(2, 30*time.Minute))
			for i, step := range []struct {
				minutes int
				totals  []int
			}{{0, []int{1}}, {45, []int{1, 3}}, {10, []int{1, 3}}, {60, []int{1, 3, 2}}, {-5, []int{1, 3, 2}}, {90, []int{1, 3, 2, 0}}} {
				p := s.pipeline(recentSQL, store)
				p.options.Workers, p.now = 1+i%3, func() time.Time { return noon.Add(time.Duration(step.minutes) * time.Minute) }
				wantNoError(t, runToEnd(t, p))
				s.wantTotals(step.totals...)
			}
		})
	}
}
