package dataflow

import (
	"bytes"
	"slices"

	"github.com/tidwall/btree"

	"viewd/arrange"
	"viewd/reduce"
)

// slider computes window functions of bounded reach, such as lag and moving frames,
// for the rows near a change and no others.
//
// Batches can only be read forwards from a key's start, so it keeps the rows in a
// B-tree as well. That is derived from the arrangement and never stored.
type slider struct {
	eager
	dataflow *Dataflow
	input    *arrangement
	reach    reduce.Reach
	workers  []*slideWorker
	outlets  []outlet
}

type slideWorker struct {
	windows *reduce.Windows
	rows    *btree.BTreeG[slideRow] // nil until first needed
	size    int                     // of rows, in bytes
	reader  arrange.Reader
	results arrange.Updates

	changes, before, after []reduce.Count
	probe                  []byte
}

// slideRow's bytes are a partition's key and then an ordered value.
type slideRow struct {
	bytes []byte
	count int64
}

// slideRowOverhead is a row's share of the B-tree's nodes, which are about two thirds full.
const slideRowOverhead = 56

func (b *builder) slide(id recipe, input *arrangement, reach reduce.Reach, newWindows func() *reduce.Windows) *stream {
	return b.shared(id.text("slide").from(input.id), func(out *stream) {
		out.depend(input.stream)
		b.root.operators = append(b.root.operators, &slider{
			dataflow: b.Dataflow, input: input, reach: reach, outlets: newOutlets(out, b.config.Pool.Count),
			workers: perWorker(b, func() *slideWorker {
				w := &slideWorker{windows: newWindows()}
				w.results.Under(b.config.Budget)
				b.config.Budget.Meter(func() int { return w.size })
				return w
			}),
		})
	})
}

func (op *slider) step(now *moment) {
	records := op.input.novelRecords()
	if records == 0 {
		return
	}
	op.dataflow.config.Pool.Each(records, func(worker int) {
		w, spine, out := op.workers[worker], op.input.spines[worker], &op.outlets[worker]
		if w.rows == nil {
			w.rows = btree.NewBTreeGOptions(func(a, b slideRow) bool { return bytes.Compare(a.bytes, b.bytes) < 0 }, btree.Options{NoLocks: true})
			eachCount(&w.reader, spine.Prior(), func(key arrange.Key, value []byte, count int64) { w.add(key.Bytes, value, count) })
		}
		w.reader.Reset(spine.Novel())
		for key, ok := w.reader.NextKey(); ok; key, ok = w.reader.NextKey() {
			w.changes = w.changes[:0]
			for value, count := w.reader.NextCount(); count != 0; value, count = w.reader.NextCount() {
				w.changes = append(w.changes, reduce.Count{Value: value, Diff: count})
			}
			for changes := w.changes; len(changes) > 0; {
				changes = changes[op.applyStretch(w, key.Bytes, changes):]
			}
			clear(w.changes)
		}
		w.reader.Reset(nil)
		if results := w.results.Seal(now.at); results != nil {
			out.setTime(now.at)
			eachCount(&w.reader, []*arrange.Batch{results}, func(key arrange.Key, _ []byte, count int64) { out.add(key.Bytes, nil, count) })
			out.flush()
		}
	})
}

// applyStretch applies the first of a partition's changes, with those that follow
// closely, and returns how many that was.
func (op *slider) applyStretch(w *slideWorker, key []byte, changes []reduce.Count) (taken int) {
	taken = w.gatherStretch(&op.reach, key, changes)
	for sign, values := range [...][]reduce.Count{w.before, w.after} {
		w.windows.Evaluate(values, func(result []byte) {
			w.results.Add(arrange.Key{Hash: op.dataflow.config.Hash(result), Bytes: result}, nil, int64(2*sign-1))
		})
		clear(values)
	}
	for _, change := range changes[:taken] {
		w.add(key, change.Value, change.Diff)
	}
	return taken
}

// gatherStretch fills before and after with a stretch of the partition that has a full
// margin on each side of its changes.
func (w *slideWorker) gatherStretch(reach *reduce.Reach, key []byte, changes []reduce.Count) (taken int) {
	first := changes[0].Value
	w.probe = append(append(w.probe[:0], key...), first...)
	margin := reach.From(first)
	w.before = w.before[:0]
	w.rows.Descend(slideRow{bytes: w.probe}, func(r slideRow) bool {
		value, inPartition := bytes.CutPrefix(r.bytes, key)
		if inPartition && bytes.Equal(value, first) {
			return true
		}
		stored := reduce.Count{Value: value, Diff: r.count}
		if !inPartition || !margin.Includes(stored) {
			return false
		}
		w.before = append(w.before, stored)
		return true
	})
	slices.Reverse(w.before)
	w.after = append(w.after[:0], w.before...)

	marginEnded := false
	w.rows.Ascend(slideRow{bytes: w.probe}, func(r slideRow) bool {
		value, inPartition := bytes.CutPrefix(r.bytes, key)
		if !inPartition {
			return false
		}
		stored, diff := reduce.Count{Value: value, Diff: r.count}, int64(0)
		for ; taken < len(changes) && bytes.Compare(changes[taken].Value, value) <= 0; taken++ {
			if margin = reach.From(changes[taken].Value); bytes.Equal(changes[taken].Value, value) {
				diff = changes[taken].Diff
			} else {
				w.after = append(w.after, changes[taken])
			}
		}
		if marginEnded = diff == 0 && !margin.Includes(stored); !marginEnded {
			w.before, w.after = append(w.before, stored), append(w.after, reduce.Count{Value: value, Diff: r.count + diff})
		}
		return !marginEnded
	})
	if !marginEnded { // the other changes come after the partition's last row
		w.after, taken = append(w.after, changes[taken:]...), len(changes)
	}
	return taken
}

func (w *slideWorker) add(key, value []byte, diff int64) {
	w.probe = append(append(w.probe[:0], key...), value...)
	stored, found := w.rows.Get(slideRow{bytes: w.probe})
	if !found {
		stored.bytes = bytes.Clone(w.probe)
		w.size += len(w.probe) + slideRowOverhead
	}
	if stored.count += diff; stored.count == 0 {
		w.rows.Delete(stored)
		w.size -= len(w.probe) + slideRowOverhead
	} else {
		w.rows.Set(stored)
	}
}
