package lattice

import "slices"

// Frontier is an antichain: times of which none precedes another. It divides the
// times that are settled from those that may still change.
type Frontier []Time

// Beyond reports whether some element of the frontier precedes or equals t.
func (f Frontier) Beyond(t Time) bool {
	for _, element := range f {
		if element.LessEqual(t) {
			return true
		}
	}
	return false
}

// Insert adds t unless it is beyond the frontier, and drops what is beyond t.
func (f Frontier) Insert(t Time) Frontier {
	if f.Beyond(t) {
		return f
	}
	return append(slices.DeleteFunc(f, t.LessEqual), t)
}

// Floor is the meet of the frontier, or the zero time if it is empty.
//
// To advance a time by a frontier is to take the meet of its joins with the
// elements. Coordinate-wise order is distributive, so that equals its join with
// Floor, and one time can stand for the whole frontier in compaction.
func (f Frontier) Floor() Time {
	if len(f) == 0 {
		return Time{}
	}
	floor := f[0]
	for _, t := range f[1:] {
		floor = floor.Meet(t)
	}
	return floor
}
