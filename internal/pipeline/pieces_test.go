package pipeline

import (
	"fmt"
	"strings"
	"testing"

	"github.com/prometheus/client_golang/prometheus"
)

// inPieces is a pipeline whose transactions are streamed, and whose state and observations spill.
func (s scenario) inPieces(sql string) *Pipeline {
	p := s.pipeline(sql, openStore(s.t))
	p.pieceBytes, p.options.Memory = 2000, 32<<10
	return p
}

func firstCount(t *testing.T, counters *prometheus.CounterVec) int {
	registry := prometheus.NewRegistry()
	registry.MustRegister(counters)
	families, err := registry.Gather()
	wantNoError(t, err)
	return int(families[0].GetMetric()[0].GetCounter().GetValue())
}

func TestAViewLargerThanMemoryIsPublishedAndReconciledInOneTransaction(t *testing.T) {
	const rows = 1500
	for envelope, perEdit := range map[string]int{"upsert": 1, "debezium": 1, "diff": 2} {
		a := newAudited(t, rowsSQL(", envelope = '"+envelope+"'"))
		a.create("v", 2, envelope != "diff")
		for id := range rows {
			a.set(id, id+1)
		}
		run := func(commits, records int) {
			t.Helper()
			p, before := a.inPieces(a.sql), len(a.values("v"))
			wantNoError(t, runToEnd(t, p))
			counted := firstCount(t, p.metrics.outputRecords)
			if got := len(a.values("v")) - before; got != records || counted != records || a.commits != commits {
				t.Fatalf("%s: %d records, counted as %d, in %d commits; want %d in %d", envelope, got, counted, a.commits, records, commits)
			}
		}
		run(1, rows)
		run(1, 0)
		a.sql = strings.Replace(a.sql, "id, n FROM", "id, n - id % 2 AS n FROM", 1)
		run(2, perEdit*rows/2)
		a.wantFindings()
	}
}

func TestARefusalAfterSomePiecesPublishesNothing(t *testing.T) {
	s := newScenario(t)
	s.put("b", `{"n":0}`)
	wantNoError(t, s.run(appendSQL, nil))
	for n := range 2000 {
		s.put("b", fmt.Sprintf(`{"n":%d}`, n+1))
	}
	// Where the retraction falls among the rows depends on each start's hash.
	for ended := s.first("v").end(); s.first("v").end() == ended; {
		p := s.inPieces(appendSQL + " WHERE n > 0")
		wantError(t, runToEnd(t, p), "cannot take it back")
		if _, saved := p.options.Store.Position(); saved || s.commits != 1 || len(s.values("v")) != 1 {
			t.Fatalf("%d commits, a checkpoint: %v, and the topic has %d records", s.commits, saved, len(s.values("v")))
		}
	}
}
