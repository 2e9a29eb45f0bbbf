package kafkatest

import "github.com/twmb/franz-go/pkg/kgo"

// Record is a message with a text key and value. An empty string stands for null.
func Record(topic, key, value string) *kgo.Record {
	record := &kgo.Record{Topic: topic}
	if key != "" {
		record.Key = []byte(key)
	}
	if value != "" {
		record.Value = []byte(value)
	}
	return record
}

// Producer writes records. By default it spreads keys as Java's producer does.
type Producer struct {
	owner  *Client
	client *kgo.Client
}

// Producer returns a producer with options of its own, such as
// kgo.ProducerBatchCompression or kgo.RecordPartitioner.
func (c *Client) Producer(options ...kgo.Opt) *Producer {
	c.t.Helper()
	p := &Producer{owner: c, client: c.connect(options...)}
	c.t.Cleanup(p.client.Close)
	return p
}

// Produce writes records, and fills in their partitions and offsets.
func (p *Producer) Produce(records ...*kgo.Record) {
	p.owner.t.Helper()
	ctx, cancel := p.owner.context()
	defer cancel()
	p.owner.check("producing", p.client.ProduceSync(ctx, records...).FirstErr())
}

// Transaction is a producer inside a transaction, which stays open until Commit
// or Abort. Either begins the next one.
type Transaction struct{ *Producer }

// Begin starts a transaction under a new transactional id.
func (c *Client) Begin(options ...kgo.Opt) *Transaction {
	c.t.Helper()
	p := c.Producer(append([]kgo.Opt{kgo.TransactionalID(Name("txn"))}, options...)...)
	c.check("beginning a transaction", p.client.BeginTransaction())
	return &Transaction{p}
}

// Commit commits, and returns once readers can tell.
func (t *Transaction) Commit() {
	t.owner.t.Helper()
	t.end(kgo.TryCommit)
}

// Abort aborts, and returns once readers can tell.
func (t *Transaction) Abort() {
	t.owner.t.Helper()
	t.end(kgo.TryAbort)
}

func (t *Transaction) end(how kgo.TransactionEndTry) {
	t.owner.t.Helper()
	ctx, cancel := t.owner.context()
	defer cancel()
	t.owner.check("ending a transaction", t.client.EndTransaction(ctx, how))
	t.owner.AwaitMarkers()
	t.owner.check("beginning a transaction", t.client.BeginTransaction())
}
