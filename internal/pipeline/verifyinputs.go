package pipeline

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"viewd/internal/plan"
	"viewd/internal/topic"
)

const (
	phaseRecomputing = "recomputing"
	// verifyPoll is how often the progress topic is read while a later commit is waited for.
	verifyPoll = 50 * time.Millisecond
)

// recomputation takes a verifier's engine through the inputs, and notes where what it
// read may not be what the pipeline read.
type recomputation struct {
	*verifier
	started topics // when the reading began
	next    topic.Offsets
	// floors has, for each partition with a hole that compaction left, the offset from
	// which that no longer shows: whatever replaced the lost messages comes before it.
	floors      topic.Offsets
	badMessages map[string]int64
	firstBad    map[string]string

	fetches []topic.Fetch
	bytes   int
}

func (v *verifier) newRecomputation() *recomputation {
	r := &recomputation{verifier: v, started: v.topics, next: topic.Offsets{}, floors: topic.Offsets{}, badMessages: map[string]int64{}, firstBad: map[string]string{}}
	for _, table := range v.planned.Tables {
		if v.unread(table) || v.unreadable(table) != "" {
			continue
		}
		name, first := table.Topic, v.inputFirst(table.Topic)
		for i := range v.committed.Inputs[name].Next {
			partition, bounds := topic.Partition{Topic: name, Index: int32(i)}, v.topics[name].Partitions[i]
			v.engine.tables.NotePartition(partition)
			if r.next[partition] = max(first[i], bounds.Start); first[i] < bounds.Start && v.topics[name].Compacted {
				r.floors[partition] = bounds.Stable
			}
		}
	}
	return r
}

// unread reports whether the commit's plan had no table on the topic. Its offsets, if any, are then stale.
func (v *verifier) unread(table *plan.Table) bool {
	return len(v.committed.Plan.tablesLike(table)) == 0
}

// unreadable says why the commit's offsets do not tell what a table held, if they do not.
func (v *verifier) unreadable(table *plan.Table) string {
	switch entry := v.committed.Inputs[table.Topic]; {
	case entry.Reset > 0 && v.committed.isReset(v.committed.Epoch):
		return fmt.Sprintf("the input topic %s was reset, and the pipeline has not published since", table.Topic)
	case !v.topics.reaches(table.Topic, entry.ID, entry.Next):
		return fmt.Sprintf("the input topic %s was recreated after the commit", table.Topic)
	}
	return ""
}

// reachLatest recomputes up to the cut, and then follows the pipeline: always once, as the
// later the commit the less of its output can have been compacted, and further while
// that would get past a floor.
func (r *recomputation) reachLatest(ctx context.Context) error {
	if err := r.reach(ctx); err != nil {
		return err
	}
	for deadline := time.Now().Add(r.Patience); ; {
		latest, err := r.lastCut(ctx)
		if err != nil || !latest.follows(&r.committed) {
			return err
		}
		r.cut, r.survey = latest, latest.survey
		if err := r.reach(ctx); err != nil || r.pastFloors() || time.Now().After(deadline) {
			return err
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(verifyPoll):
		}
	}
}

func (r *recomputation) pastFloors() bool {
	for partition, floor := range r.floors {
		if r.committed.next(partition) < floor {
			return false
		}
	}
	return true
}

// reach takes the engine to the cut's offsets and clock.
func (r *recomputation) reach(ctx context.Context) error {
	defer r.release()
	to := topic.Offsets{}
	for partition := range r.next {
		to[partition] = r.committed.next(partition)
	}
	err := r.scan(ctx, phaseRecomputing, stretch{from: r.next, to: to}, func(fetch topic.Fetch) error {
		if r.fetches, r.bytes = append(r.fetches, fetch), r.bytes+fetch.Bytes; r.bytes < r.epochBytes {
			return nil
		}
		return r.step(ctx)
	})
	if err != nil {
		return err
	}
	for partition, offset := range r.next {
		if offset < to[partition] {
			return fmt.Errorf("topic %s, partition %d, cannot be read from offset %d up to the committed %d; run verify again", partition.Topic, partition.Index, offset, to[partition])
		}
	}
	return r.step(ctx)
}

func (r *recomputation) step(ctx context.Context) error {
	defer r.release()
	var chunks []topic.Chunk
	for _, fetch := range r.fetches {
		chunks = append(chunks, fetch.Chunks...)
	}
	slices.SortStableFunc(chunks, func(a, b topic.Chunk) int {
		return cmp.Or(cmp.Compare(a.Topic, b.Topic), cmp.Compare(a.Index, b.Index))
	})
	for _, chunk := range chunks {
		if chunk.Gap {
			r.floors[chunk.Partition] = max(r.floors[chunk.Partition], chunk.Stable)
		}
	}
	if err := r.engine.tables.FetchSchemas(ctx, r.options.Schemas, chunks); err != nil {
		return err
	}
	outcome, err := r.engine.apply(chunks, r.committed.Clock)
	if err != nil {
		return err
	}
	for _, bad := range outcome.DeadLetters {
		if r.badMessages[bad.Table.Name]++; r.firstBad[bad.Table.Name] == "" {
			r.firstBad[bad.Table.Name] = bad.Error()
		}
	}
	r.engine.settle()
	return nil
}

func (r *recomputation) release() {
	for _, fetch := range r.fetches {
		fetch.Release()
	}
	r.fetches, r.bytes = nil, 0
}

// doubt says why a table may not be what it was in the pipeline at the cut, if it may not.
func (r *recomputation) doubt(table *plan.Table) string {
	name := table.Topic
	holes, early := false, false
	for i, next := range r.committed.Inputs[name].Next {
		floor, hole := r.floors[topic.Partition{Topic: name, Index: int32(i)}]
		holes, early = holes || hole, early || next < floor
	}
	switch removed := r.started.removed(name, r.committed.Inputs[name].First); {
	case removed != "":
		return fmt.Sprintf("retention removed %s, which table %q was computed from", removed, table.Name)
	case r.firstBad[table.Name] != "" && table.DeadLetterTopic == "":
		return "the pipeline got past a message that cannot be applied now: " + r.firstBad[table.Name]
	case holes && (!table.Envelope.ReadsKeys() || table.KeyFormat == plan.Ignore || table.SourceTable != ""):
		return fmt.Sprintf("compaction removed messages of topic %s, whose keys do not name the rows of table %q", name, table.Name)
	case holes && r.badMessages[table.Name] > 0:
		return fmt.Sprintf("compaction of topic %s may have replaced a row of table %q by a bad message", name, table.Name)
	case early:
		return fmt.Sprintf("compaction of topic %s may have replaced messages from before the commit by later ones; verify while the pipeline runs and has caught up", name)
	}
	return ""
}

// tablesOf lists the tables that a view reads, in name order.
func tablesOf(planned *plan.Pipeline, view *plan.View) []*plan.Table {
	read, seen := map[string]bool{}, map[plan.Node]bool{}
	for pending := []plan.Node{view.Query}; len(pending) > 0; pending = pending[1:] {
		if node := pending[0]; !seen[node] {
			seen[node], pending = true, append(pending, node.Inputs()...)
			if scan, ok := node.(*plan.Scan); ok {
				read[scan.Table.Name] = true
			}
		}
	}
	return slices.DeleteFunc(slices.Clone(planned.Tables), func(table *plan.Table) bool { return !read[table.Name] })
}
