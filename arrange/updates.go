package arrange

import (
	"bytes"
	"math"
	"math/bits"
	"slices"

	"viewd/internal/lattice"
)

// Updates gathers the updates of one time, in any order, in an arena. The zero
// value is empty and ready.
type Updates struct {
	data      []byte
	entries   []update
	runs      []*Batch // earlier updates, sealed to bound the arena
	budget    *Budget
	allowance int    // the size at which the arena must ask for more
	granted   int    // the part of that which the budget counts
	keptIn    uint64 // the last round in which the budget counted its capacity

	sorted  []update
	buckets []int32
}

type update struct {
	hash             uint64
	diff             int64
	start            int
	keySize, rowSize uint32
}

// Under puts the arena, the runs and the sealed batches under a budget.
func (u *Updates) Under(budget *Budget) { u.budget, u.allowance = budget, 0 }

// Add appends a copy of an update.
func (u *Updates) Add(key Key, value []byte, diff int64) {
	u.entries = append(u.entries, update{key.Hash, diff, len(u.data), uint32(len(key.Bytes)), uint32(len(key.Bytes) + len(value))})
	u.data = append(append(u.data, key.Bytes...), value...)
	if size := len(u.data) + updateOverhead*len(u.entries); size >= u.allowance {
		u.grow(size)
	}
}

// Len is the number of updates held, of which some may cancel.
func (u *Updates) Len() int { return len(u.entries) + countRecords(u.runs) }

// Take moves all of other's updates into u.
func (u *Updates) Take(other *Updates) {
	base := len(u.data)
	u.data = append(u.data, other.data...)
	for _, e := range other.entries {
		e.start += base
		u.entries = append(u.entries, e)
	}
	u.runs = append(u.runs, other.runs...)
	other.runs = nil
	other.empty()
	other.rest(len(u.data) - base)
}

// Seal returns the updates as a batch at one time, and leaves u empty.
func (u *Updates) Seal(at lattice.Time) *Batch {
	defer u.rest(len(u.data))
	if len(u.runs) == 0 {
		return u.sealArena(at)
	}
	u.sealRun()
	runs := u.runs
	u.runs = nil
	return u.merge(runs, at)
}

func (u *Updates) merge(runs []*Batch, at lattice.Time) *Batch {
	m := newMerge(u.budget, runs, at)
	m.builder.batch.firstEpoch = at.Epoch
	m.work(math.MaxInt)
	u.budget.retire(runs)
	return m.builder.Finish()
}

// Runs are at the zero time, which the final merge advances to the real one.
func (u *Updates) sealRun() {
	if run := u.sealArena(lattice.Time{}); run != nil {
		u.runs = append(u.runs, run)
	}
	const mostRuns = 8
	if n := len(u.runs); n >= mostRuns && u.runs[n-mostRuns].records <= countRecords(u.runs[n-mostRuns+1:]) {
		merged := u.merge(u.runs[n-mostRuns:], lattice.Time{})
		if u.runs = slices.Delete(u.runs, n-mostRuns, n); merged != nil {
			u.runs = append(u.runs, merged)
		}
	}
	u.budget.limitRuns(u.runs)
}

func (u *Updates) key(e *update) []byte { return u.data[e.start : e.start+int(e.keySize)] }
func (u *Updates) value(e *update) []byte {
	return u.data[e.start+int(e.keySize) : e.start+int(e.rowSize)]
}

func (u *Updates) sealArena(at lattice.Time) *Batch {
	if len(u.entries) == 0 {
		return nil
	}
	sorted, builder := u.sort(), u.budget.NewBuilder(at)
	for i := 0; i < len(sorted); {
		key := Key{sorted[i].hash, u.key(&sorted[i])}
		builder.StartKey(key)
		for sameKey := true; sameKey; {
			value, diff := u.value(&sorted[i]), sorted[i].diff
			for i++; ; i++ {
				sameKey = i < len(sorted) && sorted[i].hash == key.Hash && bytes.Equal(u.key(&sorted[i]), key.Bytes)
				if !sameKey || !bytes.Equal(u.value(&sorted[i]), value) {
					break
				}
				diff += sorted[i].diff
			}
			if diff != 0 {
				builder.Add(value, at, diff)
			}
		}
	}
	u.empty()
	return builder.Finish()
}

func (u *Updates) empty() { u.data, u.entries = u.data[:0], u.entries[:0] }

// sort deals the updates into about as many buckets by hash, which leaves little
// to compare but the values under one key.
func (u *Updates) sort() []update {
	low, high := uint64(math.MaxUint64), uint64(0)
	for i := range u.entries {
		low, high = min(low, u.entries[i].hash), max(high, u.entries[i].hash)
	}
	shift := max(0, bits.Len64(high-low)-bits.Len(uint(len(u.entries))))
	count := int((high-low)>>shift) + 1
	u.buckets = append(u.buckets[:0], make([]int32, count+1)...)
	ends := u.buckets
	for i := range u.entries {
		ends[(u.entries[i].hash-low)>>shift+1]++
	}
	for i := 1; i < len(ends); i++ {
		ends[i] += ends[i-1]
	}
	u.sorted = slices.Grow(u.sorted[:0], len(u.entries))[:len(u.entries)]
	for _, e := range u.entries {
		bucket := (e.hash - low) >> shift
		u.sorted[ends[bucket]] = e
		ends[bucket]++
	}
	start := int32(0)
	for _, end := range ends[:count] {
		if end-start > 1 {
			u.sortBucket(u.sorted[start:end])
		}
		start = end
	}
	return u.sorted
}

func (u *Updates) sortBucket(bucket []update) {
	if len(bucket) > 12 {
		slices.SortFunc(bucket, func(a, b update) int { return u.compare(&a, &b) })
		return
	}
	for i := 1; i < len(bucket); i++ {
		for j := i; j > 0 && u.compare(&bucket[j], &bucket[j-1]) < 0; j-- {
			bucket[j], bucket[j-1] = bucket[j-1], bucket[j]
		}
	}
}

func (u *Updates) compare(a, b *update) int {
	switch {
	case a.hash < b.hash:
		return -1
	case a.hash > b.hash:
		return 1
	case a.keySize != b.keySize:
		return bytes.Compare(u.key(a), u.key(b))
	}
	return bytes.Compare(u.data[a.start:a.start+int(a.rowSize)], u.data[b.start:b.start+int(b.rowSize)])
}
