package kafkatest

import (
	"context"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"
)

// patience bounds every call, so that a test fails instead of hanging.
const patience = time.Minute

// Client is a franz-go client whose methods fail the test on any error.
type Client struct {
	// Admin does whatever the methods here do not.
	Admin *kadm.Client

	t       testing.TB
	brokers []string
	plain   *Producer
}

// NewClient connects to brokers for the length of the test.
func NewClient(t testing.TB, brokers []string) *Client {
	t.Helper()
	c := &Client{t: t, brokers: brokers}
	c.plain = c.Producer(kgo.ProducerBatchCompression(kgo.NoCompression()))
	c.Admin = kadm.NewClient(c.plain.client)
	return c
}

// Topic creates a topic with a new name. Each config is "name=value".
func (c *Client) Topic(partitions int, configs ...string) string {
	c.t.Helper()
	name := Name("topic")
	c.Create(name, partitions, configs...)
	return name
}

// Create creates a topic, and waits until it can be used. Each config is "name=value".
func (c *Client) Create(name string, partitions int, configs ...string) {
	c.t.Helper()
	ctx, cancel := c.context()
	defer cancel()
	settings := map[string]*string{}
	for _, config := range configs {
		key, value, _ := strings.Cut(config, "=")
		settings[key] = &value
	}
	_, err := c.Admin.CreateTopic(ctx, int32(partitions), -1, settings, name)
	c.check("creating "+name, err)
	for {
		ends, err := c.Admin.ListEndOffsets(ctx, name)
		if err == nil && ends.Error() == nil && len(ends[name]) == partitions {
			return
		}
		c.check("waiting for "+name, ctx.Err())
		time.Sleep(10 * time.Millisecond)
	}
}

// Produce writes records, uncompressed and outside any transaction.
func (c *Client) Produce(records ...*kgo.Record) {
	c.t.Helper()
	c.plain.Produce(records...)
}

// Read returns a topic's committed records up to its last stable offsets, by
// partition and then offset. It first waits for the markers of transactions that
// have ended, which Kafka writes after it has acknowledged the end.
func (c *Client) Read(name string) []*kgo.Record {
	c.t.Helper()
	ctx, cancel := c.context()
	defer cancel()
	c.AwaitMarkers()
	starts, err := c.Admin.ListStartOffsets(ctx, name)
	c.check("listing the offsets of "+name, err)
	ends, err := c.Admin.ListCommittedOffsets(ctx, name)
	c.check("listing the offsets of "+name, err)
	c.check("listing the offsets of "+name, ends.Error())

	from := map[int32]kgo.Offset{}
	for index, end := range ends[name] {
		if starts[name][index].Offset < end.Offset {
			from[index] = kgo.NewOffset().AtStart()
		}
	}
	if len(from) == 0 {
		return nil
	}
	consumer := c.connect(
		kgo.ConsumePartitions(map[string]map[int32]kgo.Offset{name: from}),
		kgo.FetchIsolationLevel(kgo.ReadCommitted()),
		kgo.KeepControlRecords(), // a partition may end in a marker
		kgo.FetchMaxWait(100*time.Millisecond),
	)
	defer consumer.Close()
	partitions := make([][]*kgo.Record, len(ends[name]))
	for reached := map[int32]bool{}; len(reached) < len(from); {
		fetches := consumer.PollFetches(ctx)
		c.check("reading "+name, fetches.Err())
		for record := range fetches.RecordsAll() {
			end := ends[name][record.Partition].Offset
			if record.Offset < end && !record.Attrs.IsControl() {
				partitions[record.Partition] = append(partitions[record.Partition], record)
			}
			if record.Offset+1 >= end {
				reached[record.Partition] = true
			}
		}
	}
	return slices.Concat(partitions...)
}

// AwaitMarkers waits until every transaction that has ended has its markers.
func (c *Client) AwaitMarkers() {
	c.t.Helper()
	ctx, cancel := c.context()
	defer cancel()
	for {
		ending, err := c.Admin.ListTransactions(ctx, nil, []string{"PrepareCommit", "PrepareAbort"})
		if err == nil && len(ending) == 0 {
			return
		}
		if ctx.Err() != nil {
			c.t.Fatalf("waiting for the markers of %v: %v", ending.TransactionalIDs(), err)
		}
		time.Sleep(2 * time.Millisecond)
	}
}

func (c *Client) connect(options ...kgo.Opt) *kgo.Client {
	c.t.Helper()
	defaults := []kgo.Opt{
		kgo.SeedBrokers(c.brokers...),
		kgo.MetadataMinAge(10 * time.Millisecond),
		kgo.RetryBackoffFn(func(int) time.Duration { return 50 * time.Millisecond }),
		kgo.RequestRetries(int(patience / (50 * time.Millisecond))),
		kgo.DisableClientMetrics(),
	}
	client, err := kgo.NewClient(append(defaults, options...)...)
	c.check("connecting", err)
	return client
}

func (c *Client) context() (context.Context, context.CancelFunc) {
	return context.WithTimeout(context.Background(), patience)
}

func (c *Client) check(doing string, err error) {
	c.t.Helper()
	if err != nil {
		c.t.Fatalf("%s: %v", doing, err)
	}
}
