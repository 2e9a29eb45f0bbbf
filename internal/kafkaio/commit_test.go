package kafkaio

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"viewd/internal/topic"
)

func TestCommit(t *testing.T) {
	f := anyKafka(t)
	input, a, b := f.Topic(2), f.Topic(1), f.Topic(1)
	first, other, second := &topic.Records{Topic: a, Partitions: 1}, &topic.Records{Topic: b, Partitions: 1}, &topic.Records{Topic: a, Partitions: 1}
	first.Add(nil, []byte{})
	other.Add([]byte("k"), []byte("other"))
	second.SetHeaders(topic.EncodeHeaders(topic.Header{Name: "viewd", Value: []byte("shop/1")}))
	second.Add([]byte{}, nil)
	txn := topic.Transaction{
		Outputs:  []*topic.Records{first, other, {Topic: "untouched"}, second},
		Consumed: topic.Offsets{{Topic: input, Index: 1}: 42},
	}
	_, err := f.log.Commit(f.ctx, txn)
	wantError(t, err, topic.ErrUnsettled, "claimed first")

	f.must(f.log.Claim(f.ctx))
	start := time.Now().Truncate(time.Millisecond)
	written, err := f.log.Commit(f.ctx, txn)
	f.must(err)
	if want := (topic.Offsets{{Topic: a}: 2, {Topic: b}: 1}); !maps.Equal(written, want) {
		t.Errorf("wrote up to %v, want %v", written, want)
	}
	f.wantValues(b, "other")
	got := f.Read(a)
	if len(got) != 2 || got[0].Key != nil || !sameField(got[0].Value, []byte{}) || len(got[0].Headers) != 0 ||
		!sameField(got[1].Key, []byte{}) || got[1].Value != nil || string(got[1].Headers[0].Value) != "shop/1" {
		t.Fatalf("the topic holds %+v", got)
	}
	if stamp := got[0].Timestamp; stamp.Before(start) || stamp.After(time.Now()) {
		t.Errorf("the timestamp is %v", stamp)
	}
	offsets, err := f.Admin.FetchOffsets(kadm.RequireStable(f.ctx), f.config.TransactionalID)
	f.must(err)
	if offset, _ := offsets.Lookup(input, 1); offset.At != 42 {
		t.Errorf("the group's offset is %+v, want 42", offset)
	}

	for _, txn := range []topic.Transaction{{}, {Consumed: txn.Consumed}, {Outputs: []*topic.Records{other}}} {
		_, err = f.log.Commit(f.ctx, txn)
		f.must(err)
	}
	f.wantValues(b, "other", "other")
}

func TestRecordsArePartitionedAsJavaDoes(t *testing.T) {
	f := anyKafka(t)
	const partitions = 7
	name := f.Topic(partitions + 2) // it has gained two
	records, random := &topic.Records{Topic: name, Partitions: partitions}, rand.NewChaCha8([32]byte{})
	for i := range 400 {
		route := make([]byte, i%20)
		_, _ = random.Read(route)
		records.Add(route, nil)
		records.AddRouted(nil, append(route, "tail"...), 0, len(route))
	}
	f.must(f.log.Claim(f.ctx))
	_, err := f.log.Commit(f.ctx, topic.Transaction{Outputs: []*topic.Records{records}})
	f.must(err)
	if requests := f.tap.count(kmsg.Produce); len(f.config.Brokers) == 1 && requests != 1 {
		t.Errorf("one leader got %d requests", requests)
	}
	java, got := kgo.StickyKeyPartitioner(nil).ForTopic(name), f.Read(name)
	for _, record := range got {
		if record.Key == nil {
			record.Key = record.Value[:len(record.Value)-len("tail")]
		}
		if want := java.Partition(record, partitions); int(record.Partition) != want {
			t.Fatalf("%x is in partition %d, want %d", record.Key, record.Partition, want)
		}
	}
	if len(got) != records.Len() {
		t.Errorf("the topic holds %d records, want %d", len(got), records.Len())
	}
}

