package pipeline

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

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

func progressSpec(pipeline string) topic.Spec {
	return topic.Spec{Name: progressTopic(pipeline), Partitions: 1, Compacted: true}
}

// writtenTopics lists the topics that the pipeline writes, as it would create them.
func writtenTopics(planned *plan.Pipeline) []topic.Spec {
	specs := []topic.Spec{progressSpec(planned.Name)}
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

// describeTopics gives a topic that does not exist no partitions.
func describeTopics(ctx context.Context, log topic.Log, planned *plan.Pipeline) (topics, error) {
	all := topics{}
	for _, spec := range writtenTopics(planned) {
		all[spec.Name] = topic.Description{}
	}
	for _, table := range planned.Tables {
		all[table.Topic] = topic.Description{}
	}
	for _, name := range all.names() {
		var err error
		if all[name], err = log.Describe(ctx, name); err != nil && !errors.Is(err, topic.ErrUnknownTopic) {
			return nil, err
		}
	}
	return all, nil
}

func (t topics) names() []string { return slices.Sorted(maps.Keys(t)) }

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

// used reports whether anything was ever written to a topic, if only to be aborted.
func (t topics) used(name string) bool {
	return slices.ContainsFunc(t[name].Partitions, func(b topic.Bounds) bool { return b.End > 0 })
}

// reaches reports whether a topic is the one that had this id, and these offsets.
func (t topics) reaches(name, id string, next []int64) bool {
	ends := t.ends(name)
	for i, offset := range next {
		if i >= len(ends) || offset > ends[i] {
			return false
		}
	}
	return sameID(id, t[name].ID)
}

// removed names what retention has taken from these offsets on, or is empty. Compaction
// may move a partition's start as well, so with both there is no telling.
func (t topics) removed(name string, from []int64) string {
	if t[name].Compacted && !t[name].AlsoDeletes {
		return ""
	}
	var stretches []string
	for i, bounds := range t[name].Partitions {
		if i < len(from) && from[i] < bounds.Start {
			stretches = append(stretches, fmt.Sprintf("offsets %d to %d of topic %s, partition %d", from[i], bounds.Start-1, name, i))
		}
	}
	if len(stretches) > 1 {
		return fmt.Sprintf("%s, and of %d more", stretches[0], len(stretches)-1)
	}
	return strings.Join(stretches, "")
}

// describeAgain returns errTopicsChanged if a topic is gone, is another of the same name,
// has gained partitions or has other settings. Reading alone would never show the last two.
func (t topics) describeAgain(ctx context.Context, log topic.Log, name string) (topic.Description, error) {
	was := t[name]
	is, err := log.Describe(ctx, name)
	if errors.Is(err, topic.ErrUnknownTopic) || err == nil && (is.ID != was.ID || len(is.Partitions) != len(was.Partitions) || is.Compacted != was.Compacted || is.MessageLimit != was.MessageLimit) {
		return is, fmt.Errorf("%w: %s is gone, recreated or reconfigured, or has gained partitions", errTopicsChanged, name)
	}
	return is, err
}
