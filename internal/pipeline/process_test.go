package pipeline

import (
	"context"
	"fmt"
	"log/slog"
	"math/rand/v2"
	"os"
	"strings"
	"testing"
	"time"

	"go.uber.org/goleak"

	"viewd/internal/plan"
	"viewd/internal/topic"
	"viewd/state"
	"viewd/views"
)

// patience bounds every wait, so that a test fails instead of hanging.
const patience = time.Minute

// abandoned is the goroutines that are known never to end.
var abandoned []goleak.Option

// abandonGoroutines excuses those that a test leaves behind. It must not be parallel.
func abandonGoroutines(t *testing.T) {
	goleak.VerifyNone(t, abandoned...)
	t.Cleanup(func() { abandoned = append(abandoned, goleak.IgnoreCurrent()) })
}

func TestMain(m *testing.M) {
	status := m.Run()
	if err := goleak.Find(abandoned...); err != nil && status == 0 {
		fmt.Fprintln(os.Stderr, err)
		status = 1
	}
	os.Exit(status)
}

func compile(t *testing.T, name, sql string) *plan.Pipeline {
	t.Helper()
	planned, err := views.Compile(name, views.File{Name: "views.sql", Text: sql})
	if err != nil {
		t.Fatal(err)
	}
	return planned
}

func pick[T any](rng *rand.Rand, choices ...T) T { return choices[rng.IntN(len(choices))] }

func quiet() *slog.Logger { return slog.New(slog.DiscardHandler) }

func openStore(t *testing.T) *state.Store {
	t.Helper()
	store, err := state.Open(t.TempDir(), quiet())
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if err := store.Close(); err != nil {
			t.Error(err)
		}
	})
	return store
}

// newQuick returns a pipeline that waits for little.
func newQuick(planned *plan.Pipeline, log topic.Log, store *state.Store) *Pipeline {
	p := New(Options{Plan: planned, Log: log, Store: store, CommitInterval: time.Millisecond, CheckpointInterval: time.Hour, Workers: 2, Logger: quiet()})
	p.restartDelay = time.Microsecond
	return p
}

// process is a running pipeline.
type process struct {
	*Pipeline
	t      *testing.T
	cancel context.CancelFunc
	done   chan struct{}
	err    error
}

func launch(t *testing.T, p *Pipeline) *process {
	ctx, cancel := context.WithCancel(context.Background())
	running := &process{Pipeline: p, t: t, cancel: cancel, done: make(chan struct{})}
	go func() {
		defer close(running.done)
		running.err = p.Run(ctx)
	}()
	t.Cleanup(func() { cancel(); <-running.done })
	return running
}

// runToEnd runs a pipeline until it has published all that its input holds.
func runToEnd(t *testing.T, p *Pipeline) error {
	t.Helper()
	p.options.Once = true
	return launch(t, p).wait()
}

func (p *process) wait() error {
	p.t.Helper()
	select {
	case <-p.done:
	case <-time.After(patience):
		p.t.Fatal("the pipeline did not end")
	}
	return p.err
}

func (p *process) stop() {
	p.t.Helper()
	p.cancel()
	wantNoError(p.t, p.wait())
}

// await waits for something that the running pipeline must bring about.
func (p *process) await(what string, happened func() bool) {
	p.t.Helper()
	for deadline := time.Now().Add(patience); !happened(); {
		select {
		case <-p.done:
			p.t.Fatalf("waiting for %s, the pipeline ended with: %v", what, p.err)
		case <-time.After(200 * time.Microsecond):
		}
		if p.t.Failed() || time.Now().After(deadline) {
			p.t.Fatalf("gave up waiting for %s", what)
		}
	}
}

func wantNoError(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantError(t *testing.T, err error, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if err == nil || !strings.Contains(err.Error(), part) {
			t.Fatalf("got error %v, want one with %q", err, part)
		}
	}
}
