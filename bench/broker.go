package main

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"

	"viewd/bench/workload"
)

// A broker is a running Apache Kafka, with a client that manages topics and produces to them.
type broker struct {
	address string
	dir     string
	client  *kgo.Client
}

func startBroker(ctx context.Context, dir string) (*broker, error) {
	b := &broker{dir: filepath.Join(dir, "kafka")}
	// An interrupted start would leave a broker behind.
	address, err := runTool(context.WithoutCancel(ctx), "scripts/kafka", "start", b.dir)
	if err == nil {
		b.address = address
		b.client, err = kgo.NewClient(kgo.SeedBrokers(address), kgo.ProducerBatchCompression(kgo.NoCompression()),
			kgo.ProducerLinger(time.Millisecond), kgo.MaxBufferedRecords(50_000))
	}
	if err != nil {
		return nil, errors.Join(err, b.stop())
	}
	return b, nil
}

func (b *broker) stop() error {
	if b.client != nil {
		b.client.Close()
	}
	_, err := runTool(context.Background(), "scripts/kafka", "stop", b.dir)
	return err
}

// createTopics makes a job's inputs and output. Nexmark's is not compacted, as some of its rows come without keys.
func (b *broker) createTopics(ctx context.Context, j job, partitions int) error {
	compacted := map[string]bool{j.output(): j.workload.Family == workload.Changelog}
	for i, table := range j.workload.Tables {
		compacted[j.inputs()[i]] = table.Keyed
	}
	for name := range compacted {
		settings := map[string]*string{"retention.ms": new("-1")}
		if compacted[name] {
			settings["cleanup.policy"] = new("compact")
		}
		if _, err := kadm.NewClient(b.client).CreateTopic(ctx, int32(partitions), 1, settings, name); err != nil {
			return fmt.Errorf("creating %s: %w", name, err)
		}
	}
	return nil
}

// deleteTopics removes all that has the job's name in its own, which includes the topics that a system made for itself.
func (b *broker) deleteTopics(ctx context.Context, j job) error {
	admin := kadm.NewClient(b.client)
	all, err := admin.ListTopics(ctx)
	if err != nil {
		return fmt.Errorf("listing topics: %w", err)
	}
	names := slices.DeleteFunc(all.Names(), func(topic string) bool { return !strings.Contains(topic, j.name) })
	b.client.PurgeTopicsFromClient(names...)
	deleted, err := admin.DeleteTopics(ctx, names...)
	if err := errors.Join(err, deleted.Error()); err != nil {
		return fmt.Errorf("deleting topics: %w", err)
	}
	return nil
}

// atOnce is the rate of messages that are not paced.
const atOnce = 0

// produce writes messages at a rate a second, and waits until the broker has them all.
func (b *broker) produce(ctx context.Context, topics []string, m *workload.Messages, rate int) error {
	const tick = 5 * time.Millisecond
	began := time.Now()
	acks := kgo.AbortingFirstErrPromise(b.client)
	for i := range m.Len() {
		if rate != atOnce && time.Since(began) < timeToProduce(i, rate) {
			time.Sleep(max(tick, timeToProduce(i, rate)-time.Since(began)))
		}
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
		table, key, value := m.At(i)
		b.client.Produce(ctx, &kgo.Record{Topic: topics[table], Key: key, Value: value}, acks.Promise())
	}
	if err := errors.Join(b.client.Flush(ctx), acks.Err()); err != nil {
		return fmt.Errorf("producing: %w", err)
	}
	return nil
}

func timeToProduce(count, rate int) time.Duration {
	return time.Duration(count) * time.Second / time.Duration(rate)
}
