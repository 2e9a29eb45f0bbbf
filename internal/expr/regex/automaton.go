package regex

import (
	"encoding/binary"
	"slices"
	"unicode/utf8"
)

// direction is the step of a scan.
type direction int

const (
	forwards  direction = 1
	backwards direction = -1
)

// instruction goes on to next over a character of its class, or where its constraint
// holds. With neither it goes on to both next and other.
type instruction struct {
	class       class
	constraint  constraint
	next, other int32
}

// accept is the instruction that ends a match.
const accept = 0

// automaton is a nondeterministic program, with the deterministic states that scans have needed so far.
type automaton struct {
	pattern  *node
	way      direction
	floating bool // whether a match may begin anywhere in a scan, and not only where the scan does
	budget   int  // the bytes of states past which it forgets them all

	program []instruction
	entry   int32
	initial [neighbourKinds]*state
	states  map[string]*state
	spent   int

	visited        []bool // the rest is scratch for step
	stack, threads []int32
	key            []byte
}

// state is where a scan stands after a character.
type state struct {
	threads  []int32
	behind   neighbour
	accepted bool // whether a match ended just before that character
	ascii    [utf8.RuneSelf]*state
	others   map[rune]*state
}

func (a *automaton) add(i instruction) int32 {
	a.program = append(a.program, i)
	return int32(len(a.program) - 1)
}

// emit compiles n to be followed by next, and returns its first instruction.
func (a *automaton) emit(n *node, next int32) int32 {
	switch n.op {
	case opClass, opConstraint:
		return a.add(instruction{class: n.class, constraint: n.constraint, next: next})
	case opChoice:
		first := a.emit(n.children[0], next)
		for _, branch := range n.children[1:] {
			first = a.add(instruction{next: first, other: a.emit(branch, next)})
		}
		return first
	case opRepeat:
		return a.emitRepeat(n, next)
	case opSequence, opGroup:
	}
	for i := range n.children {
		if a.way == forwards {
			i = len(n.children) - 1 - i
		}
		next = a.emit(n.children[i], next)
	}
	return next
}

func (a *automaton) emitRepeat(n *node, next int32) int32 {
	body, first, required := n.children[0], next, n.min
	if n.max == unbounded {
		loop := a.add(instruction{other: next})
		again := a.emit(body, loop)
		if a.program[loop].next, first = again, loop; required > 0 {
			first, required = again, required-1
		}
	}
	for range n.max - n.min {
		first = a.add(instruction{next: a.emit(body, first), other: next})
	}
	for range required {
		first = a.emit(body, first)
	}
	return first
}

// scan reads text from one position to another, and visits each at which a match ends, until visit declines.
func (a *automaton) scan(text []byte, at, limit int, visit func(at int) bool) {
	behind, _ := characterAt(text, at, -a.way)
	current := a.start(neighbourOf(behind))
	for ahead := min(int(a.way), 0); ; {
		var next *state
		size := 1
		if i := at + ahead; uint(i) < uint(len(text)) && text[i] < utf8.RuneSelf {
			next = current.ascii[text[i]]
		}
		if next == nil {
			var r rune
			r, size = characterAt(text, at, a.way)
			next = a.follow(current, r)
		}
		if next.accepted && !visit(at) || at == limit || len(next.threads) == 0 {
			return
		}
		current, at = next, at+size*int(a.way)
	}
}

// positions appends all that a scan visits.
func (a *automaton) positions(dst []int, text []byte, at, limit int) []int {
	a.scan(text, at, limit, func(end int) bool {
		dst = append(dst, end)
		return true
	})
	return dst
}

func (a *automaton) start(behind neighbour) *state {
	if a.program == nil {
		a.program = []instruction{accept: {}}
		a.entry = a.emit(a.pattern, accept)
		a.visited = make([]bool, len(a.program))
	}
	if a.initial[behind] == nil {
		a.initial[behind] = a.intern([]int32{a.entry}, behind, false)
	}
	return a.initial[behind]
}

func (a *automaton) follow(from *state, r rune) *state {
	if r < utf8.RuneSelf {
		if from.ascii[r] == nil {
			from.ascii[r] = a.step(from, r)
		}
		return from.ascii[r]
	}
	if from.others == nil {
		from.others = map[rune]*state{}
	}
	to := from.others[r]
	if to == nil {
		const entrySize = 32
		a.spent += entrySize
		to = a.step(from, r)
		from.others[r] = to
	}
	return to
}

func (a *automaton) step(from *state, r rune) *state {
	before, after := from.behind, neighbourOf(r)
	if a.way == backwards {
		before, after = after, before
	}
	clear(a.visited)
	a.threads, a.stack = a.threads[:0], append(a.stack, from.threads...)
	for len(a.stack) > 0 {
		at := a.stack[len(a.stack)-1]
		a.stack = a.stack[:len(a.stack)-1]
		switch i := &a.program[at]; {
		case a.visited[at] || at == accept:
		case i.class == nil && i.constraint == nil:
			a.stack = append(a.stack, i.next, i.other)
		case i.class == nil && i.constraint(before, after):
			a.stack = append(a.stack, i.next)
		case i.class != nil && i.class(r):
			a.threads = append(a.threads, i.next)
		}
		a.visited[at] = true
	}
	if a.floating {
		a.threads = append(a.threads, a.entry)
	}
	slices.Sort(a.threads)
	return a.intern(slices.Compact(a.threads), neighbourOf(r), a.visited[accept])
}

func (a *automaton) intern(threads []int32, behind neighbour, accepted bool) *state {
	if a.states == nil || a.spent > a.budget {
		a.states, a.initial, a.spent = map[string]*state{}, [neighbourKinds]*state{}, 0
	}
	if a.key = append(a.key[:0], byte(behind)); accepted {
		a.key[0] += byte(neighbourKinds)
	}
	for _, thread := range threads {
		a.key = binary.AppendUvarint(a.key, uint64(thread))
	}
	s := a.states[string(a.key)]
	if s == nil {
		s = &state{threads: slices.Clone(threads), behind: behind, accepted: accepted}
		a.states[string(a.key)] = s
		a.spent += 8*len(s.ascii) + 4*len(threads) + len(a.key)
	}
	return s
}
