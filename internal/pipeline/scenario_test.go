package pipeline

import (
	"context"
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"testing"

	"viewd/internal/topic"
	"viewd/state"
)

const (
	sumTables   = "CREATE TABLE a (id int PRIMARY KEY, n int); CREATE TABLE b (n int);"
	sumQuery    = " AS SELECT sum(n) AS total FROM (SELECT n FROM a UNION ALL SELECT n FROM b) s;"
	sumSQL      = sumTables + "CREATE MATERIALIZED VIEW v" + sumQuery
	diffSQL     = sumTables + "CREATE MATERIALIZED VIEW v WITH (envelope = 'diff')" + sumQuery
	debeziumSQL = sumTables + "CREATE MATERIALIZED VIEW v WITH (envelope = 'debezium')" + sumQuery
	appendSQL   = sumTables + "CREATE MATERIALIZED VIEW v WITH (envelope = 'append', partitions = 1) AS SELECT n FROM b"
)

// scenario is a memCluster with the input topics a and b, of one partition each.
type scenario struct {
	*memCluster
	t *testing.T
}

func newScenario(t *testing.T) scenario {
	s := scenario{newMemCluster(0), t}
	s.create("a", 1, false)
	s.create("b", 1, false)
	return s
}

func (s scenario) pipeline(sql string, store *state.Store) *Pipeline {
	return newQuick(compile(s.t, "p", sql), &memLog{memCluster: s.memCluster}, store)
}

func (s scenario) run(sql string, store *state.Store) error {
	return runToEnd(s.t, s.pipeline(sql, store))
}

func (s scenario) first(name string) *memPartition { return s.topics[name].partitions[0] }

func (s scenario) put(name string, values ...string) {
	s.do(func() {
		for _, value := range values {
			s.first(name).add(message("", value), false)
		}
	})
}

func (s scenario) values(name string) (values []string) {
	s.Lock()
	defer s.Unlock()
	for _, partition := range s.topics[name].partitions {
		for _, slot := range partition.slots {
			if slot.message != nil {
				values = append(values, string(slot.message.Value))
			}
		}
	}
	return values
}

func (s scenario) hasTotals(totals ...int) bool {
	return slices.EqualFunc(s.values("v"), totals, func(value string, total int) bool { return value == fmt.Sprintf(`{"total":%d}`, total) })
}

func (s scenario) wantTotals(totals ...int) {
	s.t.Helper()
	if !s.hasTotals(totals...) {
		s.t.Fatalf("the view's topic has %q, want the totals %v", s.values("v"), totals)
	}
}

func ones(count int) []string { return slices.Repeat([]string{`{"n":1}`}, count) }

func TestBackfillPublishesRowsAndNotTheirHistory(t *testing.T) {
	s := newScenario(t)
	s.put("b", ones(100)...)
	p := s.pipeline(sumSQL, nil)
	p.epochBytes = 1
	wantNoError(t, runToEnd(t, p))
	s.wantTotals(100)
}

func TestAllBeforeABadMessageIsCommittedThoughOtherInputsAreStillBeingRead(t *testing.T) {
	for _, epochBytes := range []int{1, 1000} {
		s := newScenario(t)
		s.put("b", ones(100)...)
		wantNoError(t, s.run(sumSQL, nil))
		s.put("a", `{"id":1,"n":5}`, `{"id":2,"n":"x"}`, `{"id":3,"n":7}`)
		s.put("a", slices.Repeat([]string{`{"id":4,"n":9}`}, 30)...)
		for range 2 {
			p := s.pipeline(sumSQL, nil)
			p.epochBytes = epochBytes
			wantError(t, runToEnd(t, p), `"a"`, "offset 1", "dead_letter")
			s.wantTotals(100, 105)
		}
		wantNoError(t, s.run(strings.Replace(sumSQL, "n int)", "n int) WITH (on_error = 'dead_letter')", 1), nil))
		s.wantTotals(100, 105, 121)
	}
}

