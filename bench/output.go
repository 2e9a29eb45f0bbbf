package main

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
)

// An output follows what a system has committed to its output topic.
type output struct {
	client  *kgo.Client
	rows    *checker
	records int
}

func followOutput(address, topic string) (*output, error) {
	client, err := kgo.NewClient(kgo.SeedBrokers(address), kgo.ConsumeTopics(topic),
		kgo.FetchIsolationLevel(kgo.ReadCommitted()), kgo.FetchMaxWait(100*time.Millisecond))
	if err != nil {
		return nil, err
	}
	return &output{client: client, rows: newChecker()}, nil
}

// await reads until the output holds exactly the expected rows.
func (o *output) await(ctx context.Context) error {
	for !o.rows.equal() {
		if err := o.poll(ctx); err != nil {
			return errors.Join(err, o.rows.difference())
		}
	}
	return nil
}

// confirm reads whatever came after await returned, and fails if the output is no longer right.
func (o *output) confirm(ctx context.Context) error {
	const silence = 300 * time.Millisecond
	for {
		window, cancel := context.WithTimeout(ctx, silence)
		err := o.poll(window)
		cancel()
		if errors.Is(err, context.DeadlineExceeded) && ctx.Err() == nil {
			return o.rows.difference()
		}
		if err != nil {
			return err
		}
	}
}

func (o *output) poll(ctx context.Context) error {
	fetches := o.client.PollFetches(ctx)
	fetches.EachRecord(func(r *kgo.Record) {
		o.rows.apply(r.Key, r.Value)
		o.records++
	})
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	if err := fetches.Err(); err != nil {
		return fmt.Errorf("reading the output: %w", err)
	}
	return nil
}
