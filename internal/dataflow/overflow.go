package dataflow

import (
	"math/bits"

	"viewd/arrange"
)

// Joins multiply counts, and a few of them can pass 64 bits. Counts then wrap, which
// retractions undo exactly, so the state stays sound; but the view is wrong meanwhile,
// and must be in error for just that long. A product's own overflow cannot be the error,
// because its retraction may come in different pieces. So a large product only makes its
// key a suspect, and at the end of the epoch the key's whole counts decide.
const (
	suspectCount = 1 << 40
	maxCount     = 1 << 48 // leaves room to add many such rows up

	overflowMessage = "a join gives more than 281 trillion copies of one row"
)

func productReaches(a, b, limit uint64) bool {
	high, low := bits.Mul64(a, b)
	return high != 0 || low >= limit
}

func (w *joinWorker) suspect(key []byte) {
	if w.suspects == nil {
		w.suspects = map[string]bool{}
	}
	w.suspects[string(key)] = true
}

func (op *joiner) checkCounts(now *moment) {
	if !op.ran {
		return
	}
	op.ran = false
	inError := map[string]bool{} // of the keys to check
	for i := range op.workers {
		for key := range op.workers[i].suspects {
			inError[key] = false
		}
		op.workers[i].suspects = nil
	}
	if op.overflows.count > 0 {
		op.overflows.each(func(key []byte) { inError[string(key)] = true })
	}
	for text, was := range inError {
		key := arrange.Key{Hash: op.dataflow.config.Hash([]byte(text)), Bytes: []byte(text)}
		switch is := productReaches(largestCount(op.left, key, now), largestCount(op.right, key, now), maxCount); {
		case is && !was:
			op.overflows.report(0, now.at, overflowMessage, key.Bytes, 1)
		case was && !is:
			op.overflows.report(0, now.at, overflowMessage, key.Bytes, -1)
		}
	}
}

// largestCount is the most that any value under a key changes by, at any iteration.
func largestCount(a *arrangement, key arrange.Key, now *moment) (largest uint64) {
	var reader arrange.Reader
	reader.Reset(nil, a.spines[arrange.Shard(key.Hash, len(a.spines))].Batches())
	reader.Seek(key)
	for _, history := reader.NextValue(); len(history) > 0; _, history = reader.NextValue() {
		for _, change := range arrange.Consolidate(history, now.at) {
			largest = max(largest, magnitude(change.Diff))
		}
	}
	return largest
}
