package kafkaio

import (
	"errors"
	"slices"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kmsg"

	"viewd/internal/topic"
)

// before makes a hook of something to do. Hooks run outside the test's goroutine.
func (f *fixture) before(do func() error) hook {
	return func() bool {
		if err := do(); err != nil {
			f.t.Error(err)
		}
		return false
	}
}

func TestASuccessorFencesTheOwnerAtAnyStep(t *testing.T) {
	for _, step := range []kmsg.Key{kmsg.AddPartitionsToTxn, kmsg.Produce, kmsg.TxnOffsetCommit, kmsg.EndTxn} {
		t.Run(step.Name(), func(t *testing.T) {
			f := anyKafka(t)
			name := f.Topic(1)
			successor, _ := f.open()
			f.must(f.log.Claim(f.ctx))
			f.must(f.commit(f.log, name, "old"))
			f.tap.next(step, f.before(func() error { return successor.Claim(f.ctx) }))
			wantError(t, f.commit(f.log, name, "zombie"), topic.ErrFenced)
			wantError(t, f.log.Claim(f.ctx), topic.ErrFenced)
			f.must(f.commit(successor, name, "new"))
			f.wantValues(name, "old", "new")
		})
	}
}

func TestAZombiesClaimSparesItsSuccessorsTransaction(t *testing.T) {
	f := anyKafka(t)
	name := f.Topic(1)
	successor, tap := f.open()
	f.must(f.log.Claim(f.ctx))
	f.must(successor.Claim(f.ctx))
	claimed := make(chan error, 1)
	tap.next(kmsg.EndTxn, func() bool { claimed <- f.log.Claim(f.ctx); return false })
	f.must(f.commit(successor, name, "new"))
	wantError(t, <-claimed, topic.ErrFenced)
	f.wantValues(name, "new")
}

func TestAnIdleOwnerLearnsOfItsSuccessor(t *testing.T) {
	f := anyKafka(t)
	name := f.Topic(1)
	successor, _ := f.open()
	f.must(f.log.Claim(f.ctx))
	f.must(f.log.Confirm(f.ctx))
	f.must(f.commit(f.log, name, "old"))
	f.must(f.log.Confirm(f.ctx))
	f.must(successor.Claim(f.ctx))
	wantError(t, f.log.Confirm(f.ctx), topic.ErrFenced)
	f.must(successor.Confirm(f.ctx))
}

// The zombie has confirmed its claim just before it is replaced, and its next request
// arrives during the successor's transaction, which Kafka aborts without comparing epochs.
func TestASuccessorOutlivesAZombiesLateClaim(t *testing.T) {
	f := anyKafka(t)
	if f.fake != nil {
		t.Skip("the embedded broker grants a claim of any earlier epoch")
	}
	name := f.Topic(1)
	zombie, zombieTap := f.open()
	f.must(zombie.Claim(f.ctx))
	confirmed, opened, claimed := make(chan struct{}), make(chan struct{}), make(chan error, 1)
	zombieTap.next(kmsg.InitProducerID, func() bool { close(confirmed); <-opened; return false })
	go func() { claimed <- zombie.Claim(f.ctx) }()
	<-confirmed
	f.must(f.log.Claim(f.ctx))
	f.tap.next(kmsg.EndTxn, func() bool { close(opened); claimed <- <-claimed; return false })
	wantError(t, f.commit(f.log, name, "aborted"), topic.ErrUnsettled)
	wantError(t, <-claimed, topic.ErrFenced)
	f.must(f.log.Claim(f.ctx))
	f.must(f.commit(f.log, name, "new"))
	f.wantValues(name, "new")
}

func TestClaimAgain(t *testing.T) {
	f := anyKafka(t)
	name := f.Topic(1)
	f.must(f.log.Claim(f.ctx))
	f.must(f.log.Claim(f.ctx))
	f.must(f.commit(f.log, name, "a"))
	f.tap.next(kmsg.InitProducerID, loseAnswer)
	f.must(f.log.Claim(f.ctx))
	f.must(f.commit(f.log, name, "b"))

	// A transaction of our own is still open, as after an outage.
	open := &queue{Partition: topic.Partition{Topic: name}}
	f.must(f.log.producer.addPartitions(f.ctx, []*queue{open}))
	f.must(f.log.Claim(f.ctx))
	f.must(f.commit(f.log, name, "c"))
	f.wantValues(name, "a", "b", "c")
}