func TestBadMessageBeforeTheCommittedOffsetsPublishesNothing(t *testing.T) {
	s := newScenario(t)
	s.put("b", `{"n":1}`, `{"n":100000}`, `{"n":2}`)
	wantNoError(t, s.run(sumSQL, nil))
	wantError(t, launch(t, s.pipeline(strings.Replace(sumSQL, "b (n int)", "b (n smallint)", 1), nil)).wait(), "offset 1")
	s.wantTotals(100003)
}

func TestOverlappingTransactionsAreCutAfterTheGrace(t *testing.T) {
	s := newScenario(t)
	s.first("b").add(message("", `{"n":1}`), true)
	var logged strings.Builder
	p := s.pipeline(sumSQL, nil)
	p.overlapGrace, p.options.Logger = 10*poll, slog.New(slog.NewTextHandler(&logged, nil))
	wantNoError(t, runToEnd(t, p))
	if s.wantTotals(1); !strings.Contains(logged.String(), "overlap without a break") {
		t.Errorf("no warning in %s", &logged)
	}
}

func TestStartRefusesTopicsThatTellAnotherStory(t *testing.T) {
	for name, test := range map[string]struct {
		before, after string
		change        func(scenario)
		want          string
	}{
		"recreated input":      {sumSQL, sumSQL, func(s scenario) { s.create("b", 1, false); s.first("b").slots = make([]slot, 9) }, "b was recreated"},
		"truncated input":      {sumSQL, sumSQL, func(s scenario) { s.first("b").slots = nil }, "b was recreated"},
		"keyed input grows":    {sumSQL, sumSQL, func(s scenario) { s.put("a", `{"id":1}`); s.grow("a") }, "from 1 to 2 partitions"},
		"input retention":      {sumSQL, sumSQL, func(s scenario) { s.first("b").start = 2 }, "retention removed offsets 0 to 1 of topic b"},
		"diff retention":       {diffSQL, diffSQL, func(s scenario) { s.first("v").start = 1 }, "retention removed offsets 0 to 0 of topic v"},
		"compacted diff topic": {diffSQL, diffSQL, func(s scenario) { s.topics["v"].compacted = true }, "is compacted"},
		"append retention":     {appendSQL, appendSQL, func(s scenario) { s.first("v").start = 1 }, "retention removed"},
		"debezium retention":   {debeziumSQL, debeziumSQL, func(s scenario) { s.topics["v"].compacted, s.first("v").start = false, 1 }, "retention removed"},
		"new envelope":         {diffSQL, sumSQL, func(scenario) {}, "give the view a new topic"},
		"new key":              {sumSQL, strings.Replace(sumSQL, "VIEW v", "VIEW v WITH (key = 'total')", 1), func(scenario) {}, "give the view a new topic"},
		"foreign progress":     {sumSQL, sumSQL, func(s scenario) { s.first("viewd.p.progress").add(message("x", "y"), false) }, "did not write"},
		"newer progress": {sumSQL, sumSQL, func(s scenario) {
			s.first("viewd.p.progress").add(message("progress", `{"version":2,"epoch":[]}`), false)
		}, "has version 2"},
	} {
		t.Run(name, func(t *testing.T) {
			s := newScenario(t)
			s.put("b", ones(3)...)
			wantNoError(t, s.run(test.before, nil))
			test.change(s)
			if wantError(t, s.run(test.after, nil), test.want); s.commits != 1 {
				t.Errorf("made %d commits, want 1", s.commits)
			}
		})
	}
}

