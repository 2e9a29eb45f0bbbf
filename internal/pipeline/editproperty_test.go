package pipeline

import (
	"bytes"
	"encoding/json"
	"flag"
	"fmt"
	"log/slog"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"viewd/internal/dataflow"
	"viewd/internal/plan"
	"viewd/internal/topic"
	"viewd/state"
)

var editSeeds = flag.Int("edit-seeds", 8, "how many random sequences of edits to run")

func TestRandomEditsPublishOnlyTheDifferenceAndReadOnlyWhatTheyMust(t *testing.T) {
	for seed := range uint64(*editSeeds) {
		t.Run(fmt.Sprint("seed", seed), func(t *testing.T) {
			e := newEditor(t, seed)
			for range 10 {
				e.write(e.rng.IntN(60))
				e.deploy(e.choose())
			}
		})
	}
}

// editor deploys one draft after another on the same topics and state folder.
type editor struct {
	t       *testing.T
	rng     *rand.Rand
	cluster *memCluster
	store   *state.Store
	writer  poolWriter
	clock   time.Time
	lines   bytes.Buffer // all the input, for Replay

	drafts    []draft
	published map[string]contents        // by topic
	decoded   map[string]map[string]bool // by topic: the columns that have been in use since it was last read whole
	consumed  topic.Offsets              // nil unless the checkpoint is of the last deployment
}

// contents is what a topic's records add up to: each key's row, or each row's count.
type contents map[string]string

func newEditor(t *testing.T, seed uint64) *editor {
	rng := rand.New(rand.NewPCG(seed, 7))
	e := &editor{
		t: t, rng: rng, cluster: newMemCluster(seed), store: openStore(t), writer: poolWriter{rng: rng},
		clock: time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC), published: map[string]contents{}, decoded: map[string]map[string]bool{},
	}
	for _, name := range poolTopics {
		e.cluster.create(name, 2, name == "teams")
	}
	e.write(60)
	return e
}

func (e *editor) write(messages int) {
	e.clock = e.clock.Add(time.Duration(e.rng.IntN(90)) * time.Minute)
	for range messages {
		in := e.writer.next(e.clock)
		e.cluster.partition(in.Partition).add(message(in.key, in.value), false)
		fmt.Fprintf(&e.lines, `{"topic":%q,"key":%s,"payload":%s}`+"\n", in.Topic, orNull(in.key), orNull(in.value))
	}
	if e.rng.IntN(3) == 0 {
		e.cluster.compact("teams")
	}
}

func orNull(text string) string {
	if text == "" {
		return "null"
	}
	return text
}

// choose edits the last draft, or rolls back to an earlier one.
func (e *editor) choose() draft {
	switch {
	case len(e.drafts) == 0:
		return draft{"filtered": 1}.edited(e.rng).edited(e.rng).edited(e.rng).edited(e.rng)
	case e.rng.IntN(5) == 0:
		return e.drafts[e.rng.IntN(len(e.drafts))]
	}
	return e.drafts[len(e.drafts)-1].edited(e.rng)
}

func (e *editor) deploy(d draft) {
	planned := compile(e.t, "p", d.sql(e.rng))
	p := newQuick(planned, &memLog{memCluster: e.cluster}, e.store)
	p.options.Workers, p.epochBytes, p.now = 1+e.rng.IntN(3), pick(e.rng, 8, 600, 1<<20), func() time.Time { return e.clock }
	p.options.Memory = pick[int64](e.rng, 0, 0, 16<<10)
	p.tune = func(config *dataflow.Config) { config.SplitAt = 2 }
	if e.rng.IntN(6) == 0 {
		p.options.Store = nil // as if it crashed before a checkpoint, which leaves one of an earlier draft
	}
	forecast, err := Predict(e.t.Context(), readOnlyLog{p.options.Log}, planned, p.options.Store != nil)
	wantNoError(e.t, err)
	ends := e.cluster.ends()
	reads := countReads(p, ends)
	maps.Copy(reads.before, e.consumed)
	wantNoError(e.t, runToEnd(e.t, p))

	e.t.Logf("deployed %v, and read again %v", d, reads.again)
	e.checkOutputs(planned, ends)
	allowed := e.mayReadAgain(d, planned)
	if e.consumed != nil && p.options.Store != nil {
		for _, name := range reads.topicsReadAgain() {
			if !allowed[name] {
				e.t.Fatalf("read %d messages of %s again", reads.again[name], name)
			}
		}
	}
	if e.consumed != nil || p.options.Store == nil {
		e.checkForecast(forecast, reads)
	}
	if e.drafts, e.consumed = append(e.drafts, d), nil; p.options.Store != nil {
		e.consumed = e.cluster.ends(poolTopics...)
	}
}

// checkForecast holds a start to having read again just the topics that were forecast, of those that had any message.
func (e *editor) checkForecast(forecast *Forecast, reads *countingLog) {
	for _, o := range slices.Concat(forecast.Tables, forecast.Views) {
		again, read := o.Action != Keep && o.Action != Remove && e.cluster.holdsBefore(o.Topic, reads.before), reads.again[o.Topic] > 0
		if o.Action == Refuse || again != read && !e.wasHeld(o.Name) {
			e.t.Fatalf("the forecast was %+v, and %d messages of the topic were read again", o, reads.again[o.Topic])
		}
	}
}

