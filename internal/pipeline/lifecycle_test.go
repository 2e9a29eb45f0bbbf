package pipeline

import (
	"context"
	"log/slog"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"viewd/internal/topic"
)

// total sums a counter or gauge over its labels.
func total(t *testing.T, registry *prometheus.Registry, name string) (sum float64) {
	t.Helper()
	families, err := registry.Gather()
	wantNoError(t, err)
	for _, family := range families {
		for _, metric := range family.GetMetric() {
			if family.GetName() == name {
				sum += metric.GetCounter().GetValue() + metric.GetGauge().GetValue()
			}
		}
	}
	return sum
}

// watchedLog tells when its reader has delivered something.
type watchedLog struct {
	topic.Log
	fetched chan struct{}
}

type watchedReader struct {
	topic.Reader
	fetched chan struct{}
}

func (l watchedLog) Read(from topic.Offsets) topic.Reader {
	return watchedReader{l.Log.Read(from), l.fetched}
}

func (r watchedReader) Next(ctx context.Context) (topic.Fetch, error) {
	fetch, err := r.Reader.Next(ctx)
	if err == nil {
		r.fetched <- struct{}{}
	}
	return fetch, err
}

func TestStopCommitsWhatWasFetchedAndTakesACheckpoint(t *testing.T) {
	s, store := newScenario(t), openStore(t)
	p, fetched := s.pipeline(sumSQL, store), make(chan struct{}, 1)
	p.options.CommitInterval, p.options.Log = time.Hour, watchedLog{p.options.Log, fetched}
	running := launch(t, p)
	running.await("the first commit", running.Ready)
	s.put("b", ones(1)...)
	running.await("a fetch", func() bool { return len(fetched) > 0 })
	running.stop()
	position, _ := store.Position()
	if got := strings.Join(s.values("v"), " "); got != `{"total":null} {"total":1}` || position.Commit != 2 || position.Inputs["b"].Next[0] != 1 {
		t.Errorf("published %s, with a checkpoint at %+v", got, position)
	}
}

func TestLongCommitIntervalDoesNotDelayCatchingUp(t *testing.T) {
	s := newScenario(t)
	s.put("b", ones(3)...)
	p := s.pipeline(sumSQL, nil)
	p.options.CommitInterval = time.Hour
	wantNoError(t, runToEnd(t, p))
	s.wantTotals(3)
}

func TestHeldViewIsLoggedAndCountedAndLeavesThePipelineReady(t *testing.T) {
	s, registry := newScenario(t), prometheus.NewRegistry()
	s.put("a", `{"id":1,"n":0}`, `{"id":2,"n":0}`)
	var logged strings.Builder
	options := s.pipeline(sumSQL+"CREATE MATERIALIZED VIEW w AS SELECT id, 1 / n FROM a;", nil).options
	options.Registry, options.Logger = registry, slog.New(slog.NewTextHandler(&logged, nil))
	running := launch(t, New(options))
	running.await("readiness", running.Ready)
	running.stop()
	for name, want := range map[string]float64{"viewd_view_held": 1, "viewd_view_errors": 2, "viewd_input_messages_total": 2, "viewd_output_records_total": 1} {
		if got := total(t, registry, name); got != want {
			t.Errorf("%s is %v, want %v", name, got, want)
		}
	}
	if !strings.Contains(logged.String(), `view=w error="division by zero"`) {
		t.Errorf("the log is %s", &logged)
	}
}

func TestReplayEndsItsEpochAtABadMessage(t *testing.T) {
	const in = `{"topic":"b","payload":{"n":1}}
{"commit":true}
{"topic":"b","payload":{"n":2}}
{"topic":"b","payload":{"n":"x"}}
{"topic":"b","payload":{"n":4}}
`
	var out strings.Builder
	wantError(t, Replay(t.Context(), compile(t, "p", sumSQL), nil, strings.NewReader(in), &out, 2, quiet()), "offset 2")
	want := []string{`{"total":1}`, `"epoch":1`, `{"total":3}`, `"epoch":2`}
	if !slices.EqualFunc(slices.Collect(strings.Lines(out.String())), want, strings.Contains) {
		t.Errorf("got\n%swant lines with %q", &out, want)
	}
}
