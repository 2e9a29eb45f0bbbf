package reduce

import (
	"bytes"

	"viewd/arrange"
	"viewd/internal/plan"
	"viewd/internal/row"
)

// Totals computes count, sum and avg from running totals, so that a change costs
// the same in a group of any size. It belongs to one goroutine.
//
// Each call's Arg is a column of the values that it is given. A total is a row: the
// number of values, which tells an empty group from a zero sum, and then a field of
// terms for each column. Totals add up, so a change to a total is a total too.
type Totals struct {
	calls []plan.AggregateCall
	kinds []row.Kind // of each column; Unknown where it is only counted
	terms terms
	out   []byte
	float floatScratch

	// Changes that Add has combined, by key.
	groups []combined
	slots  []int32 // open addressing: an index into groups, plus one
	keys   []byte
}

type combined struct {
	hash       uint64
	start, end int // of the key
	rows       int64
	lists      int32
}

// NewTotals returns Totals for calls of count, sum and avg.
func NewTotals(calls []plan.AggregateCall) *Totals {
	t := &Totals{calls: calls, slots: make([]int32, 16)}
	for _, call := range calls {
		for len(t.kinds) <= call.Arg.Index {
			t.kinds = append(t.kinds, row.Unknown)
		}
		if call.Func != plan.Count {
			t.kinds[call.Arg.Index] = call.Arg.Type.Kind
		}
	}
	return t
}

// Add combines diff copies of a value with the other changes to its key, so that
// only one change for each key has to be sorted and sent to the key's owner. It
// returns the number of keys held.
func (t *Totals) Add(key arrange.Key, value []byte, diff int64) int {
	group := t.group(key)
	group.rows += diff
	t.addValue(group.lists, value, diff)
	return len(t.groups)
}

func (t *Totals) group(key arrange.Key) *combined {
	mask := uint64(len(t.slots) - 1)
	at := key.Hash & mask
	for ; t.slots[at] != 0; at = (at + 1) & mask {
		if g := &t.groups[t.slots[at]-1]; g.hash == key.Hash && bytes.Equal(t.keys[g.start:g.end], key.Bytes) {
			return g
		}
	}
	t.groups = append(t.groups, combined{key.Hash, len(t.keys), len(t.keys) + len(key.Bytes), 0, t.terms.newLists(len(t.kinds))})
	t.keys = append(t.keys, key.Bytes...)
	if t.slots[at] = int32(len(t.groups)); 2*len(t.groups) > len(t.slots) {
		t.grow()
	}
	return &t.groups[len(t.groups)-1]
}

func (t *Totals) grow() {
	t.slots = make([]int32, 2*len(t.slots))
	mask := uint64(len(t.slots) - 1)
	for i, g := range t.groups {
		at := g.hash & mask
		for t.slots[at] != 0 {
			at = (at + 1) & mask
		}
		t.slots[at] = int32(i + 1)
	}
}

// Drain hands over and forgets what Add has combined, as one total for each key.
func (t *Totals) Drain(emit func(key arrange.Key, total []byte)) {
	mask := uint64(len(t.slots) - 1)
	for _, g := range t.groups {
		if total, held := t.encode(g.rows, g.lists); held {
			emit(arrange.Key{Hash: g.hash, Bytes: t.keys[g.start:g.end]}, total)
		}
		// Clearing only the slots in use keeps a small epoch cheap after a large one.
		for at := g.hash & mask; t.slots[at] != 0; at = (at + 1) & mask {
			t.slots[at] = 0
		}
	}
	t.groups, t.keys, t.terms = t.groups[:0], t.keys[:0], t.terms[:0]
}

// SumTotals is a Logic that adds up totals. Nothing may be waiting for Drain.
func (t *Totals) SumTotals(wave *Wave) { t.sum(wave, t.addTotal) }

// SumValues is a Logic that makes a total of plain values. Nothing may be waiting for Drain.
func (t *Totals) SumValues(wave *Wave) { t.sum(wave, t.addValue) }

func (t *Totals) sum(wave *Wave, add func(lists int32, value []byte, diff int64) (rows int64)) {
	for i := range wave.Len() {
		_, values := wave.Input(i)
		rows, lists := int64(0), t.terms.newLists(len(t.kinds))
		for _, v := range values {
			rows += add(lists, v.Value, v.Diff)
		}
		if total, held := t.encode(rows, lists); held {
			wave.Emit(i, total, 1)
		}
		t.terms = t.terms[:0]
	}
}

func (t *Totals) addValue(lists int32, value []byte, diff int64) (rows int64) {
	for i, kind := range t.kinds {
		var d row.Datum
		if d, value = row.Next(value); d != nil {
			t.terms.addDatum(lists+int32(i), kind, d, diff)
		}
	}
	return diff
}

func (t *Totals) addTotal(lists int32, total []byte, diff int64) (rows int64) {
	count, total := row.Next(total)
	for i := range t.kinds {
		var list row.Datum
		list, total = row.Next(total)
		t.terms.addList(lists+int32(i), list, diff)
	}
	return row.Int(count) * diff
}

// encode returns a total, valid until the next call, and whether it holds anything.
func (t *Totals) encode(rows int64, lists int32) (total []byte, held bool) {
	total, mark := row.Begin(t.out[:0])
	total, held = row.End(row.AppendInt(total, rows), mark), rows != 0
	for i := range t.kinds {
		total, mark = row.Begin(total)
		total = t.terms.appendList(total, lists+int32(i))
		held = held || len(total) > mark+1
		total = row.End(total, mark)
	}
	t.out = total
	return total, held
}
