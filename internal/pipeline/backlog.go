package pipeline

import (
	"slices"
	"time"

	"viewd/internal/topic"
)

// backlog is what has been fetched and not yet applied. It decides where an epoch may
// cut each partition, and whether the tables then show a state that ever existed.
type backlog struct {
	inputs []*input
	index  map[topic.Partition]*input
	bytes  int // of the fetches that are held
	limit  int
	// grace is how long a partition whose writers' transactions overlap is waited for.
	grace time.Duration
}

// input is one partition.
type input struct {
	partition topic.Partition
	keyed     bool
	waiting   []heldChunk
	openSince time.Time // since when its fetches have ended inside a transaction

	applied int64
	stable  int64
	// Publishing before floor would go back in time, or show a table that never was.
	// Publishing before end, the stable offset at start, would only show history.
	floor, end int64
	torn       bool // applied is inside a transaction
	stopped    bool // applied is at a bad message, and goes no further
}

func (in *input) fetched() int64 {
	if len(in.waiting) == 0 {
		return in.applied
	}
	return in.waiting[len(in.waiting)-1].Next
}

type heldChunk struct {
	topic.Chunk
	lease *lease
}

// lease releases a fetch once all its chunks are applied.
type lease struct {
	fetch  topic.Fetch
	chunks int
}

func newBacklog(grace time.Duration, limit int) *backlog {
	return &backlog{index: map[topic.Partition]*input{}, limit: limit, grace: grace}
}

func (b *backlog) add(partition topic.Partition, from, floor, end int64, keyed bool) {
	if b.index[partition] == nil {
		b.index[partition] = &input{partition: partition, applied: from, stable: end, floor: floor, end: end}
		b.inputs = append(b.inputs, b.index[partition])
	}
	b.index[partition].keyed = b.index[partition].keyed || keyed
}

func (b *backlog) applied() topic.Offsets {
	offsets := make(topic.Offsets, len(b.inputs))
	for _, in := range b.inputs {
		offsets[in.partition] = in.applied
	}
	return offsets
}

func (b *backlog) receive(fetch topic.Fetch, now time.Time) {
	held := &lease{fetch, 1}
	b.bytes += fetch.Bytes
	for _, chunk := range fetch.Chunks {
		in := b.index[chunk.Partition]
		if in.stopped {
			continue
		}
		held.chunks++
		in.waiting, in.stable = append(in.waiting, heldChunk{chunk, held}), max(in.stable, chunk.Stable)
		if !chunk.Open {
			in.openSince = time.Time{}
		} else if in.openSince.IsZero() {
			in.openSince = now
		}
	}
	b.release(held)
}

func (b *backlog) release(held *lease) {
	if held.chunks--; held.chunks == 0 {
		b.bytes -= held.fetch.Bytes
		held.fetch.Release()
	}
}

func (b *backlog) full() bool { return b.bytes >= b.limit }

// overlapped reports whether a partition is read as far as it can be, and has still
// shown no point between transactions for the whole grace. With several transactional
// writers there may never be one, and then it is cut where it stands.
func (b *backlog) overlapped(in *input, now time.Time) bool {
	return !in.openSince.IsZero() && in.fetched() >= in.stable && now.Sub(in.openSince) >= b.grace
}

// cuttable is how many of a partition's chunks an epoch may take.
func (b *backlog) cuttable(in *input, now time.Time) int {
	count := len(in.waiting)
	for count > 0 && in.waiting[count-1].Open && !b.overlapped(in, now) {
		count--
	}
	return count
}

// ready reports whether a cut would get anywhere.
func (b *backlog) ready(now time.Time) bool {
	return b.full() || slices.ContainsFunc(b.inputs, func(in *input) bool {
		return b.cuttable(in, now) > 0 || in.torn && b.overlapped(in, now)
	})
}

func (b *backlog) holdsOpen() bool {
	return slices.ContainsFunc(b.inputs, func(in *input) bool { return !in.openSince.IsZero() })
}

// cut takes an epoch's chunks, each partition's together. A transaction too large to
// hold back is applied in parts, and nothing is published until the last.
func (b *backlog) cut(now time.Time) (chunks []heldChunk, overlapped []topic.Partition) {
	tear := b.full() && !slices.ContainsFunc(b.inputs, func(in *input) bool { return b.cuttable(in, now) > 0 })
	for _, in := range b.inputs {
		count := b.cuttable(in, now)
		if tear {
			count = len(in.waiting)
		}
		if b.overlapped(in, now) {
			if count > 0 {
				in.waiting[count-1].Open = false
			}
			in.torn, in.openSince, overlapped = false, time.Time{}, append(overlapped, in.partition)
		}
		chunks, in.waiting = append(chunks, in.waiting[:count]...), slices.Delete(in.waiting, 0, count)
	}
	return chunks, overlapped
}

// advance records that a cut's first messages were applied. The next one, if there is
// one, is bad: its partition ends there, and other partitions' chunks wait again.
// It returns how many offsets that passed.
func (b *backlog) advance(chunks []heldChunk, messages int) (offsets int64) {
	for i, chunk := range chunks {
		in := b.index[chunk.Partition]
		// Past a hole that compaction left, a key may lack a row that it had then.
		// Only the stable offset is sure to be a state that existed.
		if chunk.Gap && in.keyed {
			in.floor = max(in.floor, chunk.Stable)
		}
		if messages < len(chunk.Messages) {
			b.putBack(chunks[i:])
			b.stop(in, chunk.Messages[messages].Offset)
			break
		}
		offsets += chunk.Next - in.applied
		in.applied, in.torn = chunk.Next, chunk.Open
		messages -= len(chunk.Messages)
		b.release(chunk.lease)
	}
	return offsets
}

func (b *backlog) putBack(chunks []heldChunk) {
	for _, chunk := range slices.Backward(chunks) {
		in := b.index[chunk.Partition]
		in.waiting = slices.Insert(in.waiting, 0, chunk)
	}
}

func (b *backlog) stop(in *input, offset int64) {
	in.applied, in.end, in.stopped, in.torn, in.openSince = offset, offset, true, false, time.Time{}
	b.drop(in)
}

// stuck reports whether a bad message keeps the tables from ever being consistent.
func (b *backlog) stuck() bool {
	return slices.ContainsFunc(b.inputs, func(in *input) bool { return in.stopped && in.applied < in.floor })
}

// consistent reports whether the tables show a state that may be published.
func (b *backlog) consistent() bool {
	return !slices.ContainsFunc(b.inputs, func(in *input) bool { return in.torn || in.applied < in.floor })
}

// caughtUp reports whether all that the topics held at start is applied.
func (b *backlog) caughtUp() bool {
	return !slices.ContainsFunc(b.inputs, func(in *input) bool { return in.applied < in.end })
}

// behind is how many offsets are left of what the topics held at start.
func (b *backlog) behind() (offsets int64) {
	for _, in := range b.inputs {
		offsets += max(0, in.end-in.applied)
	}
	return offsets
}

// endsFetched reports whether the last of what the topics held at start waits to be applied.
func (b *backlog) endsFetched() bool {
	return !b.caughtUp() && !slices.ContainsFunc(b.inputs, func(in *input) bool { return in.fetched() < in.end })
}

func (b *backlog) close() {
	for _, in := range b.inputs {
		b.drop(in)
	}
}

func (b *backlog) drop(in *input) {
	for _, chunk := range in.waiting {
		b.release(chunk.lease)
	}
	in.waiting = nil
}
