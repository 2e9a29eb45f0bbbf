package kafkaio

import (
	"bytes"
	"context"
	"errors"
	"io"
	"log/slog"
	"net"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kmsg"
	"github.com/twmb/franz-go/pkg/kversion"

	"viewd/internal/kafkaio/wire"
	"viewd/internal/kafkatest"
	"viewd/internal/topic"
)

// impostor listens on loopback, and gives every connection this answer.
func impostor(t *testing.T, answer string) net.Listener {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { listener.Close() })
	go func() {
		for {
			conn, err := listener.Accept()
			if err != nil {
				return
			}
			go func() {
				defer conn.Close()
				_, _ = io.WriteString(conn, answer)
				_, _ = io.Copy(io.Discard, conn)
			}()
		}
	}()
	return listener
}

func TestOpenNamesEachAddressAndCause(t *testing.T) {
	closed := impostor(t, "")
	brokers := []string{
		closed.Addr().String(),
		impostor(t, "").Addr().String(),
		impostor(t, "HTTP/1.1 400 Bad Request\r\n\r\n").Addr().String(),
		impostor(t, "\x15\x03\x03\x00\x02\x02\x50\x00").Addr().String(),
	}
	closed.Close()
	ctx, cancel := context.WithTimeout(t.Context(), 500*time.Millisecond)
	defer cancel()
	_, err := Open(ctx, Config{Brokers: brokers})
	wantError(t, err, wire.ErrNotKafka, append(brokers, "refused", "did not answer", `"HTTP/1.1"`, "TLS")...)

	for _, bad := range [][]string{nil, {"kafka"}, {"a:1,b"}} {
		_, err := Open(ctx, Config{Brokers: bad})
		wantError(t, err, nil, "Kafka broker")
	}
}

func TestOneLiveBrokerIsEnough(t *testing.T) {
	log, err := Open(t.Context(), Config{Brokers: append([]string{impostor(t, "").Addr().String()}, kafkatest.Brokers(t)...)})
	if err != nil {
		t.Fatal(err)
	}
	name := kafkatest.Name("absent")
	_, err = log.Describe(t.Context(), name)
	wantError(t, err, topic.ErrUnknownTopic, name)
	log.Close()
	_, err = log.Describe(t.Context(), name)
	wantError(t, err, wire.ErrClosed)
}

func TestOldBrokers(t *testing.T) {
	start := func(versions *kversion.Versions) *kfake.Cluster {
		cluster := kfake.MustCluster(kfake.NumBrokers(1), kfake.MaxVersions(versions))
		t.Cleanup(cluster.Close)
		return cluster
	}
	_, err := Open(t.Context(), Config{Brokers: start(kversion.V2_4_0()).ListenAddrs()})
	wantError(t, err, nil, "Kafka 2.5 or later")

	cluster := start(kversion.V2_5_0())
	f := newFixture(t, cluster.ListenAddrs(), cluster)
	name := f.Topic(1)
	if id := f.describe(name).ID; id != "" {
		t.Errorf("the id is %q, want none", id)
	}
	successor, _ := f.open()
	f.must(f.log.Claim(f.ctx))
	f.must(f.commit(f.log, name, "a"))
	f.wantChunks(f.readFrom(name, 0), "[a]2")
	f.must(successor.Claim(f.ctx))
	wantError(t, f.commit(f.log, name, "b"), topic.ErrFenced)
}

func TestDescribe(t *testing.T) {
	f := anyKafka(t)
	name := f.Topic(1)
	f.Produce(words(name, "a", "b", "c")...)
	f.Begin().Produce(words(name, "d", "e")...)
	var cut kadm.Offsets
	cut.AddOffset(name, 0, 1, -1)
	_, err := f.Admin.DeleteRecords(f.ctx, cut)
	f.must(err)
	listed, err := f.Admin.ListTopics(f.ctx, name)
	f.must(err)

	d := f.describe(name)
	if want := []topic.Bounds{{Start: 1, Stable: 3, End: 5}}; !slices.Equal(d.Partitions, want) || d.Compacted {
		t.Errorf("got %+v, want %+v and no compaction", d, want)
	}
	if want := strings.NewReplacer("+", "-", "/", "_", "=", "").Replace(listed[name].ID.String()); d.ID != want {
		t.Errorf("the id is %q, want %q", d.ID, want)
	}
	if !f.describe(f.Topic(1, "cleanup.policy=delete,compact")).Compacted {
		t.Error("a topic with both policies is not reported as compacted")
	}
}

