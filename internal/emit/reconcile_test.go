package emit

import (
	"bytes"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"

	"viewd/internal/format"
	"viewd/internal/plan"
	"viewd/internal/row"
	"viewd/internal/topic"
)

// goldenValues lists the SQL values of the golden keys, which cover every type.
func goldenValues(t *testing.T) (values []string) {
	for _, name := range []string{"testdata/keys.tsv", "testdata/avro.tsv"} {
		golden, err := os.ReadFile(name)
		if err != nil {
			t.Fatal(err)
		}
		for line := range strings.Lines(string(golden)) {
			value, _, _ := strings.Cut(line, "\t")
			values = append(values, value)
		}
	}
	slices.Sort(values)
	return slices.Compact(values)
}

func TestEveryKeyIsFoundAgain(t *testing.T) {
	for _, value := range goldenValues(t) {
		for _, keyFormat := range []string{"json", "text", "connect_json", "avro"} {
			r := newRig(t, fmt.Sprintf("WITH (key = 'k', key_format = '%s') AS SELECT %s AS k", keyFormat, value))
			r.apply()
			for _, record := range r.publish() {
				if err := r.Observe(&topic.Message{Key: record.Key}); err != nil {
					t.Fatal(err)
				}
				if got := r.publish(); len(got) != 1 || !bytes.Equal(got[0].Value, record.Value) {
					t.Errorf("%s as a %s key was deleted from the topic, and then came %q", value, keyFormat, got)
				}
				// A jsonb string cannot be told from the JSON text that a string may hold.
				if _, ok := newKeyReader(r.view).read(record.Key); !ok && r.view.Columns[0].Type.Kind.Element() != row.JSONB {
					t.Errorf("%s cannot be read back from the %s key %q, so a restart would scan the view", value, keyFormat, record.Key)
				}
			}
		}
	}
}

func TestAvroIsSpeltAsJSONWouldBe(t *testing.T) {
	for _, value := range goldenValues(t) {
		var texts []string
		for _, name := range []string{"avro", "json"} {
			r := newRig(t, fmt.Sprintf("WITH (key = 'k', format = '%s') AS SELECT 1 AS k, %s AS v", name, value))
			r.apply()
			for _, record := range r.publish() {
				texts = append(texts, KeyText(r.view, record.Key)+RowText(r.view, record.Value))
			}
		}
		if len(texts) == 2 && texts[0] != texts[1] {
			t.Errorf("%s: %q", value, texts)
		}
	}
}

func TestDamagedAvroIsSpeltWithoutPanicking(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for _, value := range goldenValues(t) {
		r := newRig(t, fmt.Sprintf("WITH (key = 'k', format = 'avro') AS SELECT %s AS k", value))
		r.apply()
		keys, frame := newKeyReader(r.view), len(format.NewAvroEncoder(nil, 0).Frame())
		for _, record := range r.publish() {
			for range 50 {
				key := bytes.Clone(record.Key)
				key[frame+random.IntN(len(key)-frame)] = byte(random.Uint32())
				keys.read(key)
				if text := KeyText(r.view, key); !strings.HasPrefix(text, `{"k":`) && text != fmt.Sprintf(`\x%x`, key) {
					t.Errorf("%x is spelt %q", key, text)
				}
			}
		}
	}
}

func TestARestartDoesNotGoThroughTheView(t *testing.T) {
	r := newRig(t, upsertView)
	var changes []string
	for id := range 2000 {
		changes = append(changes, fmt.Sprint(id, "=a"))
	}
	r.apply(changes...)
	r.publish()
	hashed, hash := 0, r.hash // every key that is encoded for a comparison is hashed
	r.pool.Eager, r.hash = false, func(key []byte) uint64 { hashed++; return hash(key) }
	r.observe(`{"id":1} {"s":"x","id":1}`, `{"id":5000} {"s":"x","id":5000}`, `{"id":5001} `)
	r.apply()
	if r.wantPublished(`{"id":1} {"s":"a","id":1}`, `{"id":5000} `); hashed > 10 {
		t.Errorf("%d keys were hashed for 3 records", hashed)
	}
}

func TestAKeyedHistoryGrowsWithItsKeys(t *testing.T) {
	r := newRig(t, upsertView)
	for i := range 1000 {
		r.observe(fmt.Sprintf(`{"id":%d} {"s":"%d","id":%[1]d}`, i%5, i))
	}
	if kept := countRecords(r.observed.batches()); kept > 15 {
		t.Errorf("%d records are kept of 5 keys", kept)
	}
	r.apply("0=995", "1=996", "2=997", "3=998", "4=994")
	r.wantPublished(`{"id":4} {"s":"994","id":4}`)
}

