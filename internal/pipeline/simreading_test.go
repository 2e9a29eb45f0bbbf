package pipeline

import (
	"slices"

	"viewd/internal/topic"
	"viewd/state"
)

// reading holds a pod to the promise that it is proportional, by what it reads under one
// claim: no message twice, and none that a checkpoint which fits already covers.
type reading struct {
	// covered is where a checkpoint that must be used leaves off.
	covered topic.Offsets
	commit  uint64 // of that checkpoint
	// lowest and next are the first message that was delivered, and the offset after the last.
	lowest, next topic.Offsets
	twice        []topic.Partition
}

func (p *pod) noteClaim() {
	p.notef("%s makes claim %d", p, p.log.claim)
	p.reading = reading{lowest: topic.Offsets{}, next: topic.Offsets{}}
	if p.store == nil {
		return
	}
	position, found := p.store.Position()
	if !found || position.Commit <= p.upsetAt || position.Lineage != p.lineage() || p.edition != p.auditor.lastEdition {
		return
	}
	covered := topic.Offsets{}
	for _, positions := range []map[string]state.TopicPosition{position.Inputs, position.Outputs} {
		for name, at := range positions {
			if at.ID != p.idOf(name) {
				return
			}
			for i, offset := range at.Next {
				covered[topic.Partition{Topic: name, Index: int32(i)}] = offset
			}
		}
	}
	p.reading.covered, p.reading.commit = covered, position.Commit
}

// noteRestore allows for a newer checkpoint from the remote. It may cover less of an output:
// a view that has been held ever since a disk was lost owes from its topic's beginning.
func (p *pod) noteRestore() {
	r := &p.reading
	if len(r.covered) == 0 || len(r.lowest) > 0 {
		return
	}
	if position, _ := p.store.Position(); position.Commit > r.commit {
		for name, at := range position.Outputs {
			for i, offset := range at.Next {
				partition := topic.Partition{Topic: name, Index: int32(i)}
				r.covered[partition] = min(r.covered[partition], offset)
			}
		}
	}
}

func (p *pod) noteFetch(chunks []topic.Chunk) {
	r := &p.reading
	if r.lowest == nil {
		return // a start looks at a new view's topic before its first claim
	}
	p.noteRestore()
	for _, chunk := range chunks {
		if len(chunk.Messages) == 0 || chunk.Topic == modelProgress {
			continue
		}
		first := chunk.Messages[0].Offset
		if _, begun := r.lowest[chunk.Partition]; !begun {
			r.lowest[chunk.Partition] = first
		} else if first < r.next[chunk.Partition] && r.lowest[chunk.Partition] >= r.covered[chunk.Partition] {
			r.twice = append(r.twice, chunk.Partition)
		}
		r.next[chunk.Partition] = chunk.Next
	}
}

// checkReading is called at each commit.
func (p *pod) checkReading() {
	r := &p.reading
	if len(r.covered) == 0 || p.upsetClaim >= p.log.claim || p.mayHaveMissedTombstones() {
		return
	}
	p.count("a commit is held to its checkpoint")
	if len(r.twice) > 0 {
		p.failf("proportional: %s read messages of %v twice", p, r.twice)
	}
	for _, partition := range sortedPartitions(r.lowest) {
		if r.lowest[partition] < r.covered[partition] {
			p.failf("proportional: %s read %v from %d, though its checkpoint is at %d", p, partition, r.lowest[partition], r.covered[partition])
		}
	}
}

func (p *pod) mayHaveMissedTombstones() bool {
	for at, offset := range p.reading.covered {
		partition := p.cluster.partition(at)
		if partition == nil || !p.hasty || !p.cluster.topics[at.Topic].compacted {
			continue
		}
		if offset < partition.start || slices.ContainsFunc(partition.slots[min(offset, partition.end()):], func(s slot) bool { return s.compacted }) {
			return true
		}
	}
	return false
}
