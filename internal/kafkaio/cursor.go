package kafkaio

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"viewd/internal/kafkaio/batch"
	"viewd/internal/kafkaio/wire"
	"viewd/internal/topic"
)

// maxDecoded is the size at which a fetch stops being decoded, and the rest is
// fetched again. Only very well compressed or tiny records get there.
const maxDecoded = 32 << 20

// cursor is how far one partition has been read. One goroutine owns it at a time.
type cursor struct {
	topic.Partition
	next   int64
	open   producerSet // those with a committed transaction whose marker is still to come
	ailing bool        // its last fetch failed
}

type producerSet map[int64]struct{}

func newCursor(p topic.Partition, next int64) *cursor {
	return &cursor{Partition: p, next: next, open: producerSet{}}
}

func (c *cursor) failure(err error) error {
	return fmt.Errorf("topic %q, partition %d, offset %d: %w", c.Topic, c.Index, c.next, err)
}

// mark is a place between two batches of a response.
type mark struct {
	next     int64
	messages int // the length of the buffer's list there
	gaps     int // passed since the start of the response
}

// advance decodes a partition's batches into at most two chunks: up to the last
// point at which no transaction was open, and the rest. What comes before a bad
// batch is kept.
func (c *cursor) advance(f *wire.Fetched, decoder *batch.Decoder, into *buffer) (err error) {
	aborts := newAborts(f.Aborted)
	start := mark{next: c.next, messages: len(into.messages)}
	closed, end := start, start
	for rest := f.Batches; c.next == start.next || !into.full(); {
		var b batch.Batch
		if b, rest, err = batch.Cut(rest); err != nil {
			break
		}
		aborted := aborts.covers(&b)
		if b.Last < c.next {
			continue
		}
		var gap bool
		if gap, err = c.pass(&b, aborted, decoder, into); err != nil {
			break
		}
		if end.next, end.messages = c.next, len(into.messages); gap {
			end.gaps++
		}
		// Compaction may take a marker, but nothing is open at a stable end of the log.
		if c.next >= f.Bounds.End {
			clear(c.open)
		}
		if len(c.open) == 0 {
			closed = end
		}
	}
	c.deliver(into, start, closed, f.Bounds.Stable, false)
	c.deliver(into, closed, end, f.Bounds.Stable, true)
	if err != nil && !errors.Is(err, batch.ErrTruncated) {
		return c.failure(err)
	}
	return nil
}

// pass moves over one batch, and reports whether compaction took offsets on the way.
func (c *cursor) pass(b *batch.Batch, aborted bool, decoder *batch.Decoder, into *buffer) (gap bool, err error) {
	gap = b.First > c.next
	switch {
	case b.Control():
		delete(c.open, b.Producer)
	case !aborted:
		before := len(into.messages)
		if into.messages, err = decoder.Decode(into.messages, b, c.next, &into.arena); err != nil {
			return false, err
		}
		count := int64(len(into.messages) - before)
		gap = count < b.Last+1-c.next
		if b.Transactional() && count > 0 {
			c.open[b.Producer] = struct{}{}
		}
	}
	c.next = b.Last + 1
	return gap, nil
}

func (c *cursor) deliver(into *buffer, from, to mark, stable int64, open bool) {
	if to.next == from.next {
		return
	}
	into.chunks = append(into.chunks, topic.Chunk{
		Partition: c.Partition,
		Messages:  into.messages[from.messages:to.messages:to.messages],
		Next:      to.next,
		Stable:    stable,
		Gap:       to.gaps > from.gaps,
		Open:      open,
	})
}

// aborts follows the aborted transactions through one response's batches.
type aborts struct {
	ahead  []wire.Aborted
	inside producerSet
}

func newAborts(list []wire.Aborted) aborts {
	if len(list) == 0 {
		return aborts{}
	}
	slices.SortFunc(list, func(a, b wire.Aborted) int { return cmp.Compare(a.First, b.First) })
	return aborts{ahead: list, inside: producerSet{}}
}

// covers reports whether b is aborted. It must see every batch, in order.
func (a *aborts) covers(b *batch.Batch) bool {
	for ; len(a.ahead) > 0 && a.ahead[0].First <= b.Last; a.ahead = a.ahead[1:] {
		a.inside[a.ahead[0].Producer] = struct{}{}
	}
	if b.Control() {
		delete(a.inside, b.Producer)
	}
	_, inside := a.inside[b.Producer]
	return inside && b.Transactional()
}
