package arrange

import (
	"slices"

	"viewd/internal/lattice"
)

// Each arriving record lets every running merge read this many. A merge of n
// records so ends before n/fuelPerRecord more arrive, well before it is due again.
const fuelPerRecord = 8

// Spine holds a collection's batches, oldest first.
//
// Once its merges have ended, each batch is larger than all the later ones
// together, so there are at most log₂ n. A merge at least doubles the batch that a
// record is in, so a record is rewritten at most log₂ n times; merging whole runs at
// once makes it about half that. Merges are paid for by arriving records, so no
// insert costs more than a multiple of its own size.
//
// The zero Spine is empty and ready.
type Spine struct {
	batches []*Batch
	novel   int      // how many of the last batches are still novel, and so not to be merged
	merges  []*merge // each of a run of adjacent batches, which stay readable until it ends
	since   lattice.Time
	inserts uint64
	waste   int
}

// Batches returns all the batches, oldest first. Like the slices of Prior and Novel,
// it is valid until the spine changes.
func (s *Spine) Batches() []*Batch { return s.batches }

// Prior returns the batches that were there at the last Advance, or their merges.
func (s *Spine) Prior() []*Batch { return s.batches[:len(s.batches)-s.novel] }

// Novel returns the batches inserted since the last Advance.
func (s *Spine) Novel() []*Batch { return s.batches[len(s.batches)-s.novel:] }

// Inserts counts the batches ever inserted, so that a reader can tell what it has seen.
func (s *Spine) Inserts() uint64 { return s.inserts }

// Insert adds the newest batch, unless it is empty.
func (s *Spine) Insert(batch *Batch) {
	if batch != nil {
		s.batches = append(s.batches, batch)
		s.novel++
		s.inserts++
	}
}

// Advance says that every reader is done with the novel batches, and that none will
// read at a time that since does not precede. Merges may now move older times up to
// since, and they get fuel for what was novel.
func (s *Spine) Advance(since lattice.Time) {
	s.since = since
	if s.novel > 0 {
		fuel := fuelPerRecord * countRecords(s.Novel())
		s.novel = 0
		s.startMerges()
		s.Work(fuel)
	}
}

// Waste reports that a reader passed over records that cancelled each other. That
// too fuels merges, and once it has cost as much as merging everything would,
// everything is merged. Otherwise a key whose rows were all deleted would stay
// costly to read for as long as little new arrived.
func (s *Spine) Waste(records int) {
	if records <= 0 {
		return
	}
	s.waste += records
	if prior := s.Prior(); len(s.merges) == 0 && len(prior) > 0 && s.waste > 2*countRecords(prior) {
		s.merges, s.waste = append(s.merges, newMerge(prior, s.since)), 0
	}
	s.Work(records)
}

func countRecords(batches []*Batch) (records int) {
	for _, batch := range batches {
		records += batch.records
	}
	return records
}

// Work lets each running merge read about fuel records. It reports whether any
// merge still runs.
func (s *Spine) Work(fuel int) bool {
	running := len(s.merges)
	s.merges = slices.DeleteFunc(s.merges, func(m *merge) bool {
		done := m.work(fuel)
		if done {
			s.replace(m.inputs, m.builder.Finish())
		}
		return done
	})
	if len(s.merges) < running {
		s.startMerges()
	}
	return len(s.merges) > 0
}

func (s *Spine) replace(inputs []*Batch, merged *Batch) {
	start := slices.Index(s.batches, inputs[0])
	end := start + len(inputs)
	if merged != nil {
		s.batches[start] = merged
		start++
	}
	s.batches = slices.Delete(s.batches, start, end)
}

// startMerges looks at each stretch of batches between running merges, and merges
// it from the oldest batch that is no larger than all those after it.
func (s *Spine) startMerges() {
	for end := len(s.Prior()); end > 0; {
		start, later, i := end, 0, end-1
		for ; i >= 0 && !s.merging(s.batches[i]); i-- {
			if s.batches[i].records <= later {
				start = i
			}
			later += s.batches[i].records
		}
		if start < end {
			s.merges = append(s.merges, newMerge(s.batches[start:end], s.since))
		}
		end = i
	}
}

func (s *Spine) merging(batch *Batch) bool {
	return slices.ContainsFunc(s.merges, func(m *merge) bool { return slices.Contains(m.inputs, batch) })
}