// reportAbort makes the embedded broker describe a transaction that timed out as
// Apache Kafka does. By itself it describes that just as it does a successor's claim.
func (f *fixture) reportAbort(owner identity) {
	if f.fake == nil {
		return
	}
	f.log.producer.successorGrace = 0 // so that it asks once
	f.fake.ControlKey(kmsg.DescribeTransactions.Int16(), func(request kmsg.Request) (kmsg.Response, error, bool) {
		response := request.(*kmsg.DescribeTransactionsRequest).ResponseKind().(*kmsg.DescribeTransactionsResponse)
		response.TransactionStates = []kmsg.DescribeTransactionsResponseTransactionState{{
			TransactionalID: f.config.TransactionalID, State: "CompleteAbort", ProducerID: owner.id, ProducerEpoch: owner.epoch + 1,
		}}
		return response, nil, true
	})
}

// awaitTimeout waits until the broker has aborted the pipeline's open transaction.
func (f *fixture) awaitTimeout() error {
	for {
		described, err := f.Admin.DescribeTransactions(f.ctx, f.config.TransactionalID)
		if state := described[f.config.TransactionalID].State; err != nil || state == "Empty" || state == "CompleteAbort" {
			return err
		}
		time.Sleep(20 * time.Millisecond)
	}
}

func TestATimeoutIsNotAFence(t *testing.T) {
	for _, step := range []kmsg.Key{kmsg.Produce, kmsg.EndTxn} {
		t.Run(step.Name(), func(t *testing.T) {
			t.Parallel()
			f := anyKafka(t)
			name := f.Topic(1)
			f.config.TransactionTimeout = time.Second
			f.log, f.tap = f.open()
			f.must(f.log.Claim(f.ctx))
			owner := f.log.producer.identity
			f.tap.next(step, f.before(func() error {
				defer f.reportAbort(owner)
				return f.awaitTimeout()
			}))
			wantError(t, f.commit(f.log, name, "slow"), topic.ErrUnsettled)
			f.must(f.log.Claim(f.ctx))
			f.must(f.commit(f.log, name, "quick"))
			f.wantValues(name, "quick")
			if granted := f.log.producer.timeout.granted; granted != 2*time.Second {
				t.Errorf("the timeout is now %v", granted)
			}
		})
	}
}

func TestASuccessorAfterATimeoutIsAFence(t *testing.T) {
	t.Parallel()
	f := anyKafka(t)
	name := f.Topic(1)
	successor, _ := f.open()
	f.config.TransactionTimeout = time.Second
	f.log, f.tap = f.open()
	f.must(f.log.Claim(f.ctx))
	f.tap.next(kmsg.EndTxn, f.before(func() error { return errors.Join(f.awaitTimeout(), successor.Claim(f.ctx)) }))
	wantError(t, f.commit(f.log, name, "slow"), topic.ErrFenced)
	wantError(t, f.log.Claim(f.ctx), topic.ErrFenced)
	f.must(f.commit(successor, name, "new"))
}

func TestTheTimeoutGrowsToTheBrokersMaximum(t *testing.T) {
	f := anyKafka(t)
	f.must(f.log.Claim(f.ctx))
	timeout := &f.log.producer.timeout
	var granted []time.Duration
	var err error
	for err == nil && len(granted) < 20 {
		granted = append(granted, timeout.granted/time.Minute)
		timeout.expire()
		err = f.log.Claim(f.ctx)
	}
	wantError(t, err, nil, "15m0s", "transaction.max.timeout.ms")
	if want := []time.Duration{1, 2, 4, 8, 12, 15, 15}; !slices.Equal(granted, want) {
		t.Errorf("was granted %d minutes, want %d", granted, want)
	}
}

func TestStrictBrokers(t *testing.T) {
	cluster := kfake.MustCluster(kfake.NumBrokers(1), kfake.BrokerConfigs(map[string]string{
		"transaction.max.timeout.ms": "20000", "transactional.id.expiration.ms": "300",
	}))
	t.Cleanup(cluster.Close)
	f := newFixture(t, cluster.ListenAddrs(), cluster)
	name := f.Topic(1)
	f.must(f.log.Claim(f.ctx))
	for listed := true; listed; time.Sleep(20 * time.Millisecond) {
		ids, err := f.Admin.ListTransactions(f.ctx, nil, nil)
		f.must(err)
		listed = len(ids) > 0
	}
	wantError(t, f.log.Confirm(f.ctx), topic.ErrUnsettled, "expired")
	wantError(t, f.commit(f.log, name, "expired"), topic.ErrUnsettled)
	if f.log.producer.identity == nobody() {
		t.Error("the next claim is unconditional, and would fence a process that came meanwhile")
	}
	f.must(f.log.Claim(f.ctx))
	f.must(f.commit(f.log, name, "kept"))
	f.wantValues(name, "kept")
}
