package emit

import (
	"viewd/arrange"
	"viewd/internal/lattice"
)

// leastPruned is how many records of a keyed topic are gathered before any are dropped.
const leastPruned = 1 << 16

// history sorts the records that were observed, in bounded memory.
type history struct {
	budget *arrange.Budget
	hash   arrange.Hash
	// keyed is set where a key needs only the first of its entries of each kind. The others
	// are dropped whenever the history has tripled, so it grows with keys and not with records.
	keyed       bool
	leastPruned int

	unsorted arrange.Updates
	added    int            // to unsorted
	sorted   *arrange.Spine // which is never advanced, and so never merges
}

func newHistory(budget *arrange.Budget, hash arrange.Hash, keyed bool) *history {
	h := &history{budget: budget, hash: hash, keyed: keyed, leastPruned: leastPruned, sorted: budget.NewSpine()}
	h.unsorted.Under(budget)
	return h
}

func (h *history) empty() bool { return h.added == 0 && len(h.sorted.Batches()) == 0 }

func (h *history) add(key, entry []byte, diff int64) {
	h.unsorted.Add(arrange.Key{Hash: h.hash(key), Bytes: key}, entry, diff)
	if h.added++; h.keyed && h.added >= h.leastPruned && h.added >= 2*countRecords(h.sorted.Batches()) {
		h.prune()
	}
}

// batches returns all that was added, and gives back the memory that sorting took.
func (h *history) batches() []*arrange.Batch {
	if h.added > 0 {
		h.sorted.Insert(h.unsorted.Seal(lattice.Time{}))
		h.dropUnsorted()
	}
	return h.sorted.Batches()
}

func (h *history) dropUnsorted() {
	h.unsorted, h.added = arrange.Updates{}, 0
	h.unsorted.Under(h.budget)
}

func (h *history) clear() {
	h.dropUnsorted()
	h.sorted.Clear()
}

func (h *history) prune() {
	var reader arrange.Reader
	reader.Reset(h.batches())
	builder := h.budget.NewBuilder(lattice.Time{})
	for key, ok := reader.NextKey(); ok; key, ok = reader.NextKey() {
		builder.StartKey(key)
		last := -1
		for entry, count := reader.NextCount(); count != 0; entry, count = reader.NextCount() {
			if int(entry[0]) != last {
				builder.Add(entry, lattice.Time{}, 1)
			}
			last = int(entry[0])
		}
	}
	h.sorted.Clear()
	h.sorted.Insert(builder.Finish())
	h.budget.Enforce()
}

// sorter makes one batch of any number of records.
type sorter struct {
	updates arrange.Updates
	hash    arrange.Hash
}

func (p *Publisher) newSorter() *sorter {
	s := &sorter{hash: p.hash}
	s.updates.Under(p.budget)
	return s
}

func (s *sorter) add(key, value []byte, diff int64) {
	s.updates.Add(arrange.Key{Hash: s.hash(key), Bytes: key}, value, diff)
}

// finish returns the batch, or none if it is empty.
func (s *sorter) finish() []*arrange.Batch {
	if batch := s.updates.Seal(lattice.Time{}); batch != nil {
		return []*arrange.Batch{batch}
	}
	return nil
}
