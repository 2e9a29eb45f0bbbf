package pipeline

import (
	"context"
	"fmt"
	"sync"
	"time"

	"viewd/internal/topic"
)

// expiredError says that a topic must be read again from nothing.
type expiredError struct {
	topic string
	life  time.Duration
}

func (e *expiredError) Error() string {
	return fmt.Sprintf("topic %s was compacted past what had been read of it, and tombstones may be gone, since it keeps them for only %v", e.topic, e.life)
}

// freshness knows whether a hole that compaction left may have had a tombstone that matters.
//
// A tombstone outlasts the rows that it deletes by its topic's delete.retention.ms. So a
// reader misses none for that long after it began from nothing, or was last caught up.
type freshness struct {
	now func() time.Time

	mu         sync.Mutex
	partitions map[topic.Partition]*readState // of compacted topics that hold keyed rows
}

type readState struct {
	life     time.Duration
	holds    bool // something of the partition has been taken in
	applied  int64
	caughtUp time.Time
	// Applying up to goal moves caughtUp to goalAt. There is no goal while that is zero.
	goal   int64
	goalAt time.Time
}

func newFreshness(now func() time.Time) *freshness {
	return &freshness{now: now, partitions: map[topic.Partition]*readState{}}
}

func (f *freshness) followFromNothing(name string, description topic.Description) {
	f.mu.Lock()
	defer f.mu.Unlock()
	for i := 0; i < len(description.Partitions) && description.Compacted; i++ {
		f.partitions[topic.Partition{Topic: name, Index: int32(i)}] = &readState{life: description.TombstoneLife, caughtUp: f.now()}
	}
}

// follow starts on a topic, which was described at some time, from a checkpoint's offsets if it has any.
func (f *freshness) follow(name string, description topic.Description, at time.Time, checkpointed []int64, caughtUp time.Time) error {
	f.followFromNothing(name, description)
	f.mu.Lock()
	defer f.mu.Unlock()
	for i, offset := range checkpointed {
		s := f.partitions[topic.Partition{Topic: name, Index: int32(i)}]
		if s == nil || offset == 0 {
			continue
		}
		s.holds, s.applied, s.caughtUp = true, offset, caughtUp
		if s.aim(description.Partitions[i].Stable, at); offset < description.Partitions[i].Start && s.expired(f.now()) {
			return &expiredError{name, s.life}
		}
	}
	return nil
}

// expired leaves an eighth of the time for the clocks of two hosts to differ by.
func (s *readState) expired(now time.Time) bool {
	age := now.Sub(s.caughtUp)
	return s.holds && (age < 0 || age >= s.life-s.life/8)
}

// aim keeps an earlier goal, or a reader that is always a little behind would reach none.
func (s *readState) aim(goal int64, at time.Time) {
	if s.goalAt.IsZero() {
		s.goal, s.goalAt = goal, at
	}
	s.reach(s.applied)
}

func (s *readState) reach(applied int64) {
	if s.applied = applied; !s.goalAt.IsZero() && applied >= s.goal {
		s.caughtUp, s.goalAt = s.goalAt, time.Time{}
	}
}

// described takes note of a description that was asked for at some time.
func (f *freshness) described(name string, description topic.Description, at time.Time) {
	f.mu.Lock()
	defer f.mu.Unlock()
	for i, bounds := range description.Partitions {
		if s := f.partitions[topic.Partition{Topic: name, Index: int32(i)}]; s != nil {
			s.life = description.TombstoneLife
			s.aim(bounds.Stable, at)
		}
	}
}

func (f *freshness) applied(inputs []*input) {
	f.mu.Lock()
	defer f.mu.Unlock()
	for _, in := range inputs {
		if s := f.partitions[in.partition]; s != nil {
			s.reach(in.applied)
		}
	}
}

// caughtUp has, for each topic, the time of the partition that was caught up longest ago.
func (f *freshness) caughtUp() map[string]time.Time {
	f.mu.Lock()
	defer f.mu.Unlock()
	times := map[string]time.Time{}
	for partition, s := range f.partitions {
		if earliest, ok := times[partition.Topic]; !ok || s.caughtUp.Before(earliest) {
			times[partition.Topic] = s.caughtUp
		}
	}
	return times
}

// check must see every fetch before it is used.
func (f *freshness) check(chunks []topic.Chunk) error {
	f.mu.Lock()
	defer f.mu.Unlock()
	for _, chunk := range chunks {
		if s := f.partitions[chunk.Partition]; s != nil && chunk.Gap && s.expired(f.now()) {
			return &expiredError{chunk.Topic, s.life}
		}
	}
	for _, chunk := range chunks {
		if s := f.partitions[chunk.Partition]; s != nil && len(chunk.Messages) > 0 {
			s.holds = true
		}
	}
	return nil
}

// checkedLog shows each fetch of its readers to check, whose error takes the place of that
// fetch and of all later ones.
type checkedLog struct {
	topic.Log
	check func([]topic.Chunk) error
}

func (l checkedLog) Read(from topic.Offsets) topic.Reader {
	return &checkedReader{Reader: l.Log.Read(from), check: l.check}
}

type checkedReader struct {
	topic.Reader
	check   func([]topic.Chunk) error
	refusal error
}

func (r *checkedReader) Next(ctx context.Context) (topic.Fetch, error) {
	if r.refusal != nil {
		return topic.Fetch{}, r.refusal
	}
	fetch, err := r.Reader.Next(ctx)
	if err != nil {
		return fetch, err
	}
	if r.refusal = r.check(fetch.Chunks); r.refusal != nil {
		fetch.Release()
		return topic.Fetch{}, r.refusal
	}
	return fetch, nil
}
