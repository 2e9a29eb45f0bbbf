package pipeline

import (
	"context"
	"errors"
	"fmt"
	"time"

	"viewd/internal/plan"
	"viewd/internal/topic"
)

// topics is the pipeline's topics as they stood at some moment, by name.
type topics map[string]topic.Description

// checkInputs refuses input topics that the tables cannot read.
func checkInputs(ctx context.Context, log topic.Log, planned *plan.Pipeline) error {
	for _, table := range planned.Tables {
		description, err := log.Describe(ctx, table.Topic)
		switch {
		case errors.Is(err, topic.ErrUnknownTopic):
			return fmt.Errorf("the input topic %s of table %q does not exist; create it, or name another with WITH (topic = '...')", table.Topic, table.Name)
		case err != nil:
			return err
		case description.Compacted && table.DeletePrefix:
			return fmt.Errorf("table %q has delete_prefix, but its topic %s is compacted, which would drop a prefix's tombstone and keep the rows that it deleted; "+
				"use a topic with cleanup.policy=delete", table.Name, table.Topic)
		case description.Compacted && table.Envelope == plan.Diff:
			return fmt.Errorf("table %q reads diffs, but its topic %s is compacted, which would drop all but a key's last; use a topic with cleanup.policy=delete", table.Name, table.Topic)
		}
	}
	return nil
}

// writtenTopics lists the topics that the pipeline writes, as it would create them.
func writtenTopics(planned *plan.Pipeline) []topic.Spec {
	specs := []topic.Spec{{Name: progressTopic(planned.Name), Partitions: 1, Compacted: true}}
	for _, view := range planned.Views {
		specs = append(specs, topic.Spec{Name: view.Topic, Partitions: view.Partitions, Replication: view.Replication, Compacted: view.Envelope.Keyed()})
	}
	for _, table := range planned.Tables {
		if table.DeadLetterTopic != "" {
			specs = append(specs, topic.Spec{Name: table.DeadLetterTopic})
		}
	}
	return specs
}

func describeTopics(ctx context.Context, log topic.Log, planned *plan.Pipeline) (topics, error) {
	all := topics{}
	for _, spec := range writtenTopics(planned) {
		all[spec.Name] = topic.Description{}
	}
	for _, table := range planned.Tables {
		all[table.Topic] = topic.Description{}
	}
	for name := range all {
		var err error
		if all[name], err = log.Describe(ctx, name); err != nil {
			return nil, err
		}
	}
	return all, nil
}

func (t topics) offsets(name string, of func(topic.Bounds) int64) []int64 {
	offsets := make([]int64, len(t[name].Partitions))
	for i, bounds := range t[name].Partitions {
		offsets[i] = of(bounds)
	}
	return offsets
}

func (t topics) starts(name string) []int64 {
	return t.offsets(name, func(b topic.Bounds) int64 { return b.Start })
}

func (t topics) ends(name string) []int64 {
	return t.offsets(name, func(b topic.Bounds) int64 { return b.End })
}

// sameID allows for brokers without topic ids, whose topics each get one in an upgrade.
func sameID(a, b string) bool { return a == b || a == "" || b == "" }

// watch returns errTopicsChanged once a topic is gone, is another of the same name, has
// gained partitions or has a new limit. Reading alone would never show the last two.
func (t topics) watch(ctx context.Context, log topic.Log, every time.Duration) error {
	ticker := time.NewTicker(every)
	defer ticker.Stop()
	for {
		select {
		case <-ctx.Done():
			return nil
		case <-ticker.C:
		}
		for name, was := range t {
			is, err := log.Describe(ctx, name)
			if errors.Is(err, topic.ErrUnknownTopic) || err == nil && (is.ID != was.ID || len(is.Partitions) != len(was.Partitions) || is.MessageLimit != was.MessageLimit) {
				return fmt.Errorf("%w: %s", errTopicsChanged, name)
			}
		}
	}
}
