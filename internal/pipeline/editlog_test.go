package pipeline

import (
	"context"
	"errors"
	"maps"
	"slices"
	"sync"

	"viewd/internal/topic"
)

// countingLog counts, by topic, the messages that are delivered though they lie before some offsets.
type countingLog struct {
	topic.Log
	before topic.Offsets
	// onRead, if set, is called before a reader starts.
	onRead func(from topic.Offsets)

	mu    sync.Mutex
	again map[string]int
}

// ends returns where some topics end now, or all of them if none is named.
func (c *memCluster) ends(names ...string) topic.Offsets {
	c.Lock()
	defer c.Unlock()
	ends := topic.Offsets{}
	for name, t := range c.topics {
		for i, partition := range t.partitions {
			if len(names) == 0 || slices.Contains(names, name) {
				ends[topic.Partition{Topic: name, Index: int32(i)}] = partition.end()
			}
		}
	}
	return ends
}

func (c *memCluster) holdsBefore(name string, offsets topic.Offsets) bool {
	for p, offset := range offsets {
		if p.Topic == name && slices.ContainsFunc(c.partition(p).slots[:offset], func(s slot) bool { return s.message != nil }) {
			return true
		}
	}
	return false
}

// readOnlyLog fails all that would write, or fence.
type readOnlyLog struct{ topic.Log }

var errReadOnly = errors.New("the log is read-only")

func (readOnlyLog) Create(context.Context, topic.Spec) error { return errReadOnly }
func (readOnlyLog) Claim(context.Context) error              { return errReadOnly }

func (readOnlyLog) Commit(context.Context, topic.Transaction) (topic.Offsets, error) {
	return nil, errReadOnly
}

// countReads makes a pipeline count what it reads from before these offsets, apart from its progress record.
func countReads(p *Pipeline, before topic.Offsets) *countingLog {
	before = maps.Clone(before)
	delete(before, topic.Partition{Topic: progressTopic(p.options.Plan.Name)})
	log := &countingLog{Log: p.options.Log, before: before, again: map[string]int{}}
	p.options.Log = log
	return log
}

func (l *countingLog) topicsReadAgain() []string { return slices.Sorted(maps.Keys(l.again)) }

func (l *countingLog) Read(from topic.Offsets) topic.Reader {
	if l.onRead != nil {
		l.onRead(from)
	}
	return countingReader{l.Log.Read(from), l}
}

type countingReader struct {
	topic.Reader
	log *countingLog
}

func (r countingReader) Next(ctx context.Context) (topic.Fetch, error) {
	fetch, err := r.Reader.Next(ctx)
	r.log.mu.Lock()
	defer r.log.mu.Unlock()
	for _, chunk := range fetch.Chunks {
		for _, m := range chunk.Messages {
			if m.Offset < r.log.before[chunk.Partition] {
				r.log.again[chunk.Topic]++
			}
		}
	}
	return fetch, err
}