func TestLookingCreatesNoTopic(t *testing.T) {
	f := anyKafka(t)
	name := kafkatest.Name("absent")
	_, err := f.log.Describe(f.ctx, name)
	wantError(t, err, topic.ErrUnknownTopic, name)
	_, err = f.reader(at(name, 0)).Next(f.ctx)
	wantError(t, err, topic.ErrUnknownTopic, name)
	f.must(f.log.Claim(f.ctx))
	wantError(t, f.commit(f.log, name, "a"), topic.ErrUnknownTopic, name)
	_, err = f.log.cluster.pool.TopicID(f.ctx, f.config.Brokers[0], name)
	wantError(t, err, nil, "Unknown Topic")

	f.Topic(1) // a creation that was under way would be through before this one
	listed, err := f.Admin.ListTopics(f.ctx)
	f.must(err)
	if listed.Has(name) {
		t.Fatal("the topic was created")
	}
}

func TestCreate(t *testing.T) {
	f := anyKafka(t)
	keyed, plain := kafkatest.Name("keyed"), kafkatest.Name("plain")
	f.must(f.log.Create(f.ctx, topic.Spec{Name: keyed, Partitions: 3, Replication: 1, Compacted: true}))
	f.must(f.log.Create(f.ctx, topic.Spec{Name: keyed, Partitions: 5}))
	if d := f.describe(keyed); len(d.Partitions) != 3 || !d.Compacted {
		t.Errorf("got %+v, want 3 compacted partitions", d)
	}
	f.must(f.log.Create(f.ctx, topic.Spec{Name: plain}))
	retention, err := f.log.cluster.setting(f.ctx, plain, "retention.ms")
	f.must(err)
	if d := f.describe(plain); len(d.Partitions) != 1 || d.Compacted || retention != "-1" {
		t.Errorf("got %+v with retention %s, want 1 partition kept for ever", d, retention)
	}
	wantError(t, f.log.Create(f.ctx, topic.Spec{Name: kafkatest.Name("wide"), Replication: 99}), nil, "wide_", "Replication Factor")
}

func TestLastingTroubleIsLoggedOnce(t *testing.T) {
	var logged bytes.Buffer
	o := outage{logger: slog.New(slog.NewTextHandler(&logged, nil))}
	brief := backoff{since: time.Now()}
	o.report(&brief, "routine", errors.New("down"))
	o.end(&brief)
	waits := []backoff{{since: time.Now().Add(-quietPeriod)}, {since: time.Now().Add(-quietPeriod)}}
	for i := range 100 {
		o.report(&waits[i%2], "reading", errors.New("down"))
	}
	o.end(&waits[0])
	o.end(&waits[1])
	if lines := strings.Split(strings.TrimSpace(logged.String()), "\n"); len(lines) != 2 ||
		!strings.Contains(lines[0], "while=reading") || !strings.Contains(lines[1], "answers again") {
		t.Fatalf("logged:\n%s", &logged)
	}
}

func TestAnOutageLastsUntilTheContextEnds(t *testing.T) {
	f := embedded(t)
	name := f.Topic(1)
	f.tap.next(kmsg.Metadata, slices.Repeat([]hook{loseAnswer}, 1000)...)
	ctx, cancel := context.WithTimeout(f.ctx, 100*time.Millisecond)
	defer cancel()
	_, err := f.log.Describe(ctx, name)
	wantError(t, err, context.DeadlineExceeded)
	if asked := f.tap.count(kmsg.Metadata); asked > 20 {
		t.Errorf("asked %d times, without backing off", asked)
	}
}