// mayReadAgain lists the topics that a draft has a reason to read again, after the last.
func (e *editor) mayReadAgain(d draft, planned *plan.Pipeline) map[string]bool {
	may := map[string]bool{}
	for _, table := range planned.Tables {
		used := map[string]bool{}
		for _, column := range table.ValueColumns() {
			name := table.Columns[column].Name
			used[name], may[table.Topic] = true, may[table.Topic] || !e.decoded[table.Topic][name]
		}
		if may[table.Topic] || e.decoded[table.Topic] == nil {
			e.decoded[table.Topic] = used
		}
	}
	widened := maps.Clone(may)
	for name, number := range d {
		query := strings.NewReplacer("$sums", "$events", "$paths", "$edges").Replace(pool[name].query)
		changed := len(e.drafts) == 0
		if !changed {
			was, present := e.drafts[len(e.drafts)-1][name]
			changed = !present || was != number
		}
		for _, input := range poolTopics {
			changed = changed || widened[input] && strings.Contains(query, "$"+input)
		}
		// The events are the only table that is not stored.
		may[name], may["events"] = changed || e.wasHeld(name), may["events"] || changed && strings.Contains(query, "$events")
	}
	return may
}

// wasHeld allows for a view that has been held ever since it was edited, and so has its topic still to settle.
func (e *editor) wasHeld(name string) bool { return strings.HasPrefix(name, "held") }

// checkOutputs holds each view's topic to a recomputation, and its new records to being needed.
func (e *editor) checkOutputs(planned *plan.Pipeline, before topic.Offsets) {
	want, held := e.recompute(planned)
	for _, view := range planned.Views {
		if e.published[view.Topic] == nil {
			e.published[view.Topic] = contents{}
		}
		got, touched := e.published[view.Topic], map[string]bool{}
		for i, partition := range e.cluster.topics[view.Topic].partitions {
			for _, s := range partition.slots[before[topic.Partition{Topic: view.Topic, Index: int32(i)}]:] {
				if s.message == nil {
					continue
				}
				subject, changed := got.add(view.Envelope, s.message.Key, s.message.Value)
				if view.Envelope != plan.Debezium || s.message.Value != nil { // a tombstone follows each of its deletes
					if !changed || touched[subject] || held[view.Name] {
						e.t.Fatalf("view %s wrote %s = %s, which was not needed", view.Name, s.message.Key, s.message.Value)
					}
					touched[subject] = true
				}
			}
		}
		if !held[view.Name] && !maps.Equal(got, want[view.Topic]) {
			e.t.Fatalf("view %s has\n%v\nwant\n%v", view.Name, got, want[view.Topic])
		}
	}
}

// recompute replays all the input in one epoch of a new engine.
func (e *editor) recompute(planned *plan.Pipeline) (want map[string]contents, held map[string]bool) {
	var out, logged bytes.Buffer
	in := fmt.Sprintf(`%s{"commit":true,"now":%q}`, &e.lines, e.clock.Format(time.RFC3339))
	wantNoError(e.t, Replay(e.t.Context(), planned, nil, strings.NewReader(in), &out, 1, slog.New(slog.NewTextHandler(&logged, nil))))
	want, held = map[string]contents{}, map[string]bool{}
	for _, view := range planned.Views {
		want[view.Topic], held[view.Name] = contents{}, strings.Contains(logged.String(), `mended" view=`+view.Name+" ")
	}
	for line := range bytes.Lines(out.Bytes()) {
		var record struct {
			Topic        string
			Key, Payload json.RawMessage
		}
		wantNoError(e.t, json.Unmarshal(line, &record))
		if i := slices.IndexFunc(planned.Views, func(v *plan.View) bool { return v.Topic == record.Topic }); i >= 0 {
			want[record.Topic].add(planned.Views[i].Envelope, record.Key, record.Payload)
		}
	}
	return want, held
}

// add takes in a record, and returns what it is about and whether it changed that.
func (c contents) add(envelope plan.Envelope, key, value []byte) (subject string, changed bool) {
	var fields struct {
		Row, After json.RawMessage
		Diff       int
	}
	subject, now := string(key), string(value)
	_ = json.Unmarshal(value, &fields) // a tombstone leaves them empty
	switch envelope {
	case plan.Debezium:
		now = strings.TrimPrefix(string(fields.After), "null")
	case plan.Diff:
		count := 0
		_, _ = fmt.Sscan(c[string(fields.Row)], &count) // a row that is not there has none
		if subject, now = string(fields.Row), ""; count+fields.Diff != 0 {
			now = fmt.Sprint(count + fields.Diff)
		}
	}
	changed = c[subject] != now
	if c[subject] = now; now == "" {
		delete(c, subject)
	}
	return subject, changed
}
