package emit

import (
	"bytes"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"viewd/arrange"
	"viewd/ingest"
	"viewd/internal/dataflow"
	"viewd/internal/topic"
	"viewd/internal/workers"
	"viewd/views"
)

const (
	upsertView  = "AS SELECT s, id FROM t" // the key is not the first column
	diffView    = "WITH (envelope = 'diff') AS SELECT s, id FROM t"
	keylessView = "WITH (envelope = 'diff') AS SELECT s FROM t"
)

// rig is the publisher of a view over the table t (id, s).
type rig struct {
	*Publisher
	t      *testing.T
	tables *ingest.Tables
	flow   *dataflow.Dataflow
	epoch  uint64
}

func newRig(t *testing.T, view string) *rig {
	return newRigOver(t, "(id int PRIMARY KEY, s text)", view)
}

func newRigOver(t *testing.T, table, view string) *rig {
	planned, err := views.Compile("p", views.File{Name: "v.sql", Text: "CREATE TABLE t " + table + "; CREATE MATERIALIZED VIEW v " + view})
	if err != nil {
		t.Fatal(err)
	}
	config := dataflow.Config{Pool: workers.Pool{Count: 3, Eager: true}, Hash: arrange.SeededHash(1)}
	r := &rig{t: t, tables: ingest.New(planned.Tables, config.Pool, config.Hash)}
	r.flow = dataflow.New(planned, r.tables, config)
	r.Publisher = New(planned.Views[0], r.flow.Views()[0], config.Pool, config.Hash, config.Budget)
	r.observed.leastPruned = 2
	return r
}

// apply runs an epoch of changes: "1=a" sets a row, and "1" deletes it.
func (r *rig) apply(changes ...string) {
	chunk := topic.Chunk{Partition: topic.Partition{Topic: "t"}}
	for _, change := range changes {
		id, s, set := strings.Cut(change, "=")
		message := topic.Message{Key: []byte(id)}
		if set {
			message.Value = fmt.Appendf(nil, `{"s":%q}`, s)
		}
		chunk.Messages = append(chunk.Messages, message)
	}
	r.epoch++
	outcome := r.tables.Apply(r.epoch, []topic.Chunk{chunk})
	if err := r.flow.Step(r.epoch, time.Time{}); err != nil || outcome.Stop != nil {
		r.t.Fatal(err, outcome.Stop)
	}
	r.Accrue(r.epoch)
	r.flow.Settle(r.epoch)
}

// parse reads a record written as "key value", where either is empty for null.
func parse(record string) *topic.Message {
	var message topic.Message
	key, value, _ := strings.Cut(record, " ")
	message.Key, message.Value = append(message.Key, key...), append(message.Value, value...)
	return &message
}

func (r *rig) observe(records ...string) {
	for _, record := range records {
		if err := r.Observe(parse(record)); err != nil {
			r.t.Fatal(err)
		}
	}
}

func newArena() *topic.Records { return new(topic.Records) }

// publishIn drains the debt in pieces of this size.
func (r *rig) publishIn(room int) (all []topic.Record, err error) {
	piece, rest, err := r.Publish(newArena, room)
	for ; len(piece) > 0; piece, err = rest.Next(room) {
		for _, records := range piece {
			for i := range records.Len() {
				record := records.At(i)
				all = append(all, topic.Record{Key: bytes.Clone(record.Key), Value: bytes.Clone(record.Value), Route: bytes.Clone(record.Route)})
			}
		}
		if rest == nil {
			break
		}
	}
	return all, err
}

func (r *rig) publish() []topic.Record {
	all, err := r.publishIn(1)
	if err != nil {
		r.t.Fatal(err)
	}
	return all
}

func (r *rig) wantPublished(want ...string) {
	r.t.Helper()
	var got []string
	for _, record := range r.publish() {
		if record.Key != nil && len(record.Key) == 0 || record.Value != nil && len(record.Value) == 0 {
			r.t.Errorf("%q is empty where it should be null", record)
		}
		got = append(got, fmt.Sprintf("%s %s", record.Key, record.Value))
	}
	if slices.Sort(got); !slices.Equal(got, want) {
		r.t.Errorf("published %q, want %q", got, want)
	}
}

