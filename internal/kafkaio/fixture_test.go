package kafkaio

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"net"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
	"go.uber.org/goleak"

	"viewd/internal/kafkatest"
	"viewd/internal/topic"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// fixture is a cluster, a Log on it, and an independent client.
type fixture struct {
	*kafkatest.Client
	t      testing.TB
	ctx    context.Context
	config Config
	log    *Log
	tap    *tap           // on log's connections
	fake   *kfake.Cluster // nil for Apache Kafka
}

// anyKafka uses Apache Kafka if there is one.
func anyKafka(t testing.TB) *fixture {
	if kafkatest.External() {
		return newFixture(t, kafkatest.Brokers(t), nil)
	}
	return embedded(t)
}

func embedded(t testing.TB) *fixture {
	b := kafkatest.Embedded(t)
	return newFixture(t, []string{b.Addr()}, b.Cluster())
}

func newFixture(t testing.TB, brokers []string, fake *kfake.Cluster) *fixture {
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	t.Cleanup(cancel)
	f := &fixture{Client: kafkatest.NewClient(t, brokers), t: t, ctx: ctx, fake: fake}
	f.config = Config{Brokers: brokers, TransactionalID: kafkatest.Name("viewd")}
	f.log, f.tap = f.open()
	return f
}

// open is another process of the same pipeline.
func (f *fixture) open() (*Log, *tap) {
	f.t.Helper()
	tap := &tap{hooks: map[kmsg.Key][]hook{}, counts: map[kmsg.Key]int{}}
	log, err := open(f.ctx, f.config, tap.dial)
	f.must(err)
	f.t.Cleanup(log.Close)
	return log, tap
}

func (f *fixture) must(err error) {
	f.t.Helper()
	if err != nil {
		f.t.Fatal(err)
	}
}

func (f *fixture) describe(name string) topic.Description {
	f.t.Helper()
	d, err := f.log.Describe(f.ctx, name)
	f.must(err)
	return d
}

func (f *fixture) reader(from topic.Offsets) topic.Reader {
	r := f.log.Read(from)
	f.t.Cleanup(r.Close)
	return r
}

// readUntil reads until every partition has reached its end. It keeps the memory.
func (f *fixture) readUntil(r topic.Reader, ends topic.Offsets) (chunks []topic.Chunk) {
	f.t.Helper()
	for reached := map[topic.Partition]bool{}; len(reached) < len(ends); {
		fetch, err := r.Next(f.ctx)
		f.must(err)
		for _, chunk := range fetch.Chunks {
			if end, ok := ends[chunk.Partition]; ok && chunk.Next >= end {
				reached[chunk.Partition] = true
			}
		}
		chunks = append(chunks, fetch.Chunks...)
	}
	return chunks
}

// readFrom reads a topic's only partition up to its last stable offset.
func (f *fixture) readFrom(name string, offset int64) []topic.Chunk {
	f.t.Helper()
	r := f.reader(at(name, offset))
	defer r.Close()
	return f.readUntil(r, at(name, f.describe(name).Partitions[0].Stable))
}

// commit writes records whose keys and values are these words.
func (f *fixture) commit(log *Log, name string, words ...string) error {
	records := &topic.Records{Topic: name, Partitions: 1}
	for _, word := range words {
		records.Add([]byte(word), []byte(word))
	}
	_, err := log.Commit(f.ctx, topic.Transaction{Outputs: []*topic.Records{records}, Consumed: at(name, 0)})
	return err
}

func (f *fixture) wantValues(name string, want ...string) {
	f.t.Helper()
	var got []string
	for _, record := range f.Read(name) {
		got = append(got, string(record.Value))
	}
	if !slices.Equal(got, want) {
		f.t.Fatalf("the topic holds %q, want %q", got, want)
	}
}

// wantChunks joins neighbours that are both open or both not, since a broker may end
// a response anywhere.
func (f *fixture) wantChunks(chunks []topic.Chunk, want string) {
	f.t.Helper()
	var joined []topic.Chunk
	for _, chunk := range chunks {
		if last := len(joined) - 1; last >= 0 && joined[last].Open == chunk.Open {
			chunk.Messages, chunk.Gap = slices.Concat(joined[last].Messages, chunk.Messages), joined[last].Gap || chunk.Gap
			joined = joined[:last]
		}
		joined = append(joined, chunk)
	}
	if got := sketch(joined); got != want {
		f.t.Fatalf("read %s\nwant %s", got, want)
	}
}

// sketch writes each chunk as [values]next, with its flags.
func sketch(chunks []topic.Chunk) string {
	var parts []string
	for _, chunk := range chunks {
		var values []string
		for _, m := range chunk.Messages {
			values = append(values, string(m.Value))
		}
		part := fmt.Sprintf("%v%d", values, chunk.Next)
		if chunk.Gap {
			part += ",gap"
		}
		if chunk.Open {
			part += ",open"
		}
		parts = append(parts, part)
	}
	return strings.Join(parts, " ")
}

// wantError checks that err wraps target, unless that is nil, and has all the words.
func wantError(t testing.TB, err, target error, words ...string) {
	t.Helper()
	if err == nil || target != nil && !errors.Is(err, target) {
		t.Fatalf("got the error %v, want %v", err, target)
	}
	for _, word := range words {
		if !strings.Contains(err.Error(), word) {
			t.Fatalf("the error %q does not mention %q", err, word)
		}
	}
}

func at(name string, offset int64) topic.Offsets { return topic.Offsets{{Topic: name}: offset} }

func words(name string, values ...string) (records []*kgo.Record) {
	for _, value := range values {
		records = append(records, kafkatest.Record(name, value[:1], value))
	}
	return records
}

// tap watches a Log's requests, and can interfere with them on any broker.
type tap struct {
	mu     sync.Mutex
	hooks  map[kmsg.Key][]hook
	counts map[kmsg.Key]int
}

// hook runs before a request is sent, and says whether its answer is to be lost.
type hook func() (lose bool)

func loseAnswer() bool { return true }

// next sets hooks for the next requests of one kind, in order.
func (t *tap) next(key kmsg.Key, hooks ...hook) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.hooks[key] = append(t.hooks[key], hooks...)
}

func (t *tap) count(key kmsg.Key) int {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.counts[key]
}

func (t *tap) take(key kmsg.Key) hook {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.counts[key]++
	if len(t.hooks[key]) == 0 {
		return func() bool { return false }
	}
	first := t.hooks[key][0]
	t.hooks[key] = t.hooks[key][1:]
	return first
}

func (t *tap) dial(ctx context.Context, network, address string) (net.Conn, error) {
	conn, err := new(net.Dialer).DialContext(ctx, network, address)
	if err != nil {
		return nil, err
	}
	return &tappedConn{Conn: conn, tap: t}, nil
}

type tappedConn struct {
	net.Conn
	tap     *tap
	unsent  int // of the present request
	loseAll bool
}

func (c *tappedConn) Write(p []byte) (int, error) {
	if c.unsent == 0 {
		c.unsent = 4 + int(binary.BigEndian.Uint32(p))
		c.loseAll = c.tap.take(kmsg.Key(binary.BigEndian.Uint16(p[4:])))()
	}
	c.unsent -= len(p)
	return c.Conn.Write(p)
}

func (c *tappedConn) Read(p []byte) (int, error) {
	n, err := c.Conn.Read(p)
	if c.loseAll {
		c.Close()
		return 0, io.ErrUnexpectedEOF
	}
	return n, err
}
