package pipeline

import (
	"math/rand/v2"
	"strconv"
	"sync"
	"time"

	"viewd/internal/topic"
)

// memCluster is a Kafka in memory, whose readers deliver in random pieces and order.
type memCluster struct {
	sync.Mutex
	rng             *rand.Rand
	topics          map[string]*memTopic
	created         int
	owner           *memLog
	open            *memTransaction // the owner's, until it ends
	changed         chan struct{}
	claims, commits int
	tombstoneLife   time.Duration
}

type memTopic struct {
	id                     string
	compacted, alsoDeletes bool
	partitions             []*memPartition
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
	pending   bool      // its transaction has not ended
	expires   time.Time // of a tombstone that compaction has seen
}

func newMemCluster(seed uint64) *memCluster {
	return &memCluster{rng: rand.New(rand.NewPCG(seed, 1)), topics: map[string]*memTopic{}, changed: make(chan struct{}), tombstoneLife: 24 * time.Hour}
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

// partition is nil if there is no such thing.
func (c *memCluster) partition(p topic.Partition) *memPartition {
	if t := c.topics[p.Topic]; t != nil && int(p.Index) < len(t.partitions) {
		return t.partitions[p.Index]
	}
	return nil
}

// compact keeps each key's last message.
func (c *memCluster) compact(name string) {
	for _, partition := range c.topics[name].partitions {
		partition.compact(partition.stable(), c.tombstoneLife)
	}
}

// compact cleans up to an offset. As in Kafka, a tombstone's life begins when it is first cleaned.
func (p *memPartition) compact(end int64, tombstoneLife time.Duration) {
	later := map[string]bool{}
	for i := end - 1; i >= p.start; i-- {
		s := &p.slots[i]
		if s.message == nil {
			continue
		}
		key := string(s.message.Key)
		switch {
		case later[key], !s.expires.IsZero() && !time.Now().Before(s.expires):
			*s = slot{open: s.open, compacted: true}
		case s.message.Value == nil && s.expires.IsZero():
			s.expires = time.Now().Add(tombstoneLife)
		}
		later[key] = true
	}
}

func (p *memPartition) end() int64 { return int64(len(p.slots)) }

func (p *memPartition) stable() int64 {
	for i := range p.slots {
		if p.slots[i].pending {
			return int64(i)
		}
	}
	return p.end()
}

// settle ends the open transaction, with a marker.
func (p *memPartition) settle(commit bool) {
	for i := range p.slots {
		if s := &p.slots[i]; s.pending && commit {
			s.pending = false
		} else if s.pending {
			*s = slot{}
		}
	}
	p.skip()
}

func (p *memPartition) add(message topic.Message, open bool) {
	message.Offset = p.end()
	p.slots = append(p.slots, slot{message: &message, open: open})
}

// skip adds a marker or an aborted record.
func (p *memPartition) skip() { p.slots = append(p.slots, slot{}) }

// memTransaction is a pipeline's transaction whose records are in their partitions.
type memTransaction struct {
	partitions map[*memPartition]bool
	onCommit   func()
}

// endTransaction ends the open transaction, if there is one.
func (c *memCluster) endTransaction(commit bool) {
	open := c.open
	if c.open = nil; open == nil {
		return
	}
	if commit {
		c.commits++
		open.onCommit()
	}
	for partition := range open.partitions {
		partition.settle(commit)
	}
}
