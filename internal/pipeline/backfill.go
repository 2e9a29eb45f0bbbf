package pipeline

import (
	"context"
	"fmt"
	"maps"
	"sort"
	"time"

	"viewd/internal/plan"
	"viewd/internal/topic"
)

// replayShare divides an epoch's input bound, as stored rows are denser than messages.
const replayShare = 8

// rebuilt is what a start that rebuilt part of its checkpoint hands on to the run.
type rebuilt struct {
	any bool
	// floors is how far to read before publishing. A keyed table that was read again, past
	// holes that compaction left, may at the checkpoint's offsets be one that never existed.
	floors topic.Offsets
}

// backfill computes the missing arrangements as of the checkpoint's offsets and clock, in a
// temporary engine, and hands them to the real one. It writes nothing, so if it is cut short
// the checkpoint still serves this plan and the one before.
func (r *run) backfill(ctx context.Context, c *carryOver, missing []string) error {
	began := time.Now()
	temporary, flow := r.engine.newBackfill(c.reuse, c.read)
	defer temporary.budget.Release()
	temporary.advanceClock(c.position.Clock)
	r.phase.begin(phaseRebuilding, "records", flow.Records())
	// There is always a first step, in which the constants fire.
	for done := false; !done; done = flow.Replayed() {
		if err := ctx.Err(); err != nil {
			return err
		}
		flow.Replay(r.epochBytes / replayShare)
		if err := temporary.catchUp(nil); err != nil {
			return err
		}
		r.phase.add(phaseRebuilding, flow.Taken())
	}
	from, to := r.stretchToReadAgain(c)
	for partition := range from {
		temporary.tables.NotePartition(partition)
	}
	if err := r.readAgain(ctx, temporary, from, to); err != nil {
		return err
	}
	r.engine.resumeKeyChanges(c, temporary.keyChanges())
	r.engine.restore(temporary.epoch, temporary.snapshot(), missing)
	r.options.Logger.Info("rebuilt what the checkpoint lacked", "took", time.Since(began).Round(time.Millisecond))
	return nil
}

// catchUp runs an epoch of messages that were committed before, at a clock that stands
// still. The bad ones among them have had their dead letters.
func (e *engine) catchUp(chunks []topic.Chunk) error {
	outcome, err := e.apply(chunks, e.clock)
	if err != nil {
		return err
	}
	if outcome.Stop != nil {
		return fmt.Errorf("%s; the views were published past this message, so undo the edit, or give the table on_error = 'dead_letter'", outcome.Stop.Error())
	}
	e.settle()
	return nil
}

func (r *run) stretchToReadAgain(c *carryOver) (from, to topic.Offsets) {
	from, to, r.rebuilt.floors = topic.Offsets{}, topic.Offsets{}, topic.Offsets{}
	for _, table := range c.backfilled() {
		first, partitions := r.inputFirst(table.Topic), r.topics[table.Topic].Partitions
		for i, next := range padded(c.position.Inputs[table.Topic].Next, len(partitions)) {
			partition := topic.Partition{Topic: table.Topic, Index: int32(i)}
			if from[partition], to[partition] = max(first[i], partitions[i].Start), next; first[i] < partitions[i].Start {
				r.noteHole(c.read, partition, partitions[i].Stable)
			}
		}
	}
	return from, to
}

func (r *run) noteHole(tables []*plan.Table, partition topic.Partition, stable int64) {
	for _, table := range tables {
		if table.Topic == partition.Topic && table.Envelope.Keyed() {
			r.rebuilt.floors[partition] = max(r.rebuilt.floors[partition], stable)
		}
	}
}

// readAgain gives a temporary engine a stretch of each partition, an epoch's worth at a time.
func (r *run) readAgain(ctx context.Context, temporary *engine, from, to topic.Offsets) error {
	maps.DeleteFunc(from, func(p topic.Partition, offset int64) bool { return offset >= to[p] })
	if len(from) == 0 {
		return nil
	}
	fresh := newFreshness(r.now)
	for _, table := range temporary.plan.Tables {
		if table.Envelope.Keyed() {
			fresh.followFromNothing(table.Topic, r.topics[table.Topic])
		}
	}
	var total int64
	for partition, offset := range from {
		total += to[partition] - offset
	}
	r.phase.begin(phaseRebuilding, "offsets", total)
	reader := checkedLog{r.options.Log, fresh.check}.Read(maps.Clone(from))
	defer reader.Close()
	for len(from) > 0 {
		if err := r.readEpochAgain(ctx, temporary, reader, from, to); err != nil {
			return err
		}
	}
	return nil
}

// readEpochAgain takes the partitions that it finishes out of unread.
func (r *run) readEpochAgain(ctx context.Context, temporary *engine, reader topic.Reader, unread, to topic.Offsets) error {
	var chunks []topic.Chunk
	for bytes := 0; bytes < r.epochBytes && len(unread) > 0; {
		fetch, err := reader.Next(ctx)
		if err != nil {
			return err
		}
		defer fetch.Release()
		bytes += fetch.Bytes
		for _, chunk := range fetch.Chunks {
			start, wanted := unread[chunk.Partition]
			if !wanted {
				continue
			}
			end := to[chunk.Partition]
			r.phase.add(phaseRebuilding, min(chunk.Next, end)-start)
			unread[chunk.Partition] = chunk.Next
			chunk.Messages = chunk.Messages[:sort.Search(len(chunk.Messages), func(i int) bool { return chunk.Messages[i].Offset >= end })]
			if chunks = append(chunks, chunk); chunk.Next >= end {
				delete(unread, chunk.Partition)
			}
			if chunk.Gap {
				r.noteHole(temporary.plan.Tables, chunk.Partition, chunk.Stable)
			}
		}
	}
	if err := temporary.tables.FetchSchemas(ctx, r.options.Schemas, chunks); err != nil {
		return err
	}
	return temporary.catchUp(chunks)
}
