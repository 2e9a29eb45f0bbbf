package emit

import (
	"slices"

	"viewd/arrange"
	"viewd/internal/lattice"
)

const (
	// runBytes is how much is sorted in memory at a time.
	runBytes = 4 << 20
	// sortOverhead is what sorting needs for each record, beside its bytes.
	sortOverhead = 72
	// runsPerMerge bounds both how many runs are read at once and how often a record is rewritten.
	runsPerMerge = 8
)

// runs sorts any number of records in bounded memory, into a few batches.
type runs struct {
	hash arrange.Hash
	// superseding is set where a key needs only the least of its values that start with
	// the same byte. Merges then drop the others, so a topic's history takes no room.
	superseding bool
	limit       int

	unsorted arrange.Updates
	bytes    int
	sorted   []*arrange.Batch
}

func (p *Publisher) newRuns() *runs { return &runs{hash: p.hash, limit: p.runBytes} }

func (r *runs) add(key, value []byte, diff int64) {
	r.unsorted.Add(arrange.Key{Hash: r.hash(key), Bytes: key}, value, diff)
	if r.bytes += len(key) + len(value) + sortOverhead; r.bytes >= r.limit {
		r.seal()
	}
}

// finish returns batches that hold all that was added. More may be added afterwards.
func (r *runs) finish() []*arrange.Batch {
	r.seal()
	r.unsorted = arrange.Updates{}
	return r.sorted
}

func (r *runs) seal() {
	r.bytes = 0
	r.push(r.unsorted.Seal(lattice.Time{}))
	// Runs of one generation differ in size, so they are taken as alike within a factor of two.
	for n := len(r.sorted); n >= runsPerMerge && r.sorted[n-runsPerMerge].Len() <= 2*r.sorted[n-1].Len() || n >= runsPerMerge*runsPerMerge; n = len(r.sorted) {
		merged := r.merge(r.sorted[n-runsPerMerge:])
		r.sorted = slices.Delete(r.sorted, n-runsPerMerge, n)
		r.push(merged)
	}
}

func (r *runs) push(run *arrange.Batch) {
	if run != nil {
		r.sorted = append(r.sorted, run)
	}
}

func (r *runs) merge(batches []*arrange.Batch) *arrange.Batch {
	if !r.superseding {
		return arrange.Merge(batches, lattice.Time{})
	}
	var reader arrange.Reader
	reader.Reset(batches)
	builder := arrange.NewBuilder(lattice.Time{})
	for key, ok := reader.NextKey(); ok; key, ok = reader.NextKey() {
		builder.StartKey(key)
		last := -1
		for value, count := reader.NextCount(); count != 0; value, count = reader.NextCount() {
			if int(value[0]) != last {
				builder.Add(value, lattice.Time{}, 1)
			}
			last = int(value[0])
		}
	}
	return builder.Finish()
}