func TestAStreamIsBoundedAndOutlivesItsEpoch(t *testing.T) {
	const room, copies = 1000, 500
	r := newRigOver(t, appendTable, appendView)
	r.apply(append(strings.Fields(strings.Repeat("=a ", copies)), "=b")...)
	piece, rest, err := r.Publish(newArena, room)
	r.apply("=a", "=c")
	r.wantPublished(` {"s":"a"}`, ` {"s":"c"}`)
	got := map[string]int{}
	for ; err == nil && len(piece) > 0; piece, err = rest.Next(room) {
		size := 0
		for _, records := range piece {
			size += records.Size()
			for i := range records.Len() {
				got[string(records.At(i).Value)]++
			}
		}
		if size > room*5/4 {
			t.Fatalf("a piece takes %d bytes of %d", size, room)
		}
	}
	if want := map[string]int{`{"s":"a"}`: copies, `{"s":"b"}`: 1}; err != nil || !maps.Equal(got, want) || r.lentSize() != 0 {
		t.Errorf("streamed %v, %v, and %d bytes are still lent", got, err, r.lentSize())
	}
}

// sink is what a consumer makes of a topic: a row for each key, or a count for each row.
type sink struct {
	t        *testing.T
	envelope plan.Envelope
	rows     map[string]string
	counts   map[string]int64
}

// take fails on a record that changes nothing, or whose before-image is not what the topic had.
func (s *sink) take(record topic.Record) {
	key, value := string(record.Key), string(record.Value)
	switch s.envelope {
	case plan.Diff:
		subject, diff, _ := jsonDiffs{}.read(record.Value)
		if s.counts[string(subject)] += diff; s.counts[string(subject)] == 0 {
			delete(s.counts, string(subject))
		}
		return
	case plan.Debezium:
		if record.Value == nil {
			return
		}
		before, _, _ := cutRow(record.Value, eventBefore)
		after, _ := jsonEvents{}.rowAfter(record.Value)
		if value = string(after); string(before) != s.rows[key] {
			s.t.Errorf("%s follows %s", record.Value, s.rows[key])
		}
	}
	if s.rows[key] == value {
		s.t.Errorf("%s %s changes nothing", key, value)
	}
	if s.rows[key] = value; value == "" {
		delete(s.rows, key)
	}
}

// Two processes share a history up to a checkpoint. The first publishes more, and the
// second, whose input then differs, must bring the topic to its own rows.
func TestReconcilingBringsAnyTopicToTheView(t *testing.T) {
	for seed := range uint64(60) {
		random := rand.New(rand.NewPCG(seed, 0))
		changes := func() (all []string) {
			for range random.IntN(30) {
				all = append(all, fmt.Sprint(random.IntN(12), []string{"", "=a", "=b"}[random.IntN(3)]))
			}
			return all
		}
		view := []string{upsertView, debeziumView, diffView, keylessView, "WITH (key = 'id') AS SELECT s, to_jsonb(id::text) AS id FROM t"}[seed%5]
		first, second, fresh := newRig(t, view), newRig(t, view), newRig(t, view)
		newSink := func() *sink { return &sink{t, first.view.Envelope, map[string]string{}, map[string]int64{}} }
		got, want := newSink(), newSink()
		drain := func(r *rig, into *sink) []topic.Record {
			records, err := r.publishIn(1 << random.IntN(12))
			if err != nil {
				t.Fatal(err)
			}
			for _, record := range records {
				into.take(record)
			}
			return records
		}
		shared, own := changes(), changes()
		first.apply(shared...)
		second.apply(shared...)
		unseen := drain(first, got)
		if second.publish(); seed%3 == 0 { // the topic is read from its beginning
			second.Forget()
		} else {
			unseen = nil
		}
		for range 3 {
			first.apply(changes()...)
			unseen = append(unseen, drain(first, got)...)
		}
		for _, record := range unseen {
			if err := second.Observe(&topic.Message{Key: record.Key, Value: record.Value}); err != nil {
				t.Fatal(err)
			}
		}
		second.apply(own...)
		drain(second, got)
		fresh.apply(append(shared, own...)...)
		if drain(fresh, want); t.Failed() || !maps.Equal(got.rows, want.rows) || !maps.Equal(got.counts, want.counts) {
			t.Fatalf("seed %d: the topic has %v %v, want %v %v", seed, got.rows, got.counts, want.rows, want.counts)
		}
	}
}
