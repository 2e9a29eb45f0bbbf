package dataflow

import (
	"viewd/arrange"
	"viewd/reduce"
)

const (
	treeFanOutBits = 4
	// treeLevels is enough for groups of half a billion distinct values.
	treeLevels     = 7
	defaultSplitAt = 32
)

// tree is a reduction whose logic can be applied to its own outputs, such as min, max
// and top-k, kept cheap for large groups.
//
// A group starts as one node. A node that outgrows SplitAt values hands them to
// sixteen children, by their hashes, and from then on holds the children's winners. So
// a small group costs one reduction, and a change to a large one costs a small
// reduction at each level, up to the first whose winner stays the same.
//
// A node's key is the group's, and a byte for each level below the first.
type tree struct {
	eager
	dataflow *Dataflow
	splitAt  int
	levels   [treeLevels]treeLevel
}

type treeLevel struct {
	descending *inbox // values on their way to a leaf
	ascending  *inbox // changes to the children's winners
	values     *arrangement
	splits     *arrangement // the keys of the nodes that have children
	winners    reduction
	workers    []*treeWorker
}

type treeWorker struct {
	// overfull is the nodes to split when next they change. Losing it loses nothing.
	overfull               map[string]bool
	changes, splits, prior arrange.Reader
	held                   []reduce.Count
	child                  []byte
}

func (b *builder) newTree(out *stream, keyFields, picks int, newLogic func() reduce.Logic) *tree {
	// A split gains nothing unless its children have more values than winners.
	t := &tree{dataflow: b.Dataflow, splitAt: max(b.config.SplitAt, 16*(picks-1))}
	for depth := range t.levels {
		part := func(name string) *stream {
			return &stream{id: identify(name).from(out.id).numbers(depth).done(), scope: b.root, partOf: out}
		}
		level, winners := &t.levels[depth], out
		if depth > 0 {
			winners = part("winners")
		}
		level.descending, level.ascending = b.newInbox(), b.newInbox()
		level.values, level.splits = b.newArrangement(part("values"), keyFields), b.newArrangement(part("splits"), keyFields)
		level.winners = b.newReduction(b.newArrangement(winners, keyFields), func() reduce.Logic {
			w, logic := &treeWorker{overfull: map[string]bool{}}, newLogic()
			level.workers = append(level.workers, w)
			return func(wave *reduce.Wave) {
				for i := range wave.Len() {
					if key, values := wave.Input(i); len(values) > t.splitAt && depth < treeLevels-1 {
						w.overfull[string(key)] = true
					}
				}
				logic(wave)
			}
		})
	}
	b.root.operators = append(b.root.operators, t)
	return t
}

func (t *tree) step(now *moment) {
	depth := 0
	for depth < treeLevels && t.levels[depth].descending.collect(t.dataflow, now.at, func(worker int, batch *arrange.Batch) {
		t.route(depth, worker, now, batch)
	}) {
		depth++
	}
	for depth--; depth >= 0; depth-- {
		level := &t.levels[depth]
		level.ascending.collect(t.dataflow, now.at, func(worker int, batch *arrange.Batch) { level.values.spines[worker].Insert(batch) })
		if records := level.values.novelRecords(); records > 0 {
			t.dataflow.config.Pool.Each(records, func(worker int) {
				t.promote(depth, worker, now, level.winners.retire(worker, now, level.values.spines[worker]))
			})
		}
	}
}

// route keeps the changes to leaves at this level, and sends the others down.
func (t *tree) route(depth, worker int, now *moment, batch *arrange.Batch) {
	level := &t.levels[depth]
	values, splits, w := level.values.spines[worker], level.splits.spines[worker], level.workers[worker]
	if batch == nil || depth == treeLevels-1 {
		values.Insert(batch)
		return
	}
	below := t.levels[depth+1].descending.sender(worker, now.at)
	sendDown := func(key arrange.Key, value []byte, diff int64) {
		digit := below.hash(value) >> (depth * treeFanOutBits) & (1<<treeFanOutBits - 1)
		w.child = append(append(w.child[:0], key.Bytes...), byte(digit))
		below.send(w.child, value, diff)
	}
	kept, newSplits := values.NewBuilder(now.at), splits.NewBuilder(now.at)
	w.changes.Reset([]*arrange.Batch{batch})
	w.splits.Reset(nil, splits.Batches())
	w.prior.Reset(nil, values.Batches())
	for key, ok := w.changes.NextKey(); ok; key, ok = w.changes.NextKey() {
		overfull := w.hold(t.splitAt) || w.overfull[string(key.Bytes)]
		if overfull {
			delete(w.overfull, string(key.Bytes))
		}
		kept.StartKey(key)
		switch split := w.isSplit(key); {
		case !split && !overfull:
			for _, change := range w.held {
				kept.Add(change.Value, now.at, change.Diff)
			}
			continue
		case !split:
			newSplits.StartKey(key)
			newSplits.Add(nil, now.at, 1)
			w.prior.Seek(key)
			for value, count := w.prior.NextCount(); count != 0; value, count = w.prior.NextCount() {
				kept.Add(value, now.at, -count)
				sendDown(key, value, count)
			}
		}
		for _, change := range w.held {
			sendDown(key, change.Value, change.Diff)
		}
		for value, count := w.changes.NextCount(); count != 0; value, count = w.changes.NextCount() {
			sendDown(key, value, count)
		}
	}
	values.Insert(kept.Finish())
	splits.Insert(newSplits.Finish())
	w.release()
}

// hold reads the current key's changes until it has more than limit, and reports whether it has.
func (w *treeWorker) hold(limit int) bool {
	for w.held = w.held[:0]; len(w.held) <= limit; {
		value, count := w.changes.NextCount()
		if count == 0 {
			return false
		}
		w.held = append(w.held, reduce.Count{Value: value, Diff: count})
	}
	return true
}

func (w *treeWorker) isSplit(key arrange.Key) bool { return holds(&w.splits, key) }

func holds(reader *arrange.Reader, key arrange.Key) bool {
	reader.Seek(key)
	_, count := reader.NextCount()
	return count != 0
}

func (w *treeWorker) release() {
	clear(w.held[:cap(w.held)])
	w.changes.Reset(nil)
	w.splits.Reset(nil)
	w.prior.Reset(nil)
}

// promote sends changed winners to their parents. A node that is left without one is
// empty, and stops being split, so that groups that come and go leave nothing behind.
func (t *tree) promote(depth, worker int, now *moment, corrections *arrange.Batch) {
	if corrections == nil {
		return
	}
	level := &t.levels[depth]
	splits, w := level.splits.spines[worker], level.workers[worker]
	var above sender
	if depth > 0 {
		above = t.levels[depth-1].ascending.sender(worker, now.at)
	}
	emptied := splits.NewBuilder(now.at)
	w.changes.Reset([]*arrange.Batch{corrections})
	w.splits.Reset(nil, splits.Batches())
	w.prior.Reset(nil, level.winners.output.spines[worker].Batches())
	for key, ok := w.changes.NextKey(); ok; key, ok = w.changes.NextKey() {
		net := int64(0)
		for winner, diff := w.changes.NextCount(); diff != 0; winner, diff = w.changes.NextCount() {
			if net += diff; depth > 0 {
				above.send(key.Bytes[:len(key.Bytes)-1], winner, diff)
			}
		}
		if net < 0 && w.isSplit(key) && !holds(&w.prior, key) {
			emptied.StartKey(key)
			emptied.Add(nil, now.at, -1)
		}
	}
	splits.Insert(emptied.Finish())
	w.release()
}
