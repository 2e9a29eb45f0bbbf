// Package reduce keeps a function of each key's values current as they change, at
// partially ordered times. It also has the functions that SQL's aggregates need.
package reduce

import (
	"bytes"
	"fmt"
	"slices"

	"viewd/arrange"
	"viewd/internal/invariants"
	"viewd/internal/lattice"
	"viewd/walk"
)

// DefaultBudget is a window size, in records, that keeps a wave in cache.
const DefaultBudget = 1024

// Step is one call of Retire.
//
// Every time at which it evaluates lies in [Lower, Upper): beyond Lower, and not
// beyond Upper. That alone makes it safe to advance history to Lower.
type Step struct {
	Novel  []*arrange.Batch // the input in [Lower, Upper)
	Prior  []*arrange.Batch // the input before that
	Output []*arrange.Batch // what earlier steps returned

	Lower, Upper lattice.Frontier
}

// Result is what a Step gave.
type Result struct {
	// Corrections, with the earlier output, make the output right at every time
	// that is not beyond Upper.
	Corrections *arrange.Batch
	// InputWaste and OutputWaste are for arrange.Spine.Waste.
	InputWaste, OutputWaste int
}

// Operator is one worker's share of a reduction. Between steps it keeps only the
// keys and times at which it has still to evaluate.
type Operator struct {
	logic   Logic
	budget  int
	pending pending

	walker      walk.Walker
	wave        Wave
	evaluations []evaluation
	times       []lattice.Time
	later       lattice.Frontier
	corrections []correction
}

// evaluation is a key and a time at which its output may be wrong.
type evaluation struct {
	at    lattice.Time
	group int
	entry int // in the wave, or noInput
}

const noInput = -1

type correction struct {
	value []byte
	at    lattice.Time
	diff  int64
}

// New returns an operator whose windows hold about budget records.
func New(logic Logic, budget int) *Operator { return &Operator{logic: logic, budget: budget} }

// Pending returns the first time, in sort order, for which Retire must run even if
// no input arrives.
func (o *Operator) Pending() (lattice.Time, bool) {
	if times := o.pending.times; len(times) > 0 {
		return times[len(times)-1].at, true
	}
	return lattice.Time{}, false
}

// Retire settles the output at every time in the step, however many there are.
func (o *Operator) Retire(step Step) Result {
	due := o.pending.takeDue(step.Upper)
	o.walker.Start(walk.Sources{Novel: step.Novel, Prior: step.Prior, Output: step.Output, Due: due, Lower: step.Lower})
	builder := arrange.NewBuilder(step.Lower.Floor())
	for window := o.walker.Next(o.budget); window != nil; window = o.walker.Next(o.budget) {
		// What logic wants depends on the input alone, so a whole window can be
		// asked for at once, before any correction is known.
		for i := range window.Groups {
			for _, at := range o.interestingTimes(&window.Groups[i], step.Upper) {
				if invariants.Enabled && (!step.Lower.Beyond(at) || step.Upper.Beyond(at)) {
					panic(fmt.Sprintf("reduce: evaluating at %v, outside [%v, %v)", at, step.Lower, step.Upper))
				}
				o.evaluations = append(o.evaluations, evaluation{at, i, o.accumulate(window, &window.Groups[i], at)})
			}
		}
		if o.wave.Len() > 0 {
			o.logic(&o.wave)
		}
		o.correct(window, builder)
		o.wave.reset()
		o.evaluations = o.evaluations[:0]
	}
	result := Result{Corrections: builder.Finish()}
	result.InputWaste, result.OutputWaste = o.walker.Stop()
	clear(o.corrections[:cap(o.corrections)])
	return result
}

// interestingTimes returns, in sort order, the times in this step at which a key's
// output may be wrong: its seeds, closed under joins with each other and with the
// times of its input and output.
//
// Joins that fall beyond upper become pending. Only the least of them need to,
// because when one falls due it is a seed, and joining finds the greater ones again.
func (o *Operator) interestingTimes(group *walk.Group, upper lattice.Frontier) []lattice.Time {
	o.times, o.later = append(o.times[:0], group.Seeds...), o.later[:0]
	for i := 0; i < len(o.times); i++ {
		at := o.times[i]
		for _, seed := range group.Seeds {
			if !seed.LessEqual(at) {
				o.reach(at.Join(seed), upper)
			}
		}
		for _, records := range [...][]walk.Record{group.Input, group.Output} {
			for j := range records {
				if !records[j].Time.LessEqual(at) {
					o.reach(at.Join(records[j].Time), upper)
				}
			}
		}
	}
	for _, at := range o.later {
		o.pending.add(group.Key, at)
	}
	return o.times
}

