package arrange

import (
	"math"
	"slices"

	"viewd/internal/lattice"
)

// merge turns several batches into one, a little at a time. It advances their times
// to since, and drops what then cancels.
type merge struct {
	inputs  []*Batch
	since   lattice.Time
	reader  Reader
	builder *Builder
	inKey   bool // the reader stands part of the way through a key
	whole   bool // it was started to cancel all that can be
}

func newMerge(budget *Budget, inputs []*Batch, since lattice.Time) *merge {
	m := &merge{inputs: slices.Clone(inputs), since: since, builder: budget.NewBuilder(since)}
	m.reader.Reset(inputs)
	for i := range m.reader.cursors {
		m.reader.cursors[i].caching = cacheNever
	}
	m.builder.batch.firstEpoch = firstEpoch(inputs)
	for _, batch := range inputs {
		// A retraction is expected to take a record of its own size with it.
		m.builder.expected += int(float64(batch.blockBytes) * (1 - 2*float64(batch.retractions)/float64(batch.records)))
	}
	return m
}

// budgetOf returns the budget that some batches are under, if any is.
func budgetOf(batches []*Batch) *Budget {
	for _, batch := range batches {
		if budget := batch.budget.Load(); budget != nil {
			return budget
		}
	}
	return nil
}

func firstEpoch(batches []*Batch) uint64 {
	first := uint64(math.MaxUint64)
	for _, batch := range batches {
		first = min(first, batch.firstEpoch)
	}
	return first
}

// work reads about fuel records, and reports whether the merge is complete.
func (m *merge) work(fuel int) bool {
	for fuel > 0 {
		if !m.inKey {
			if copied := m.copyRun(fuel); copied > 0 {
				fuel -= copied
				continue
			}
			key, ok := m.reader.NextKey()
			if !ok {
				return true
			}
			m.builder.StartKey(key)
		}
		value, history := m.reader.NextValue()
		fuel -= len(history)
		m.inKey = len(m.reader.open) > 0
		for _, change := range Consolidate(history, m.since) {
			m.builder.Add(value, change.Time, change.Diff)
		}
	}
	return false
}

// copyRun copies records for as long as one batch alone has the least hash and its
// times need no rewriting, which is most of any merge. It may stop inside a key,
// since the next call would choose the same batch again.
func (m *merge) copyRun(fuel int) (copied int) {
	cursors := m.reader.cursors
	for copied < fuel {
		var least *cursor
		lowest, bound := uint64(math.MaxUint64), uint64(math.MaxUint64)
		for i := range cursors {
			if c := &cursors[i]; c.valid {
				bound = min(bound, max(lowest, c.key.Hash))
				if c.key.Hash < lowest {
					least, lowest = c, c.key.Hash
				}
			}
		}
		if lowest == bound || !least.batch.flat || !least.batch.since.LessEqual(m.since) {
			break
		}
		for ; least.valid && least.key.Hash < bound && copied < fuel; least.next() {
			m.builder.copyRecord(least.key.Hash, least.data[least.begin:least.end], least.diff)
			copied++
		}
	}
	return copied
}

// Merge returns the sum of some batches, with times advanced to since, under their budget.
func Merge(batches []*Batch, since lattice.Time) *Batch {
	m := newMerge(budgetOf(batches), batches, since)
	m.work(math.MaxInt)
	return m.builder.Finish()
}

// Reshard is Merge, but returns one batch for each of a number of shards.
func Reshard(batches []*Batch, since lattice.Time, shards int) []*Batch {
	builders := make([]*Builder, shards)
	for i := range builders {
		builders[i] = budgetOf(batches).NewBuilder(since)
		builders[i].batch.firstEpoch = firstEpoch(batches)
	}
	var reader Reader
	reader.Reset(batches)
	for key, ok := reader.NextKey(); ok; key, ok = reader.NextKey() {
		builder := builders[Shard(key.Hash, shards)]
		builder.StartKey(key)
		for value, history := reader.NextValue(); len(history) > 0; value, history = reader.NextValue() {
			for _, change := range Consolidate(history, since) {
				builder.Add(value, change.Time, change.Diff)
			}
		}
	}
	sharded := make([]*Batch, shards)
	for i, builder := range builders {
		sharded[i] = builder.Finish()
	}
	return sharded
}
