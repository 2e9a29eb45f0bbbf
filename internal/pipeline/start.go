package pipeline

import (
	"bytes"
	"context"
	"fmt"
	"slices"

	"viewd/internal/plan"
	"viewd/internal/topic"
	"viewd/state"
)

// startOver is the way out where the topics no longer tell the story that was published.
const startOver = "to start over from what the topics hold now, give the pipeline a new name and its views new topics"

// start is the one way to start. It never assumes that reading the input again gives
// the same history, only that the topics say what was published.
func (p *Pipeline) start(ctx context.Context) (*run, error) {
	log, planned := p.options.Log, p.options.Plan
	// A mistaken plan must fail before it fences a pipeline that works.
	if err := checkInputs(ctx, log, planned); err != nil {
		return nil, err
	}
	destinations, err := p.registerSchemas(ctx)
	if err != nil {
		return nil, err
	}
	for _, spec := range writtenTopics(planned) {
		if err := log.Create(ctx, spec); err != nil {
			return nil, err
		}
	}
	// The previous owner's last transaction is settled from here on.
	if err := log.Claim(ctx); err != nil {
		return nil, err
	}

	r := &run{Pipeline: p, unreconciled: map[string]state.TopicPosition{}}
	if r.topics, err = describeTopics(ctx, log, planned); err != nil {
		return nil, err
	}
	r.bind(destinations)
	name := progressTopic(planned.Name)
	if r.committed, err = readProgress(ctx, log, name, r.topics[name].Partitions[0]); err != nil {
		return nil, err
	}
	r.progress = r.committed.clone()
	checkpoint, err := r.openEngine(ctx, nil)
	if err != nil {
		return nil, err
	}
	r.engine.advanceClock(r.committed.Clock)
	r.engine.advanceClock(checkpoint.Clock)
	r.backlog = newBacklog(p.overlapGrace, p.epochBytes)
	for _, table := range planned.Tables {
		if err := r.planInput(table, checkpoint.Inputs[table.Topic].Next); err != nil {
			return nil, err
		}
	}
	for _, o := range r.engine.outputs {
		if err := r.observeOutput(ctx, o, checkpoint.Outputs[o.Plan.Topic].Next); err != nil {
			return nil, err
		}
	}
	return r, nil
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

// planInput decides where a table's topic is read from, and how far before anything is published.
func (r *run) planInput(table *plan.Table, checkpointed []int64) error {
	name, description := table.Topic, r.topics[table.Topic]
	committed, known := r.committed.Inputs[name]
	switch {
	case known && !r.topics.reaches(name, committed.ID, committed.Next):
		return fmt.Errorf("the input topic %s was recreated after the views were published from it; %s", name, startOver)
	case known && table.Envelope.Keyed() && len(description.Partitions) != len(committed.Next):
		return fmt.Errorf("the input topic %s of table %q went from %d to %d partitions, so a key's messages are no longer in order; %s",
			name, table.Name, len(committed.Next), len(description.Partitions), startOver)
	}
	first := r.topics.starts(name)
	copy(first, committed.First)
	r.progress.Inputs[name] = inputProgress{ID: description.ID, First: first}

	for i, bounds := range description.Partitions {
		from := first[i]
		if i < len(checkpointed) {
			from = checkpointed[i]
		}
		if from < bounds.Start && !description.Compacted {
			return fmt.Errorf("retention removed offsets %d to %d of topic %s, partition %d, which table %q needs; restore the state folder, or else, %s",
				from, bounds.Start-1, name, i, table.Name, startOver)
		}
		if from < bounds.Start && i < len(checkpointed) {
			r.options.Logger.Warn("the topic now starts after the checkpoint; if retention, and not compaction, removed the messages between, remove the state folder to rebuild",
				"topic", name, "partition", i, "checkpoint", from, "start", bounds.Start)
		}
		partition := topic.Partition{Topic: name, Index: int32(i)}
		r.engine.tables.NotePartition(partition)
		r.backlog.add(partition, max(from, bounds.Start), max(r.committed.next(partition), r.rebuilt.floors[partition]), bounds.Stable, table.Envelope.Keyed())
	}
	return nil
}

// observeOutput reads what a view's topic has received since the checkpoint, or ever.
func (r *run) observeOutput(ctx context.Context, o *output, checkpointed []int64) error {
	view, name, description := o.Plan, o.Plan.Topic, r.topics[o.Plan.Topic]
	entry := shapeOf(view)
	entry.ID, entry.Partitions = description.ID, len(description.Partitions)
	committed, known := r.committed.Outputs[name]
	if known = known && sameID(committed.ID, entry.ID); known {
		entry.Partitions = committed.Partitions
	}
	switch used := slices.Max(r.topics.ends(name)) > 0; {
	case description.Compacted && !view.Envelope.Keyed():
		return fmt.Errorf("view %q writes %s records, but its topic %s is compacted, which would drop all but a key's last; give the view a new topic", view.Name, view.Envelope, name)
	case known && used && !entry.sameShape(committed):
		return fmt.Errorf("topic %s holds %s, and view %q now has %s; give the view a new topic", name, committed.shape(), view.Name, entry.shape())
	case known && used:
		if err := entry.Avro.checkIDs(committed.Avro, view); err != nil {
			return err
		}
	}
	r.progress.Outputs[name] = entry

	baseline := make([]int64, len(description.Partitions))
	copy(baseline, checkpointed)
	from, to := topic.Offsets{}, topic.Offsets{}
	// A lost upsert is merely written again, and compaction spares each key's last event.
	// Any other record that is lost would be counted twice.
	mayLose := view.Envelope == plan.Upsert || description.Compacted
	for i, bounds := range description.Partitions {
		if known && baseline[i] < bounds.Start && !mayLose {
			return fmt.Errorf("retention removed offsets %d to %d of topic %s, partition %d, so what view %q has published is unknown; give the view a new topic",
				baseline[i], bounds.Start-1, name, i, view.Name)
		}
		partition := topic.Partition{Topic: name, Index: int32(i)}
		from[partition], to[partition] = max(baseline[i], bounds.Start), bounds.End
	}
	r.unreconciled[name] = state.TopicPosition{ID: description.ID, Next: baseline}

	owner := []byte(r.options.Plan.Name + "/")
	return readRange(ctx, r.options.Log, from, to, func(p topic.Partition, m *topic.Message) error {
		cause := "it was not written by this pipeline"
		if bytes.HasPrefix(m.Headers.Get(ownerHeader), owner) {
			err := o.Observe(m)
			if err == nil {
				return nil
			}
			cause = err.Error()
		}
		return fmt.Errorf("view %q will not write to topic %s because of the record at partition %d, offset %d: %s; give the view a topic of its own",
			view.Name, name, p.Index, m.Offset, cause)
	})
}