// reach notes a join. It sorts after the time that it came from, so the one pass
// over o.times still visits it.
func (o *Operator) reach(at lattice.Time, upper lattice.Frontier) {
	if upper.Beyond(at) {
		o.later = o.later.Insert(at)
	} else if i, found := slices.BinarySearchFunc(o.times, at, lattice.Time.Compare); !found {
		o.times = slices.Insert(o.times, i, at)
	}
}

// accumulate adds a key's input at one time to the wave, and returns its entry.
func (o *Operator) accumulate(window *walk.Window, group *walk.Group, at lattice.Time) int {
	wave, first := &o.wave, len(o.wave.inputs)
	for i := 0; i < len(group.Input); {
		value, count := group.Input[i].Value, int64(0)
		for ; i < len(group.Input) && group.Input[i].Value == value; i++ {
			if group.Input[i].Time.LessEqual(at) {
				count += group.Input[i].Diff
			}
		}
		if count != 0 {
			wave.inputs = append(wave.inputs, Count{window.Value(value), count})
		}
	}
	if len(wave.inputs) == first {
		return noInput
	}
	wave.entries = append(wave.entries, waveEntry{group.Key.Bytes, len(wave.inputs)})
	return len(wave.entries) - 1
}

// correct writes, for each evaluation, what logic wants less what the output has.
func (o *Operator) correct(window *walk.Window, builder *arrange.Builder) {
	wanted := o.wave.outputs
	for i := 0; i < len(o.evaluations); {
		first, group := i, &window.Groups[o.evaluations[i].group]
		made := o.corrections[:0]
		for ; i < len(o.evaluations) && o.evaluations[i].group == o.evaluations[first].group; i++ {
			at, earlier := o.evaluations[i].at, len(made)
			for ; len(wanted) > 0 && wanted[0].entry == o.evaluations[i].entry; wanted = wanted[1:] {
				made = append(made, correction{o.wave.arena[wanted[0].start:wanted[0].end], at, wanted[0].diff})
			}
			for _, record := range group.Output {
				if record.Time.LessEqual(at) {
					made = append(made, correction{window.Value(record.Value), at, -record.Diff})
				}
			}
			for j := range earlier {
				if made[j].at.LessEqual(at) {
					made = append(made, correction{made[j].value, at, -made[j].diff})
				}
			}
			made = made[:earlier+consolidate(made[earlier:])]
		}
		if i-first > 1 {
			consolidate(made) // only sorts: the times differ
		}
		builder.StartKey(group.Key)
		for _, c := range made {
			builder.Add(c.value, c.at, c.diff)
		}
		o.corrections = made
	}
	if len(wanted) > 0 {
		panic("reduce: logic emitted its outputs out of order")
	}
}

// consolidate sorts and sums corrections in place, and returns how many are left.
func consolidate(list []correction) (kept int) {
	if len(list) == 2 && list[0].at == list[1].at { // a row replaced, or found unchanged
		switch order := bytes.Compare(list[0].value, list[1].value); {
		case order == 0 && list[0].diff == -list[1].diff:
			return 0
		case order != 0 && list[0].diff != 0 && list[1].diff != 0:
			if order > 0 {
				list[0], list[1] = list[1], list[0]
			}
			return 2
		}
	}
	slices.SortFunc(list, compareCorrections)
	for i := 0; i < len(list); {
		sum := list[i]
		for i++; i < len(list) && compareCorrections(list[i], sum) == 0; i++ {
			sum.diff += list[i].diff
		}
		if sum.diff != 0 {
			list[kept] = sum
			kept++
		}
	}
	return kept
}

func compareCorrections(a, b correction) int {
	if order := bytes.Compare(a.value, b.value); order != 0 {
		return order
	}
	return a.at.Compare(b.at)
}
