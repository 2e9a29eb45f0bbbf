package ingest

import (
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"viewd/arrange"
	"viewd/internal/lattice"
	"viewd/internal/plan"
	"viewd/internal/row"
	"viewd/internal/statetest"
	"viewd/internal/topic"
	"viewd/internal/workers"
)

func oneHash([]byte) uint64 { return 42 }

func twoHashes(key []byte) uint64 { return -(arrange.SeededHash(1)(key) & 1) }

const unchanged = "__debezium_unavailable_value"

// book is a Debezium table (a, b, c, v, w) of text, keyed by the first three.
type book struct {
	*testing.T
	plan   *plan.Table
	tables *Tables
	table  *Table
	epoch  uint64
	budget *arrange.Budget
}

func newBook(t *testing.T, workerCount int, hash arrange.Hash) *book {
	planned := &plan.Table{Name: "book", Topic: "book", Key: []int{0, 1, 2}, Envelope: plan.Debezium, Format: plan.JSON, KeyFormat: plan.JSON, DeletePrefix: true}
	for _, name := range []string{"a", "b", "c", "v", "w"} {
		planned.Columns = append(planned.Columns, plan.TableColumn{Column: row.Column{Name: name, Type: row.Type{Kind: row.Text}}, Used: true})
	}
	tables := New([]*plan.Table{planned}, workers.Pool{Count: workerCount, Eager: true}, hash)
	return &book{T: t, plan: planned, tables: tables, table: tables.Table(planned)}
}

// message reads "a/b/c=v,w" as an upsert, a key or prefix alone as its delete, and "*" as a truncate.
func message(text string) topic.Message {
	if text == "*" {
		return topic.Message{Value: []byte(`{"op":"t"}`)}
	}
	key, values, put := strings.Cut(text, "=")
	var fields []string
	for i, part := range strings.Split(key, "/") {
		fields = append(fields, fmt.Sprintf("%q:%q", "abc"[i:i+1], part))
	}
	m := topic.Message{Key: []byte("{" + strings.Join(fields, ",") + "}")}
	if v, w, _ := strings.Cut(values, ","); put {
		m.Value = fmt.Appendf(nil, `{"op":"u","after":{"v":%q,"w":%q}}`, v, w)
	}
	return m
}

func (b *book) apply(texts ...string) Outcome {
	chunk := topic.Chunk{Partition: topic.Partition{Topic: "book"}}
	for i, text := range texts {
		chunk.Messages = append(chunk.Messages, message(text))
		chunk.Messages[i].Offset = int64(i)
	}
	for _, shard := range b.table.shards {
		shard.rows.spine.Advance(lattice.At(b.epoch))
	}
	b.budget.Enforce()
	b.epoch++
	return b.tables.Apply(b.epoch, []topic.Chunk{chunk})
}

func (b *book) read(of func(*arrange.Spine) []*arrange.Batch) map[string]int64 {
	rows := map[string]int64{}
	var reader arrange.Reader
	for worker := range b.table.shards {
		reader.Reset(of(b.table.Spine(worker)))
		for key, ok := reader.NextKey(); ok; key, ok = reader.NextKey() {
			for value, count := reader.NextCount(); count != 0; value, count = reader.NextCount() {
				f := row.Split(row.Split(nil, key.Bytes), value)
				rows[fmt.Sprintf("%s/%s/%s=%s,%s", f[0], f[1], f[2], f[3], f[4])] += count
			}
		}
	}
	return rows
}

func (b *book) expect(want ...string) {
	b.Helper()
	wanted := map[string]int64{}
	for _, text := range want {
		wanted[text] = 1
	}
	if got := b.read((*arrange.Spine).Batches); !maps.Equal(got, wanted) {
		b.Fatalf("epoch %d: the table holds %v, want %v", b.epoch, got, wanted)
	}
}

// restart moves the batches to a new table with no key map, as a checkpoint does.
func (b *book) restart(workerCount int) *book {
	b.budget.Release()
	next := newBook(b.T, workerCount, b.table.hash).under(b.budget)
	next.epoch, next.plan.DeadLetterTopic = b.epoch, b.plan.DeadLetterTopic
	var all []*arrange.Batch
	for worker := range b.table.shards {
		all = append(all, b.table.Spine(worker).Batches()...)
		for i := 0; workerCount == len(b.table.shards) && i < len(b.table.Spine(worker).Batches()); i++ {
			next.table.Spine(worker).Insert(b.table.Spine(worker).Batches()[i])
		}
	}
	if workerCount != len(b.table.shards) {
		for worker, batch := range arrange.Reshard(all, lattice.At(b.epoch), workerCount) {
			next.table.Spine(worker).Insert(batch)
		}
	}
	return next
}

func (b *book) rows() *keyedRows { return &b.table.shards[0].rows }