func TestABigTransactionKeepsItsOrder(t *testing.T) {
	for limit, count := range map[int]int{2_000: 300, 1 << 20: 60_000} {
		f := anyKafka(t)
		name := f.Topic(10, fmt.Sprint("max.message.bytes=", limit))
		records := &topic.Records{Topic: name, Partitions: 10}
		for i := range count {
			records.Add(fmt.Append(nil, i%1000), fmt.Appendf(nil, "%0200d", i))
		}
		f.must(f.log.Claim(f.ctx))
		written, err := f.log.Commit(f.ctx, topic.Transaction{Outputs: []*topic.Records{records}})
		f.must(err)
		got, ends := f.Read(name), topic.Offsets{}
		for i, record := range got {
			if i > 0 && got[i-1].Partition == record.Partition && string(got[i-1].Value) >= string(record.Value) {
				t.Fatalf("partition %d is out of order at offset %d", record.Partition, record.Offset)
			}
			ends[topic.Partition{Topic: name, Index: record.Partition}] = record.Offset + 1
		}
		if len(got) != count || !maps.Equal(written, ends) {
			t.Errorf("the topic holds %d records up to %v, want %d up to %v", len(got), ends, count, written)
		}
	}
}

func TestARecordThatIsTooLargeWritesNothing(t *testing.T) {
	f := anyKafka(t)
	name := f.Topic(1, "max.message.bytes=1000")
	f.must(f.log.Claim(f.ctx))
	if got := f.describe(name).MessageLimit; got != 1000 {
		t.Errorf("the topic is described with the limit %d", got)
	}
	fits, over := strings.Repeat("x", 464), strings.Repeat("x", 465) // as key and value: 999 and 1001 bytes
	err := f.commit(f.log, name, "small", over)
	wantError(t, err, nil, name, "partition 0", "1001 bytes", "max.message.bytes is 1000")
	if errors.Is(err, topic.ErrUnsettled) {
		t.Error("the caller is told to try again")
	}
	f.must(f.commit(f.log, name, "small", fits))
	f.wantValues(name, "small", fits)
}

func TestLostAnswersRepeatNothing(t *testing.T) {
	f := anyKafka(t)
	name := f.Topic(1)
	f.must(f.log.Claim(f.ctx))
	var want []string
	for _, key := range []kmsg.Key{kmsg.AddPartitionsToTxn, kmsg.Produce, kmsg.AddOffsetsToTxn, kmsg.TxnOffsetCommit, kmsg.EndTxn} {
		f.tap.next(key, loseAnswer, loseAnswer)
		want = append(want, key.Name())
		f.must(f.commit(f.log, name, key.Name()))
	}
	before := f.log.producer.epoch
	f.must(f.commit(f.log, name, "last"))
	if f.log.producer.epoch == before {
		t.Error("the epoch stayed, so a delayed commit could have ended this transaction early")
	}
	f.wantValues(name, append(want, "last")...)
}

func TestPassingRefusalsAreWaitedOut(t *testing.T) {
	f := embedded(t)
	name := f.Topic(1)
	var faults []kfake.Fault
	for key, errs := range map[kmsg.Key][]*kerr.Error{
		kmsg.FindCoordinator:    {kerr.CoordinatorNotAvailable},
		kmsg.InitProducerID:     {kerr.ConcurrentTransactions, kerr.CoordinatorLoadInProgress},
		kmsg.AddPartitionsToTxn: {kerr.ConcurrentTransactions, kerr.NotCoordinator, kerr.UnknownTopicOrPartition},
		kmsg.Produce:            {kerr.NotEnoughReplicasAfterAppend, kerr.RequestTimedOut, kerr.NotLeaderForPartition},
		kmsg.AddOffsetsToTxn:    {kerr.ConcurrentTransactions},
		kmsg.TxnOffsetCommit:    {kerr.CoordinatorLoadInProgress},
		kmsg.EndTxn:             {kerr.ConcurrentTransactions},
	} {
		for _, err := range errs {
			faults = append(faults, kfake.Fault{Keys: []kmsg.Key{key}, Err: err})
		}
	}
	injected := f.fake.Fault(faults...)
	f.must(f.log.Claim(f.ctx))
	f.must(f.commit(f.log, name, "a", "b"))
	f.wantValues(name, "a", "b")
	if injected.Hits() != len(faults) {
		t.Errorf("%d of %d faults were met", injected.Hits(), len(faults))
	}
}