func TestUpsertWritesOneRecordForEachChangedKey(t *testing.T) {
	r := newRig(t, upsertView)
	r.apply("1=a", "2=b", "3=c")
	r.wantPublished(`{"id":1} {"s":"a","id":1}`, `{"id":2} {"s":"b","id":2}`, `{"id":3} {"s":"c","id":3}`)
	r.apply("1=x", "2", "3=y", "4=d")
	r.apply("1=z", "3=c", "4")
	r.wantPublished(`{"id":1} {"s":"z","id":1}`, `{"id":2} `)
	r.wantPublished()
}

func TestDiffWritesOneRecordForEachChangedRow(t *testing.T) {
	r := newRig(t, diffView)
	r.apply("1=a")
	r.wantPublished(`{"id":1} {"row":{"s":"a","id":1},"diff":1}`)
	r.apply("1=b")
	r.apply("1=c")
	r.wantPublished(`{"id":1} {"row":{"s":"a","id":1},"diff":-1}`, `{"id":1} {"row":{"s":"c","id":1},"diff":1}`)
}

func TestKeylessDiffCountsDuplicatesAndIsRoutedByItsRow(t *testing.T) {
	r := newRig(t, keylessView)
	r.apply("1=a", "2=a")
	r.wantPublished(` {"row":{"s":"a"},"diff":2}`)
	r.apply("1")
	if got := r.publish(); len(got) != 1 || string(got[0].Route) != `{"row":{"s":"a"}` {
		t.Errorf("published %q", got)
	}
}

func TestUpsertReconcilesWithAWholeTopic(t *testing.T) {
	r := newRig(t, upsertView)
	r.observe(`{"id":1} old`, `{"id":1} {"s":"a","id":1}`, `{"id":2} {"was":2}`, `{"id":3} orphan`, `{"id":4} gone`, `{"id":4} `, `{"id":5} `)
	r.apply("1=a", "2=b", "5=e", "6=f")
	r.wantPublished(`{"id":2} {"s":"b","id":2}`, `{"id":3} `, `{"id":5} {"s":"e","id":5}`, `{"id":6} {"s":"f","id":6}`)
	r.apply("1")
	r.wantPublished(`{"id":1} `)
}

func TestUpsertPutsBackWhatOnlyTheTopicChangedSinceACheckpoint(t *testing.T) {
	r := newRig(t, upsertView)
	r.apply("1=a", "2=b", "3=c", "4=d", "5=e")
	r.publish()
	r.observe(`{"id":1} {"s":"x","id":1}`, `{"id":2} `, `{"id":3} {"s":"c","id":3}`, `{"id":4} `)
	r.apply("4")
	r.wantPublished(`{"id":1} {"s":"a","id":1}`, `{"id":2} {"s":"b","id":2}`)
}

func TestDiffReconciles(t *testing.T) {
	r := newRig(t, keylessView)
	r.observe(` {"row":{"s":"a"},"diff":3}`, ` {"row":{"s":"a"},"diff":-1}`, ` {"row":{"s":"b"},"diff":3}`, `k {"row":{"x":1,"diff":7},"diff":2}`,
		` {"row":{"s":"c"},"diff":1}`, ` {"row":{"s":"c"},"diff":-1}`)
	r.apply("1=a", "2=a", "3=b", "4=d")
	r.wantPublished(` {"row":{"s":"b"},"diff":-2}`, ` {"row":{"s":"d"},"diff":1}`, `k {"row":{"x":1,"diff":7},"diff":-2}`)
	r.wantPublished()
}

func TestObserveRefusesAnotherEnvelope(t *testing.T) {
	for view, records := range map[string][]string{
		upsertView:   {` {"s":"a"}`},
		debeziumView: {` {"before":null,"after":{},"op":"c"}`, `k {"s":"a"}`, `k {"before":null,"after":{"s":"}`, `k {"before":1,"after":{},"op":"c"}`, `k {"before":null,"after":{}}`},
		diffView:     {`k `, `k {"s":"a"}`, `k {"row":{}}`, `k {"row":{},"diff":1.5}`, `k {"row":{},"diff":1`},
	} {
		for _, record := range records {
			if newRig(t, view).Observe(parse(record)) == nil {
				t.Errorf("%s took %s", view, record)
			}
		}
	}
}