// model applies a message to a plain map, and reports whether it was good.
func model(rows map[string]string, text string) bool {
	key, values, put := strings.Cut(text, "=")
	v, w, _ := strings.Cut(values, ",")
	old, had := rows[key]
	switch _, oldW, _ := strings.Cut(old, ","); {
	case !put:
		maps.DeleteFunc(rows, func(k, _ string) bool { return text == "*" || strings.HasPrefix(k+"/", key+"/") })
	case w != unchanged:
		rows[key] = values
	case had:
		rows[key] = v + "," + oldW
	}
	return !put || w != unchanged || had
}

func randomMessage(rng *rand.Rand) string {
	parts := []string{[]string{"x", "xy", "", strings.Repeat("wide", 50)}[rng.IntN(4)], fmt.Sprint(rng.IntN(3)), fmt.Sprint(rng.IntN(12))}
	switch n := rng.IntN(200); {
	case n == 0:
		return "*"
	case n < 8:
		return strings.Join(parts[:1+rng.IntN(2)], "/")
	case n < 40:
		return strings.Join(parts, "/")
	case n < 50:
		return fmt.Sprintf("%s=%d,%s", strings.Join(parts, "/"), rng.IntN(3), unchanged)
	}
	return fmt.Sprintf("%s=%d,%d", strings.Join(parts, "/"), rng.IntN(2), rng.IntN(2))
}

func TestTableFollowsAPlainMap(t *testing.T) {
	for seed := range uint64(40) {
		rng := rand.New(rand.NewPCG(seed, 9))
		b := newBook(t, 1+rng.IntN(3), []arrange.Hash{arrange.SeededHash(seed), twoHashes}[seed%2])
		if b.under(statetest.Budget(t, []int64{0, 0, 0, 1, 8 << 10}[seed%5])); seed%4 < 2 {
			b.plan.DeadLetterTopic = "dead"
		}
		rows := map[string]string{}
		for range 60 {
			texts := make([]string, rng.IntN(1<<rng.IntN(7)))
			for i := range texts {
				texts[i] = randomMessage(rng)
			}
			var wantBad, gotBad []int64
			for i, text := range texts {
				if !model(rows, text) {
					if wantBad = append(wantBad, int64(i)); b.plan.DeadLetterTopic == "" {
						break
					}
				}
			}
			outcome := b.apply(texts...)
			for _, bad := range append(outcome.DeadLetters, outcome.Stop) {
				if bad != nil {
					gotBad = append(gotBad, bad.Message.Offset)
				}
			}
			if !slices.Equal(gotBad, wantBad) {
				t.Fatalf("seed %d: bad messages at %v, want %v", seed, gotBad, wantBad)
			}
			var want []string
			for key, values := range rows {
				want = append(want, key+"="+values)
			}
			b.expect(want...)
			b.expectIndexed(len(rows))
			if rng.IntN(15) == 0 {
				b = b.restart(1 + rng.IntN(3))
			}
		}
	}
}

// expectIndexed checks that the indexes hold the live keys, and nothing of dead ones.
func (b *book) expectIndexed(want int) {
	b.Helper()
	live, leaves, whole := 0, 0, true
	for _, shard := range b.table.shards {
		whole = whole && !shard.rows.keys.dropped
		for _, slot := range shard.rows.keys.slots {
			live += int(slot.live)
		}
		for i := range shard.rows.prefixes.nodes {
			if node := shard.rows.prefixes.node(i); node.size != 0 && node.child == 0 {
				leaves++
			}
		}
	}
	if whole && live != want || leaves != want {
		b.Fatalf("the key map has %d keys and the prefix tree %d, want %d", live, leaves, want)
	}
}

func (b *book) fill(rows int) {
	for start := 0; start < rows; start += 500 {
		var texts []string
		for i := start; i < start+500; i++ {
			texts = append(texts, fmt.Sprintf("%d/%d/%d=v,w", i/10, i%2, i))
		}
		b.apply(texts...)
	}
}

func TestNoKindOfMessageCostsMoreInALargerTable(t *testing.T) {
	cost := func(rows int) (perKind []int) {
		b := newBook(t, 1, arrange.SeededHash(1))
		b.fill(rows)
		for _, texts := range [][]string{{"1/1/11=new,w"}, {"new/0/0=v,w"}, {"2/0/20"}, {"3"}, {"4/1"}, {"3"}, {"5/0/50=x,y", "5", "5/1/51=x,y"}, {"6/0/60=x,y"}} {
			before := b.rows().work
			b.apply(texts...)
			perKind = append(perKind, b.rows().work-before)
		}
		return perKind
	}
	if small, large := cost(500), cost(20500); !slices.Equal(small, large) || slices.Max(small) == 0 {
		t.Errorf("work at 500 rows is %v, and at 20,500 %v", small, large)
	}
}

func TestKeyMapGrowsByDoubling(t *testing.T) {
	b := newBook(t, 1, arrange.SeededHash(1))
	var sizes []int
	for i := range 400 {
		b.apply(fmt.Sprintf("%d/0/0=v,w", i))
		sizes = append(sizes, len(b.rows().keys.slots))
	}
	if got := slices.Compact(sizes); !slices.Equal(got, []int{16, 32, 64, 128, 256, 512, 1024}) {
		t.Errorf("sizes %v", got)
	}
}

