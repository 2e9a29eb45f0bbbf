package kafkaio

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/segmentio/kafka-go"
	"github.com/segmentio/kafka-go/protocol/endtxn"
	"github.com/segmentio/kafka-go/protocol/initproducerid"

	"viewd/internal/kafkaio/wire"
	"viewd/internal/topic"
)

// identity is what a coordinator knows a producer by. Every claim raises the epoch.
type identity struct {
	id    int64
	epoch int16
}

func nobody() identity { return identity{-1, -1} }

func lostEpoch(err error) bool { return isAny(err, kafka.ProducerFenced, kafka.InvalidProducerEpoch) }

// producer holds a transactional id and writes its transactions, one at a time.
type producer struct {
	cluster      *cluster
	name         string
	transactions coordinator
	group        coordinator

	identity
	claimed bool // Commit may be called
	// echoes is set once a request to end a transaction went unanswered. It may yet
	// arrive and end a later transaction, unless the epoch is raised first.
	echoes bool
	// claimSent is set while a conditional claim may have raised the epoch unknown to us.
	claimSent bool
	began     time.Time // of the transaction that is not known to be committed, if any
	timeout   timeout

	leaders leaders // emptied by any failure to write
	targets map[string]*target
}

func newProducer(c *cluster, name string, wanted time.Duration) *producer {
	return &producer{
		cluster:      c,
		name:         name,
		transactions: coordinator{cluster: c, kind: kafka.CoordinatorKeyTypeTransaction, key: name},
		group:        coordinator{cluster: c, kind: kafka.CoordinatorKeyTypeConsumer, key: name},
		identity:     nobody(),
		timeout:      timeout{wanted: wanted},
	}
}

// Claim takes the transactional id; see topic.Log.
func (l *Log) Claim(ctx context.Context) error { return l.producer.claim(ctx) }

func (p *producer) claim(ctx context.Context) error {
	if p.name == "" {
		return errors.New("writing to Kafka needs a transactional id")
	}
	p.claimed = false
	err := p.cluster.retry(ctx, fmt.Sprintf("claiming the transactional id %q", p.name), func() error {
		if p.identity != nobody() {
			if err := p.confirmOwner(ctx); err != nil {
				return err
			}
		}
		return p.raiseEpoch(ctx)
	})
	if err != nil {
		return err
	}
	p.claimed, p.echoes, p.claimSent, p.began = true, false, false, time.Time{}
	p.leaders, p.targets = leaders{}, map[string]*target{} // sequences start again
	return nil
}

// confirmOwner aborts our transaction, if one is open, and thereby checks our epoch.
// A conditional claim alone would not do. Kafka aborts whatever transaction is open
// before it compares epochs, so it would harm a successor, or fence the claimant
// itself; and the embedded broker accepts any earlier epoch.
func (p *producer) confirmOwner(ctx context.Context) error {
	err := p.endTransaction(ctx, false)
	switch {
	case isAny(err, kafka.InvalidTransactionState): // nothing to abort
		return nil
	case lostEpoch(err), isAny(err, kafka.InvalidProducerIDMapping):
		return p.explainRejection(ctx, err)
	}
	return err
}

// explainRejection finds out why the coordinator no longer takes our identity. If no
// other process is the cause, it returns nil and leaves an identity to claim with.
func (p *producer) explainRejection(ctx context.Context, rejection error) error {
	var state wire.TransactionState
	err := p.transactions.with(ctx, func(addr string) (err error) {
		state, err = p.cluster.pool.DescribeTransaction(ctx, addr, p.name)
		return err
	})
	oneAhead := err == nil && state.Producer == p.id && state.Epoch == p.epoch+1
	overdue := !p.began.IsZero() && time.Since(p.began) >= p.timeout.granted
	switch {
	case isAny(err, kafka.TransactionalIDNotFound): // it expired while we were idle
		p.identity = nobody()
		return nil
	case errors.Is(err, errors.ErrUnsupported) && isAny(rejection, kafka.InvalidProducerIDMapping):
		return nil // the conditional claim will tell
	case err != nil && !errors.Is(err, errors.ErrUnsupported):
		return err
	case oneAhead && overdue && (state.Phase == "PrepareAbort" || state.Phase == "CompleteAbort"):
		// A timeout raises the epoch once. A successor's claim raises it once more.
		p.epoch, p.began = state.Epoch, time.Time{}
		p.timeout.expire()
		return nil
	case oneAhead && p.claimSent && state.Phase == "Empty":
		return nil // the coordinator knows whether that claim was ours
	case overdue:
		return fmt.Errorf("%w, or else the transaction outlasted its timeout of %v", topic.ErrFenced, p.timeout.granted)
	}
	return topic.ErrFenced
}

func (p *producer) raiseEpoch(ctx context.Context) error {
	for {
		if err := p.timeout.check(); err != nil {
			return err
		}
		request := &initproducerid.Request{
			TransactionalID:      p.name,
			TransactionTimeoutMs: int32(p.timeout.wanted.Milliseconds()),
			ProducerID:           p.id,
			ProducerEpoch:        p.epoch,
		}
		err := callCoordinator(ctx, &p.transactions, request, func(r *initproducerid.Response) error {
			if r.ErrorCode == 0 {
				p.identity = identity{r.ProducerID, r.ProducerEpoch}
			}
			return wire.Refusal(r.ErrorCode, "")
		})
		switch {
		case err == nil:
			p.timeout.grant()
		case isAny(err, kafka.InvalidTransactionTimeout) && p.timeout.lower():
			continue
		case lostEpoch(err):
			return topic.ErrFenced
		case !isAny(err, kafka.ConcurrentTransactions):
			p.claimSent = true
		}
		return err
	}
}

func (p *producer) endTransaction(ctx context.Context, commit bool) error {
	request := &endtxn.Request{TransactionalID: p.name, ProducerID: p.id, ProducerEpoch: p.epoch, Committed: commit}
	err := callCoordinator(ctx, &p.transactions, request, func(r *endtxn.Response) error { return wire.Refusal(r.ErrorCode, "") })
	p.echoes = p.echoes || errors.As(err, new(*wire.LinkError))
	return err
}