func TestCheckpointOutlivesTheRetentionOfInputAndOutput(t *testing.T) {
	s, store := newScenario(t), openStore(t)
	s.put("b", ones(3)...)
	wantNoError(t, s.run(diffSQL, store))
	s.first("b").start, s.first("v").start = 3, 1
	s.put("b", ones(1)...)
	wantNoError(t, s.run(diffSQL, store))
	want := []string{`{"row":{"total":3},"diff":-1}`, `{"row":{"total":3},"diff":1}`, `{"row":{"total":4},"diff":1}`}
	if got := slices.Sorted(slices.Values(s.values("v"))); !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestRunningPipelineFollowsChangesToItsTopics(t *testing.T) {
	s := newScenario(t)
	s.put("b", ones(1)...)
	p := s.pipeline(sumSQL, openStore(t))
	p.watchEvery, p.options.CheckpointInterval = poll, 0
	running := launch(t, p)
	running.await("the first commit", running.Ready)

	s.do(func() {
		s.grow("b")
		s.topics["b"].partitions[1].add(message("", `{"n":2}`), false)
	})
	running.await("the new partition", func() bool { return s.hasTotals(1, 3) })
	s.do(func() { s.create("v", 1, true) })
	running.await("the recreated output to be refilled", func() bool { return s.hasTotals(3) })
	running.stop()
}

func TestOutputKeepsItsPartitionCount(t *testing.T) {
	const sql = sumTables + "CREATE MATERIALIZED VIEW v AS SELECT * FROM a;"
	s := newScenario(t)
	wantNoError(t, s.run(sql, nil))
	s.grow("v")
	for id := range 20 {
		s.put("a", fmt.Sprintf(`{"id":%d}`, id))
	}
	wantNoError(t, s.run(sql, nil))
	if got, added := len(s.values("v")), s.topics["v"].partitions[1].end(); got != 20 || added != 0 {
		t.Errorf("wrote %d records, and %d offsets of the new partition", got, added)
	}
}

// Brokers before Kafka 2.8 have no topic ids, and an upgrade gives one to every topic.
func TestTopicsThatGainIDsAreTheSameTopics(t *testing.T) {
	s, store := newScenario(t), openStore(t)
	s.create("v", 1, true)
	s.topics["b"].id, s.topics["v"].id = "", ""
	s.put("b", ones(2)...)
	wantNoError(t, s.run(sumSQL, store))
	s.topics["b"].id, s.topics["v"].id, s.first("b").start = "new b", "new v", 2
	s.put("b", ones(1)...)
	wantNoError(t, s.run(sumSQL, store))
	s.wantTotals(2, 3)
}

func TestProgressIsFoundBehindAbortsAndItsClockNeverGoesBack(t *testing.T) {
	s := newScenario(t)
	s.create("viewd.p.progress", 1, true)
	s.first("viewd.p.progress").add(message("progress", string(sealed([]byte(`{"version":1,"epoch":41,"clock":"2999-01-01T00:00:00Z"`)))), false)
	for range 200 {
		s.first("viewd.p.progress").skip()
	}
	wantNoError(t, s.run(sumSQL, nil))
	if got := s.values("viewd.p.progress")[1]; !strings.Contains(got, `"epoch":42,"clock":"2999-01-01T00:00:00Z"`) {
		t.Errorf("the progress record is %s", got)
	}
}

func TestMistakenPlanFencesNobody(t *testing.T) {
	s := newScenario(t)
	owner := &memLog{memCluster: s.memCluster}
	wantNoError(t, owner.Claim(context.Background()))
	wantError(t, s.run(sumSQL+"CREATE TABLE c (n int);", nil), "does not exist")
	_, err := owner.Commit(context.Background(), topic.Transaction{})
	wantNoError(t, err)
}

func TestPrefixThatCompactionThinnedIsNotPublished(t *testing.T) {
	s := newScenario(t)
	p := s.pipeline(sumSQL, nil)
	p.epochBytes = 1
	s.put("b", ones(1)...)
	running := launch(t, p)
	running.await("the first commit", running.Ready)
	s.do(func() {
		s.first("a").add(message("1", `{"n":100}`), false)
		for id := range 40 {
			s.first("a").add(message(fmt.Sprint(40-id), `{"n":1}`), false)
		}
		s.compact("a")
	})
	running.await("the end of the input", func() bool { return slices.Contains(s.values("v"), `{"total":41}`) })
	s.wantTotals(1, 41)
}