func TestRestartBuildsTheKeyMapOnceAndBelievesNoMissBefore(t *testing.T) {
	b := newBook(t, 1, arrange.SeededHash(1))
	b.fill(500)
	b = b.restart(1)
	b.apply("0/0/0=new,w")
	if got := b.read((*arrange.Spine).Novel); !maps.Equal(got, map[string]int64{"0/0/0=v,w": -1, "0/0/0=new,w": 1}) {
		t.Fatalf("changes %v", got)
	}
	built := b.rows().work
	if b.apply("0/1/1=new,w"); built < 500 || b.rows().work-built > 5 {
		t.Errorf("the first epoch's work was %d, and the second's %d", built, b.rows().work-built)
	}
}

func TestCollidingKeysKeepTheirOwnRows(t *testing.T) {
	b := newBook(t, 1, oneHash)
	b.apply("a/a/1=1,w", "a/a/2=2,w", "a/a/3=3,w", "a/a/4=4,w")
	b.apply("a/a/2=5,w")
	b.apply("a/a/0", "a/a/3")
	b.apply("a/a/1=6,w", "a/a/2=7,w", "a/a/3=8,w", "a/a/5=9,w")
	b.expect("a/a/1=6,w", "a/a/2=7,w", "a/a/3=8,w", "a/a/4=4,w", "a/a/5=9,w")
}

func TestEntryForABatchThatCancelledLeadsOnToOlderOnes(t *testing.T) {
	b := newBook(t, 1, arrange.SeededHash(1))
	b.fill(500)
	b.apply("0/0/0=other,w")
	b.apply("0/0/0=v,w", "new/0/0=v,w") // merged with the last, this leaves no record of the key
	b.apply("0/0/0=last,w")
	if got := b.read((*arrange.Spine).Novel); !maps.Equal(got, map[string]int64{"0/0/0=v,w": -1, "0/0/0=last,w": 1}) {
		t.Errorf("changes %v", got)
	}
}

func TestStaleEntryDoesNotBringBackADeletedRow(t *testing.T) {
	b := newBook(t, 1, arrange.SeededHash(1))
	b.fill(500)
	b.apply("0/0/0")
	key := row.Of(row.Datum("0"), row.Datum("0"), row.Datum("0"))
	b.rows().keys.write(b.rows().tag(b.table.hash(key)), math.MaxUint64, 1)
	b.apply("0/0/0=again,w")
	if got := b.read((*arrange.Spine).Novel); !maps.Equal(got, map[string]int64{"0/0/0=again,w": 1}) {
		t.Errorf("changes %v", got)
	}
}

func TestEpochsPastTheKeyMapsRangeStayRight(t *testing.T) {
	b := newBook(t, 1, arrange.SeededHash(1))
	b.apply("a/a/1=1,w", "a/a/2=1,w", "a/a/3=1,w")
	b.epoch += 1 << 33
	b.apply("a/a/1=2,w")
	b.apply("a/a/1=3,w")
	b.expect("a/a/1=3,w", "a/a/2=1,w", "a/a/3=1,w")
}

func TestMessageThatFailsHalfwayChangesNothing(t *testing.T) {
	for name, bad := range map[string]string{"in decoding": "a/a/1=half,\x00", "against the stored rows": "a/a/9=half," + unchanged} {
		t.Run(name, func(t *testing.T) {
			b := newBook(t, 2, arrange.SeededHash(1))
			b.apply("a/a/1=1,w")
			outcome := b.apply("a/a/2=2,w", bad, "a/a/3=3,w", "a/a/1", "a")
			if outcome.Applied != 1 || outcome.Stop == nil || !strings.Contains(outcome.Stop.Error(), `table "book" in topic book, partition 0, offset 1`) {
				t.Fatalf("outcome %+v", outcome)
			}
			b.expect("a/a/1=1,w", "a/a/2=2,w")
			b.expectIndexed(2)
		})
	}
}

func TestPrefixDeleteTakesItsPlaceInOffsetOrder(t *testing.T) {
	b := newBook(t, 2, arrange.SeededHash(1))
	b.apply("x/bid/1=1,w", "x/ask/2=2,w", "xy/bid/1=3,w", "x/bid/5=5,w")
	b.apply("x/bid/3=before,w", "x", "x/bid/4=after,w", "x/bid/5=5,w")
	if got := b.read((*arrange.Spine).Novel); !maps.Equal(got, map[string]int64{"x/bid/1=1,w": -1, "x/ask/2=2,w": -1, "x/bid/4=after,w": 1}) {
		t.Errorf("changes %v", got)
	}
}

func TestTruncateNeedsOnePartition(t *testing.T) {
	b := newBook(t, 1, arrange.SeededHash(1))
	b.tables.NotePartition(topic.Partition{Topic: "book", Index: 1})
	if outcome := b.apply("a/a/1=1,w", "*"); outcome.Stop == nil || !strings.Contains(outcome.Stop.Cause, "truncate") {
		t.Fatalf("outcome %+v", outcome)
	}
	b.expect("a/a/1=1,w")
}
