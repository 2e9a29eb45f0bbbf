package pipeline

import (
	"context"
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"viewd/internal/kafkaio/batch"
	"viewd/internal/topic"
	"viewd/state"
)

// limitedLog gives every topic one max.message.bytes.
type limitedLog struct {
	topic.Log
	limit *atomic.Int64
}

func (l limitedLog) Describe(ctx context.Context, name string) (topic.Description, error) {
	description, err := l.Log.Describe(ctx, name)
	description.MessageLimit = int(l.limit.Load())
	return description, err
}

// limited is a scenario whose topics have a limit, and whose view v has a row of n letters for each row of a.
type limited struct {
	scenario
	sql    string
	store  *state.Store
	limit  atomic.Int64
	logged strings.Builder
}

func newLimited(t *testing.T, options string) *limited {
	l := &limited{scenario: newScenario(t), store: openStore(t)}
	l.sql = sumTables + "CREATE MATERIALIZED VIEW v WITH (" + options + ") AS SELECT id, repeat('x', n) AS s FROM a"
	l.limit.Store(1000)
	return l
}

func (l *limited) set(id, n int) { l.put("a", fmt.Sprintf(`{"id":%d,"n":%d}`, id, n)) }

func (l *limited) pipeline() *Pipeline {
	p := l.scenario.pipeline(l.sql, l.store)
	l.logged.Reset()
	p.options.Log, p.options.Logger = limitedLog{p.options.Log, &l.limit}, slog.New(slog.NewTextHandler(&l.logged, nil))
	return p
}

// wantSizes runs the pipeline, and expects the topic's records to have so many letters.
func (l *limited) wantSizes(want ...int) {
	l.t.Helper()
	wantNoError(l.t, runToEnd(l.t, l.pipeline()))
	if got := l.sizes(); !slices.Equal(got, want) {
		l.t.Fatalf("the records have %v letters, want %v\n%s", got, want, &l.logged)
	}
}

func (l *limited) sizes() (sizes []int) {
	for _, value := range l.values("v") {
		sizes = append(sizes, strings.Count(value, "x"))
	}
	return sizes
}

func TestARowTooLargeHoldsItsViewUntilItShrinksOrGoes(t *testing.T) {
	l := newLimited(t, "on_error = 'hold'")
	l.set(1, 10)
	l.wantSizes(10)
	l.set(1, 11)
	l.set(7, 2000)
	l.wantSizes(10)
	if logged := l.logged.String(); !strings.Contains(logged, "(id)=(7) is too large for topic v") || !strings.Contains(logged, "max.message.bytes") {
		t.Errorf("the log does not name the key and the setting: %s", logged)
	}
	l.do(func() { l.first("a").add(message("7", ""), false) })
	l.wantSizes(10, 11)
	l.set(7, 3000)
	l.wantSizes(10, 11)
	l.set(7, 12)
	l.wantSizes(10, 11, 12)
}

func TestANewLimitMeasuresTheRowsAgainAndKeepsTheCheckpoint(t *testing.T) {
	l := newLimited(t, "on_error = 'skip'")
	l.set(1, 10)
	l.set(2, 2000)
	l.wantSizes(10)
	l.first("a").start = 2 // a rebuild would be refused
	l.limit.Store(1500)
	l.wantSizes(10)
	l.limit.Store(3000)
	l.wantSizes(10, 2000)
	if strings.Contains(l.logged.String(), "too large") {
		t.Errorf("an error is left: %s", &l.logged)
	}
	l.limit.Store(1000)
	l.wantSizes(10, 2000, 0)
	l.limit.Store(0)
	l.wantSizes(10, 2000, 0, 2000)
}

func TestAnEditedViewIsMeasuredAgain(t *testing.T) {
	l := newLimited(t, "on_error = 'skip'")
	l.set(1, 600)
	l.wantSizes(600)
	l.first("a").start = 1
	l.sql = strings.Replace(l.sql, "AS s", "AS s, repeat('x', n) AS t", 1)
	l.wantSizes(600, 0)
	l.limit.Store(2000)
	l.sql = strings.Replace(l.sql, "AS t", "AS u", 1)
	l.wantSizes(600, 0, 1200)
}

func TestARunningViewCatchesUpWhenTheLimitIsRaised(t *testing.T) {
	l := newLimited(t, "on_error = 'hold'")
	l.set(1, 2000)
	p := l.pipeline()
	p.watchEvery = poll
	running := launch(t, p)
	running.await("the first commit", running.Ready)
	if got := l.sizes(); got != nil {
		t.Fatalf("published %v", got)
	}
	l.limit.Store(3000)
	running.await("the row", func() bool { return slices.Equal(l.sizes(), []int{2000}) })
	running.stop()
}

func TestNoEnvelopeWritesABatchPastTheLimit(t *testing.T) {
	for _, envelope := range []string{"upsert", "debezium", "diff"} {
		l := newLimited(t, "on_error = 'skip', envelope = '"+envelope+"'")
		for shorter := range 2 {
			for id := 1; id < 1000; id++ {
				l.set(id, id-shorter)
			}
			wantNoError(t, runToEnd(t, l.pipeline()))
		}
		largest := 0
		for _, slot := range l.first("v").slots {
			if m := slot.message; m != nil {
				largest = max(largest, batch.SizeAlone(&topic.Record{Key: m.Key, Value: m.Value, Headers: m.Headers}))
			}
		}
		if largest > 1000 || largest < 900 {
			t.Errorf("%s: the largest batch takes %d bytes of 1000", envelope, largest)
		}
	}
}

func TestADeadLetterTooLargeStopsThePipelineAndIsNotLost(t *testing.T) {
	l := newLimited(t, "on_error = 'hold'")
	l.sql = strings.Replace(l.sql, "n int)", "n int) WITH (on_error = 'dead_letter')", 1)
	bad := strings.Repeat("?", 900)
	l.set(1, 10)
	l.put("a", bad)
	wantError(t, runToEnd(t, l.pipeline()), "offset 1", "too large for topic viewd.p.dead", "max.message.bytes")
	l.limit.Store(2000)
	l.wantSizes(10)
	if got := l.values("viewd.p.dead"); !slices.Equal(got, []string{bad}) {
		t.Errorf("the dead letters are %q", got)
	}
}
