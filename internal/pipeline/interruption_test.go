package pipeline

import (
	"context"
	"errors"
	"net/http"
	"slices"
	"sync/atomic"
	"testing"
	"time"

	"viewd/internal/registry"
	"viewd/internal/registry/registrytest"
	"viewd/internal/topic"
)

// lateLog calls late once, with a reader's context, before the first fetch that has a gap is delivered.
type lateLog struct {
	topic.Log
	late *atomic.Pointer[func(context.Context)]
}

type lateReader struct {
	topic.Reader
	lateLog
}

func (l lateLog) Read(from topic.Offsets) topic.Reader { return lateReader{l.Log.Read(from), l} }

func (r lateReader) Next(ctx context.Context) (topic.Fetch, error) {
	fetch, err := r.Reader.Next(ctx)
	if slices.ContainsFunc(fetch.Chunks, func(chunk topic.Chunk) bool { return chunk.Gap }) {
		if late := r.late.Swap(nil); late != nil {
			(*late)(ctx)
		}
	}
	return fetch, err
}

func TestFetchThatIsRefusedAsAPollEndsIsNotPassedOver(t *testing.T) {
	s := newScenario(t)
	s.topics["a"].compacted = true
	s.upsert(1, `{"n":1}`)
	var away atomic.Int64
	p, late := s.pipeline(sumSQL, nil), new(atomic.Pointer[func(context.Context)])
	p.options.Log, p.overlapGrace = lateLog{p.options.Log, late}, poll
	p.now = func() time.Time { return time.Now().Add(time.Duration(away.Load())) }
	late.Store(new(func(ctx context.Context) {
		<-ctx.Done()
		s.upsert(3, `{"n":100}`)
	}))
	running := launch(t, p)
	running.await("the first commit", running.Ready)

	away.Store(int64(s.tombstoneLife))
	s.do(func() {
		a := s.first("a")
		a.add(topic.Message{Key: []byte("1")}, false)
		a.add(message("2", `{"n":10}`), false)
		a.compact(a.end(), 0)
		a.compact(a.end(), 0)
	})
	running.await("the next commit", func() bool { return len(s.values("v")) > 1 })
	s.wantTotals(1, 110)
}

func TestWaitForTheRegistryEndsWithWhatInterruptedIt(t *testing.T) {
	s, server := newScenario(t), registrytest.Start(t)
	server.FailWith(http.StatusServiceUnavailable)
	p := s.pipeline("CREATE TABLE b (n int) WITH (format = 'avro'); CREATE MATERIALIZED VIEW v AS SELECT sum(n) FROM b;", nil)
	p.options.Schemas, p.watchEvery = server.Client(t, quiet()), poll
	s.put("b", string(registry.AppendFrame(nil, registry.Number(1))))
	running := launch(t, p)
	running.await("the wait for the registry", p.options.Schemas.Waiting)
	wantNoError(t, (&memLog{memCluster: s.memCluster}).Claim(t.Context()))
	if err := running.wait(); !errors.Is(err, topic.ErrFenced) {
		t.Errorf("it ended with: %v", err)
	}
}

func TestNewPodThatMustBeRefusedFencesNobody(t *testing.T) {
	for want, change := range map[string]func(deployed){
		"retention removed offsets 0 to 2 of topic a": func(d deployed) { d.trim("a") },
		"not written by this pipeline":                func(d deployed) { d.create("high", 1, true); d.put("high", "theirs") },
	} {
		d := deploy(t, editSQL)
		change(d)
		claims := d.claims
		if wantError(t, d.run(editSQL+maxOfA, openStore(t)), want); d.claims > claims {
			t.Errorf("it claimed the pipeline before it said: %s", want)
		}
	}
}
