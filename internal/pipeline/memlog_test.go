package pipeline

import (
	"bytes"
	"context"
	"errors"
	"hash/crc32"
	"maps"
	"math/rand/v2"
	"slices"
	"strconv"
	"sync"
	"time"

	"viewd/internal/topic"
)

var errCrashed = errors.New("the process crashed")

// memCluster is a Kafka in memory, whose readers deliver in random pieces and order.
type memCluster struct {
	sync.Mutex
	rng     *rand.Rand
	topics  map[string]*memTopic
	created int
	owner   *memLog
	changed chan struct{}
	// unsettled is the share of commits whose outcome is unknown. Half of those succeed.
	unsettled float64
	commits   int
}

type memTopic struct {
	id         string
	compacted  bool
	partitions []*memPartition
}

type memPartition struct {
	start int64
	slots []slot // by offset
}

// slot is one offset. It has no message where it is a marker, aborted, or compacted away.
type slot struct {
	message   *topic.Message
	open      bool // a committed transaction goes on after it
	compacted bool
}

func newMemCluster(seed uint64) *memCluster {
	return &memCluster{rng: rand.New(rand.NewPCG(seed, 1)), topics: map[string]*memTopic{}, changed: make(chan struct{})}
}

// do runs change under the lock, and wakes the readers. The other methods need that lock.
func (c *memCluster) do(change func()) {
	c.Lock()
	defer c.Unlock()
	change()
	close(c.changed)
	c.changed = make(chan struct{})
}

func (c *memCluster) create(name string, partitions int, compacted bool) {
	c.created++
	c.topics[name] = &memTopic{id: strconv.Itoa(c.created), compacted: compacted}
	for range partitions {
		c.grow(name)
	}
}

func (c *memCluster) grow(name string) {
	c.topics[name].partitions = append(c.topics[name].partitions, new(memPartition))
}

func (c *memCluster) partition(p topic.Partition) *memPartition {
	return c.topics[p.Topic].partitions[p.Index]
}

// compact keeps each key's last message, tombstones too.
func (c *memCluster) compact(name string) {
	for _, partition := range c.topics[name].partitions {
		later := map[string]bool{}
		for i, s := range slices.Backward(partition.slots) {
			if s.message == nil {
				continue
			}
			if later[string(s.message.Key)] {
				partition.slots[i] = slot{open: s.open, compacted: true}
			}
			later[string(s.message.Key)] = true
		}
	}
}

func (p *memPartition) end() int64 { return int64(len(p.slots)) }

func (p *memPartition) add(message topic.Message, open bool) {
	message.Offset = p.end()
	p.slots = append(p.slots, slot{message: &message, open: open})
}

// skip adds a marker or an aborted record.
func (p *memPartition) skip() { p.slots = append(p.slots, slot{}) }

// written is a record of a transaction.
type written struct {
	topic.Partition
	topic.Message
}

// memLog is one process's connection to a memCluster.
type memLog struct {
	*memCluster
	claimed, settled, crashed bool
	// onCommit is called under the lock with each transaction that commits.
	onCommit func(records []written, consumed topic.Offsets)
}

func (l *memLog) Describe(_ context.Context, name string) (topic.Description, error) {
	l.Lock()
	defer l.Unlock()
	t := l.topics[name]
	if t == nil {
		return topic.Description{}, topic.ErrUnknownTopic
	}
	description := topic.Description{ID: t.id, Compacted: t.compacted, TombstoneLife: 24 * time.Hour}
	for _, p := range t.partitions {
		description.Partitions = append(description.Partitions, topic.Bounds{Start: p.start, Stable: p.end(), End: p.end()})
	}
	return description, nil
}

func (l *memLog) Create(_ context.Context, spec topic.Spec) error {
	l.do(func() {
		if l.topics[spec.Name] == nil {
			l.create(spec.Name, max(1, spec.Partitions), spec.Compacted)
		}
	})
	return nil
}

func (l *memLog) Claim(context.Context) error {
	l.Lock()
	defer l.Unlock()
	if l.claimed && l.owner != l {
		return topic.ErrFenced
	}
	l.owner, l.claimed, l.settled = l, true, true
	return nil
}

