package emit

import (
	"strings"
	"testing"

	"viewd/internal/topic"
)

const (
	debeziumView = "WITH (envelope = 'debezium') AS SELECT s, id FROM t"
	appendView   = "WITH (envelope = 'append') AS SELECT s FROM t"
	appendTable  = "(s text)"
)

func TestDebeziumWritesEventsFromWhatWasLastPublished(t *testing.T) {
	r := newRig(t, debeziumView)
	r.apply("1=a", "2=b")
	r.wantPublished(`{"id":1} {"before":null,"after":{"s":"a","id":1},"op":"c"}`, `{"id":2} {"before":null,"after":{"s":"b","id":2},"op":"c"}`)
	r.apply("1=x", "2=y", "3=c")
	r.apply("1=z", "2", "3")
	r.wantPublished(`{"id":1} {"before":{"s":"a","id":1},"after":{"s":"z","id":1},"op":"u"}`,
		`{"id":2} `, `{"id":2} {"before":{"s":"b","id":2},"after":null,"op":"d"}`)
}

func TestDebeziumTakesBeforeFromTheTopicAfterARestart(t *testing.T) {
	r := newRig(t, debeziumView)
	r.apply("1=a", "2=b", "3=c", "4=d")
	r.publish()
	const awkward = `{"after":{"op":"}\\"},"x":"\",\"after\":{"}`
	r.observe(`{"id":1} {"before":`+awkward+`,"after":`+awkward+`,"op":"u"}`,
		`{"id":2} {"before":{"s":"b","id":2},"after":null,"op":"d"}`, `{"id":2} `,
		`{"id":3} {"before":{"s":"c","id":3},"after":{"s":"x","id":3},"op":"u"}`,
		`{"id":5} {"before":null,"after":{"was":5},"op":"c"}`, `{"id":6} `)
	r.apply("2=y", "3=x", "4=z")
	r.wantPublished(`{"id":1} {"before":`+awkward+`,"after":{"s":"a","id":1},"op":"u"}`,
		`{"id":2} {"before":null,"after":{"s":"y","id":2},"op":"c"}`,
		`{"id":4} {"before":{"s":"d","id":4},"after":{"s":"z","id":4},"op":"u"}`,
		`{"id":5} `, `{"id":5} {"before":{"was":5},"after":null,"op":"d"}`)
}

func TestAppendWritesTheCopiesThatTheTopicLacks(t *testing.T) {
	r := newRigOver(t, appendTable, appendView)
	r.observe(` {"s":"a"}`, ` {"s":"b"}`)
	r.apply("=a", "=a", "=a", "=b")
	r.wantPublished(` {"s":"a"}`, ` {"s":"a"}`)
	r.apply("=b", "=b")
	r.wantPublished(` {"s":"b"}`, ` {"s":"b"}`)
	if r.Observe(parse("k ")) == nil {
		t.Error("a tombstone was taken for a row")
	}
}

func TestAppendRefusesToRetract(t *testing.T) {
	for _, extra := range []string{` {"s":"a"}`, ` {"s":"gone"}`} {
		r := newRigOver(t, appendTable, appendView)
		r.observe(` {"s":"a"}`, extra)
		r.apply("=a", "=b")
		outputs, _, err := r.Publish(newArena, 1<<20)
		if outputs != nil || err == nil || !strings.Contains(err.Error(), "new topic") {
			t.Errorf("with %s too many: published %v, and the error is %v", extra, outputs, err)
		}
	}
}

func TestAnEmptyTextKeyIsNotNull(t *testing.T) {
	r := newRig(t, "WITH (key_format = 'text') AS SELECT DISTINCT s FROM t")
	if err := r.Observe(&topic.Message{Key: []byte{}, Value: []byte(`{"s":""}`)}); err != nil {
		t.Fatal(err)
	}
	for _, changes := range [][]string{nil, {"1="}} {
		r.apply(changes...)
		if got := r.publish(); len(got) != 1 || got[0].Key == nil || len(got[0].Key) > 0 || len(changes) == 0 != (got[0].Value == nil) {
			t.Errorf("after %q, published %q", changes, got)
		}
	}
}

func TestANullTextKeyIsAnErrorOfTheView(t *testing.T) {
	r := newRig(t, "WITH (key_format = 'text') AS SELECT DISTINCT nullif(s, 'none') AS s FROM t")
	view := r.flow.Views()[0]
	r.apply("1=a", "2=none")
	if view.Errors() != 1 || !strings.Contains(view.SomeError(), `"s" is null`) {
		t.Errorf("%d errors: %q", view.Errors(), view.SomeError())
	}
	if r.apply("2=b"); view.Errors() != 0 {
		t.Errorf("the error stays: %q", view.SomeError())
	}
	r.wantPublished(`a {"s":"a"}`, `b {"s":"b"}`)
}