func TestAFailedTransactionIsAborted(t *testing.T) {
	for _, c := range []struct {
		key       kmsg.Key
		err       *kerr.Error
		unsettled bool
	}{
		{kmsg.Produce, kerr.OutOfOrderSequenceNumber, true},
		{kmsg.Produce, kerr.TopicAuthorizationFailed, false},
		{kmsg.TxnOffsetCommit, kerr.GroupAuthorizationFailed, false},
		{kmsg.EndTxn, kerr.TransactionAbortable, true},
	} {
		t.Run(c.err.Message, func(t *testing.T) {
			f := embedded(t)
			name := f.Topic(1)
			f.must(f.log.Claim(f.ctx))
			f.fake.Fault(kfake.Fault{Keys: []kmsg.Key{c.key}, Err: c.err})
			err := f.commit(f.log, name, "lost")
			wantError(t, err, nil, fmt.Sprintf("[%d]", c.err.Code))
			if errors.Is(err, topic.ErrUnsettled) != c.unsettled {
				t.Errorf("got %v", err)
			}
			if bounds := f.describe(name).Partitions[0]; bounds.Stable != bounds.End {
				t.Errorf("readers are left waiting: %+v", bounds)
			}
			wantError(t, f.commit(f.log, name, "unclaimed"), topic.ErrUnsettled)
			f.must(f.log.Claim(f.ctx))
			f.must(f.commit(f.log, name, "kept"))
			f.wantValues(name, "kept")
		})
	}
}

func TestACancelledCommitIsUnsettled(t *testing.T) {
	f := anyKafka(t)
	name := f.Topic(1)
	f.must(f.log.Claim(f.ctx))
	whole := f.ctx
	ctx, cancel := context.WithCancel(whole)
	defer cancel()
	f.tap.next(kmsg.Produce, func() bool { cancel(); return true })
	f.ctx = ctx
	err := f.commit(f.log, name, "lost")
	wantError(t, err, topic.ErrUnsettled)
	wantError(t, err, context.Canceled)
	f.ctx = whole
	f.must(f.log.Claim(f.ctx))
	f.must(f.commit(f.log, name, "kept"))
	f.wantValues(name, "kept")
}

func TestCommitToADeletedTopic(t *testing.T) {
	f := anyKafka(t)
	name := f.Topic(1)
	f.must(f.log.Claim(f.ctx))
	f.must(f.commit(f.log, name, "a"))
	f.AwaitMarkers()
	_, err := f.Admin.DeleteTopic(f.ctx, name)
	f.must(err)
	for err == nil { // the broker may not know yet
		_, err = f.log.Describe(f.ctx, name)
	}
	wantError(t, f.commit(f.log, name, "b"), topic.ErrUnknownTopic, name)
}

func TestTheGroupsOffsetsWaitForTheRecords(t *testing.T) {
	f := anyKafka(t)
	name := f.Topic(1)
	f.must(f.log.Claim(f.ctx))
	f.tap.next(kmsg.Produce, f.before(func() error {
		time.Sleep(50 * time.Millisecond)
		if f.tap.count(kmsg.TxnOffsetCommit) > 0 {
			return errors.New("both are on their way at once, so Kafka may refuse one")
		}
		return nil
	}))
	f.must(f.commit(f.log, name, "a"))
}
