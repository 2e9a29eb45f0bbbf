package reduce

import (
	"maps"
	"slices"

	"viewd/internal/lattice"
)

type update struct {
	key, value string
	at         lattice.Time
	diff       int64
}

// counts is a multiset of values, without zeros.
type counts map[string]int64

func (c counts) add(value string, diff int64) {
	if c[value] += diff; c[value] == 0 {
		delete(c, value)
	}
}

// plainLogic is a reduction's function, on an input that is not empty.
type plainLogic func(counts) counts

func accumulated(updates []update, key string, at lattice.Time) counts {
	sum := counts{}
	for _, u := range updates {
		if u.key == key && u.at.LessEqual(at) {
			sum.add(u.value, u.diff)
		}
	}
	return sum
}

// recomputed is the definition of a reduction's output.
func recomputed(logic plainLogic, input []update, key string, at lattice.Time) counts {
	if values := accumulated(input, key, at); len(values) > 0 {
		return logic(values)
	}
	return counts{}
}

// reference is reduce with no shortcuts: it never compacts, keeps every pending time,
// and calls logic once for each key and time.
type reference struct {
	logic         plainLogic
	input, output []update
	pending       map[string]map[lattice.Time]bool
}

func (r *reference) retire(novel []update, upper lattice.Frontier) (corrections []update) {
	r.input = append(r.input, novel...)
	todo := r.pending
	r.pending = map[string]map[lattice.Time]bool{}
	for _, u := range novel {
		todo = note(todo, u.key, u.at)
	}
	before := len(r.output)
	for key, times := range todo {
		r.retireKey(key, times, upper)
	}
	return r.output[before:]
}

func note(times map[string]map[lattice.Time]bool, key string, at lattice.Time) map[string]map[lattice.Time]bool {
	if times == nil {
		times = map[string]map[lattice.Time]bool{}
	}
	if times[key] == nil {
		times[key] = map[lattice.Time]bool{}
	}
	times[key][at] = true
	return times
}

func (r *reference) retireKey(key string, seen map[lattice.Time]bool, upper lattice.Frontier) {
	todo := slices.Collect(maps.Keys(seen))
	partners := slices.Clone(todo)
	for _, u := range slices.Concat(r.input, r.output) {
		if u.key == key {
			partners = append(partners, u.at)
		}
	}
	for len(todo) > 0 {
		slices.SortFunc(todo, lattice.Time.Compare)
		at := todo[0]
		if todo = todo[1:]; upper.Beyond(at) {
			note(r.pending, key, at)
			continue
		}
		owed := recomputed(r.logic, r.input, key, at)
		for value, diff := range accumulated(r.output, key, at) {
			owed.add(value, -diff)
		}
		for value, diff := range owed {
			r.output = append(r.output, update{key, value, at, diff})
		}
		for _, partner := range partners {
			if join := at.Join(partner); !seen[join] {
				seen[join], todo = true, append(todo, join)
			}
		}
	}
}