func (l *memLog) Confirm(context.Context) error {
	l.Lock()
	defer l.Unlock()
	if l.owner != l {
		return topic.ErrFenced
	}
	return nil
}

func (l *memLog) Commit(_ context.Context, txn topic.Transaction) (acknowledged topic.Offsets, err error) {
	all, refusal := gather(txn)
	l.do(func() {
		switch {
		case l.crashed:
			err = errCrashed
		case l.owner != l:
			err = topic.ErrFenced
		case !l.settled:
			err = topic.ErrUnsettled
		case refusal != nil:
			l.write(all, nil, false)
			l.settled, err = false, refusal
		case l.rng.Float64() < l.unsettled:
			l.write(all, txn.Consumed, l.rng.IntN(2) == 0)
			l.settled, err = false, topic.ErrUnsettled
		default:
			acknowledged = l.write(all, txn.Consumed, true)
		}
	})
	return acknowledged, err
}

// gather copies a transaction's records, up to the piece that fails.
func gather(txn topic.Transaction) (all []written, err error) {
	err = txn.Each(func(piece []*topic.Records) error {
		for _, records := range piece {
			for i := range records.Len() {
				r := records.At(i)
				p := topic.Partition{Topic: records.Topic, Index: int32(crc32.ChecksumIEEE(r.Route) % uint32(records.Partitions))}
				all = append(all, written{p, topic.Message{Key: bytes.Clone(r.Key), Value: bytes.Clone(r.Value), Headers: bytes.Clone(r.Headers)}})
			}
		}
		return nil
	})
	return all, err
}

func (l *memLog) write(all []written, consumed topic.Offsets, commit bool) topic.Offsets {
	ends := topic.Offsets{}
	for _, w := range all {
		if commit {
			l.partition(w.Partition).add(w.Message, true)
		} else {
			l.partition(w.Partition).skip()
		}
		ends[w.Partition] = l.partition(w.Partition).end()
	}
	for p := range ends {
		l.partition(p).skip()
	}
	if commit {
		if l.commits++; l.onCommit != nil {
			l.onCommit(all, consumed)
		}
	}
	return ends
}

func (l *memLog) Read(from topic.Offsets) topic.Reader { return &memReader{l, maps.Clone(from)} }

type memReader struct {
	*memLog
	next topic.Offsets
}

func (r *memReader) Close() {}

func (r *memReader) Next(ctx context.Context) (topic.Fetch, error) {
	for ctx.Err() == nil {
		r.Lock()
		fetch, err := r.fetch()
		changed := r.changed
		r.Unlock()
		if err != nil || len(fetch.Chunks) > 0 {
			return fetch, err
		}
		select {
		case <-changed:
		case <-ctx.Done():
		}
	}
	return topic.Fetch{}, ctx.Err()
}

// fetch takes a few offsets of a few partitions. Release overwrites what it delivered.
func (r *memReader) fetch() (fetch topic.Fetch, err error) {
	if r.crashed {
		return fetch, errCrashed
	}
	for p, from := range r.next {
		partition := r.partition(p)
		if from < partition.start || from > partition.end() {
			return fetch, topic.ErrOutOfRange
		}
		if from == partition.end() || len(fetch.Chunks) > 0 && r.rng.IntN(2) == 0 {
			continue
		}
		r.next[p] = min(partition.end(), from+1+r.rng.Int64N(8))
		chunk := topic.Chunk{Partition: p, Next: r.next[p], Stable: partition.end()}
		for _, s := range partition.slots[from:chunk.Next] {
			if chunk.Gap, chunk.Open = chunk.Gap || s.compacted, s.open; s.message != nil {
				m := *s.message
				m.Key, m.Value = bytes.Clone(m.Key), bytes.Clone(m.Value)
				chunk.Messages = append(chunk.Messages, m)
			}
		}
		fetch.Chunks, fetch.Bytes = append(fetch.Chunks, chunk), fetch.Bytes+int(chunk.Next-from)
	}
	chunks := fetch.Chunks
	fetch.Release = func() {
		for _, chunk := range chunks {
			for _, m := range chunk.Messages {
				clear(m.Key)
				clear(m.Value)
			}
		}
	}
	return fetch, nil
}
