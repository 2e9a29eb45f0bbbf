package arrange

import (
	"bytes"
	"slices"

	"viewd/internal/lattice"
)

// Change is one record of a value's history.
type Change struct {
	Time lattice.Time
	Diff int64
	Lead bool // whether it came from one of its Reader's leading batches
}

// Reader reads many batches as one list, a key at a time and in rising order.
// Leading batches are scanned and supply the keys. The others are only sought, so
// reading costs what the leading batches touch, however large the others are.
//
// Keys and values alias the batches, and stay valid.
type Reader struct {
	cursors []cursor
	leading int
	open    []*cursor // those with records left under the current key
	history []Change
	read    int
}

// Reset starts again, on these batches. None may be nil.
func (r *Reader) Reset(lead []*Batch, others ...[]*Batch) {
	clear(r.cursors) // or they would keep merged-away batches alive, in memory and on disk
	room := cap(r.cursors)
	r.cursors, r.leading, r.open, r.read = r.cursors[:0], len(lead), r.open[:0], 0
	for i, batch := range lead {
		r.cursors = append(r.cursors, cursor{batch: batch, source: i})
		r.cursors[i].start()
	}
	for _, batches := range others {
		for _, batch := range batches {
			r.cursors = append(r.cursors, cursor{batch: batch, source: len(r.cursors)})
			if !batch.sought.Load() {
				batch.sought.Store(true)
			}
		}
	}
	if cap(r.cursors) != room {
		r.open = nil // it points into the cursors that were outgrown
	}
}

// ResetFrom is Reset with only leading batches, passing over the keys whose hash is less than from.
func (r *Reader) ResetFrom(from uint64, lead []*Batch) {
	r.Reset(nil, lead)
	r.leading = len(lead)
	for i := range r.cursors {
		r.cursors[i].startAt(from)
	}
}

// Peek leaves the current key, and returns the next that a leading batch holds.
func (r *Reader) Peek() (key Key, ok bool) {
	for _, c := range r.open {
		if c.source < r.leading {
			for c.next(); !c.startsKey; {
				c.next()
			}
		}
	}
	r.open = r.open[:0]
	for i := range r.leading {
		if c := &r.cursors[i]; c.valid && (!ok || c.key.Compare(key) < 0) {
			key, ok = c.key, true
		}
	}
	return key, ok
}

// Seek makes key the current one, and reports whether any batch has records under it.
func (r *Reader) Seek(key Key) bool { return r.SeekIn(0, len(r.cursors), key) }

// SeekIn is Seek in the batches from first up to end, counted as Reset was given them.
func (r *Reader) SeekIn(first, end int, key Key) bool {
	r.open = r.open[:0]
	for i := first; i < end; i++ {
		if c := &r.cursors[i]; c.seek(key) {
			r.open = append(r.open, c)
		}
	}
	return len(r.open) > 0
}

// NextKey moves to the next key that a leading batch holds.
func (r *Reader) NextKey() (Key, bool) {
	key, ok := r.Peek()
	return key, ok && r.Seek(key)
}

// NextValue returns the current key's next value, with its records from all the
// batches as they are stored, in no order. The history is empty after the last value. It is the
// caller's to change, until the next call.
func (r *Reader) NextValue() (value []byte, history []Change) {
	if len(r.open) == 0 {
		return nil, nil
	}
	// The cursors on the least value move to the front, at one comparison each.
	open, least := r.open, 1
	value = open[0].value
	for i := 1; i < len(open); i++ {
		switch order := bytes.Compare(open[i].value, value); {
		case order < 0:
			value, least = open[i].value, 0
		case order > 0:
			continue
		}
		open[least], open[i] = open[i], open[least]
		least++
	}
	history = r.history[:0]
	for i := least - 1; i >= 0; i-- {
		c := open[i]
		// A flat batch has one time, and so one record for each value.
		for same := true; same; same = !c.batch.flat && !c.startsKey && bytes.Equal(c.value, value) {
			history = append(history, Change{c.time, c.diff, c.source < r.leading})
			c.next()
		}
		if c.startsKey {
			open[i], open = open[len(open)-1], open[:len(open)-1]
		}
	}
	r.open, r.history = open, history
	r.read += len(history)
	return value, history
}

// NextCount returns the current key's next value whose records do not sum to zero,
// with that sum. The count is zero after the last.
func (r *Reader) NextCount() (value []byte, count int64) {
	for count == 0 && len(r.open) > 0 {
		var history []Change
		value, history = r.NextValue()
		for _, change := range history {
			count += change.Diff
		}
	}
	return value, count
}

// Read is the number of records that NextValue has returned since Reset.
func (r *Reader) Read() int { return r.read }

// Fetches is the number of blocks read from a store since Reset. A key or value that
// is held on to keeps its whole block in memory.
func (r *Reader) Fetches() (blocks int) {
	for i := range r.cursors {
		blocks += r.cursors[i].fetches
	}
	return blocks
}

// Consolidate advances a history to since, sorts it by time, and sums the changes
// that then coincide, dropping those that cancel. It works in place.
func Consolidate(history []Change, since lattice.Time) []Change {
	sum, together := int64(0), true
	for i := range history {
		history[i].Time = history[i].Time.Join(since)
		sum += history[i].Diff
		together = together && history[i].Time == history[0].Time
	}
	switch {
	case together && sum == 0:
		return history[:0]
	case together:
		history[0].Diff = sum
		return history[:1]
	}
	slices.SortFunc(history, func(a, b Change) int { return a.Time.Compare(b.Time) })
	kept := history[:0]
	for _, change := range history {
		last := len(kept) - 1
		if last < 0 || kept[last].Time != change.Time {
			kept = append(kept, change)
		} else if kept[last].Diff += change.Diff; kept[last].Diff == 0 {
			kept = kept[:last]
		}
	}
	return kept
}
