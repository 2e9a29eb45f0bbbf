package regex

import "slices"

// traits are what decides how a match is divided.
type traits uint8

const (
	longer traits = 1 << iota // the preference of the first quantifier or choice that has one
	shorter
	mixed // both preferences occur
	captures

	preference = longer | shorter
)

// inherited is what a whole learns from the traits of all its parts.
func (t traits) inherited() traits {
	if t&preference == preference {
		t |= mixed
	}
	return t &^ preference
}

// then is the traits of one part followed by another.
func (t traits) then(next traits) traits {
	if t&preference != 0 {
		return (t | next).inherited() | t&preference
	}
	return (t | next).inherited() | next&preference
}

// part is a piece of a pattern that gets its own span of a match. What neither captures nor
// conflicts in preference stays in one piece, and the parts are cut where PostgreSQL
// cuts them, because the cuts decide what the groups hold.
type part struct {
	pattern  *node // a choice, a repeat or a group has its like in children; a sequence has two
	traits   traits
	children []*part

	forward, backward *automaton
}

func (re *Regexp) automaton(p *part, way direction) *automaton {
	if p.forward == nil {
		p.forward = &automaton{pattern: p.pattern, way: forwards, budget: re.budget}
		p.backward = &automaton{pattern: p.pattern, way: backwards, budget: re.budget}
	}
	if way == forwards {
		return p.forward
	}
	return p.backward
}

// count is the number of parts that dissect may look into.
func (p *part) count() (n int) {
	if p.traits&captures != 0 {
		for _, child := range p.children {
			n += 1 + child.count()
		}
	}
	return n
}

func pair(first, second *part, t traits) *part {
	return &part{pattern: sequence(first.pattern, second.pattern), traits: t, children: []*part{first, second}}
}

func divide(n *node) *part {
	p := &part{pattern: n}
	switch n.op {
	case opSequence:
		return divideSequence(n.children)
	case opRepeat:
		return divideRepeat(n)
	case opGroup:
		inner := divide(n.children[0])
		if n.group == 0 {
			return inner
		}
		p.traits, p.children = inner.traits|captures, []*part{inner}
	case opChoice:
		p.traits = longer
		for _, branch := range n.children {
			child := divide(branch)
			p.traits, p.children = p.traits.then(child.traits), append(p.children, child)
		}
	case opClass, opConstraint:
	}
	return p
}

// divideSequence cuts before and after the first item that captures or conflicts with those before it.
func divideSequence(items []*node) *part {
	var prefix traits
	for i, item := range items {
		p := divide(item)
		if (prefix | p.traits).inherited() == 0 {
			prefix |= p.traits
			continue
		}
		if i+1 < len(items) {
			rest := divideSequence(items[i+1:])
			p = pair(p, rest, item.prefers.then(p.traits).then(rest.traits))
		}
		if i > 0 {
			p = pair(&part{pattern: sequence(items[:i]...), traits: prefix}, p, prefix.then(p.traits))
		}
		return p
	}
	return &part{pattern: sequence(items...), traits: prefix}
}

func divideRepeat(n *node) *part {
	if n.max == 0 {
		n.prefers = 0
		return &part{pattern: n}
	}
	body := divide(n.children[0])
	t := n.prefers.then(body.traits)
	switch {
	case t&captures == 0 || n.min == 0:
		return &part{pattern: n, traits: t, children: []*part{body}}
	case n.max == 1 && body.traits&(preference|mixed) == 0:
		return body
	}
	// Only the last repetition captures.
	earlier := &node{op: opRepeat, children: n.children, min: n.min - 1, max: max(n.max-1, unbounded)}
	return pair(&part{pattern: earlier, traits: t & preference}, body, t)
}

// dissect sets the groups within p, which matches exactly this span.
func (re *Regexp) dissect(p *part, text []byte, span Span) {
	if p.traits&captures == 0 {
		return
	}
	switch first := p.children[0]; p.pattern.op {
	case opGroup:
		re.groups[p.pattern.group] = span
		re.dissect(first, text, span)
	case opChoice:
		for _, branch := range p.children {
			if re.fills(branch, text, span) {
				re.dissect(branch, text, span)
				return
			}
		}
	case opRepeat:
		if last, ok := re.lastRepetition(p, text, span); ok {
			re.dissect(first, text, last)
		}
	default:
		middle := re.middle(first, p.children[1], text, span)
		re.dissect(first, text, Span{span.Start, middle})
		re.dissect(p.children[1], text, Span{middle, span.End})
	}
}

func (re *Regexp) fills(p *part, text []byte, span Span) (found bool) {
	re.automaton(p, forwards).scan(text, span.Start, span.End, func(at int) bool {
		found = at == span.End
		return true
	})
	return found
}

// middle is the position that first prefers, of those where it can end and second begin.
func (re *Regexp) middle(first, second *part, text []byte, span Span) (middle int) {
	re.options = re.automaton(second, backwards).positions(re.options[:0], text, span.End, span.Start)
	starts := re.options
	re.automaton(first, forwards).scan(text, span.Start, span.End, func(at int) bool {
		for len(starts) > 0 && starts[len(starts)-1] < at {
			starts = starts[:len(starts)-1]
		}
		if len(starts) == 0 || starts[len(starts)-1] != at {
			return len(starts) > 0
		}
		middle = at
		return first.traits&shorter == 0
	})
	return middle
}

// lastRepetition searches, depth first, for the repetitions that the body prefers and that fill the span.
// None is empty, unless the span is and the body is not one that prefers to be short.
func (re *Regexp) lastRepetition(p *part, text []byte, span Span) (Span, bool) {
	body, most := p.children[0], p.pattern.max
	switch {
	case span.Start == span.End:
		return span, body.traits&shorter == 0 && re.fills(body, text, span)
	case most == 1:
		return span, true
	}
	type attempt struct {
		start, number int
		fills         bool // it reaches the end, so it wins unless one that is preferred does
	}
	tried := map[attempt]bool{}
	for pending := []attempt{{start: span.Start, number: 1}}; len(pending) > 0; {
		try := pending[len(pending)-1]
		if pending = pending[:len(pending)-1]; try.fills {
			return Span{try.start, span.End}, true
		}
		if tried[try] {
			continue
		}
		tried[try] = true
		re.options = re.automaton(body, forwards).positions(re.options[:0], text, try.start, span.End)
		if body.traits&shorter != 0 {
			slices.Reverse(re.options)
		}
		for _, end := range re.options {
			switch {
			case end == span.End:
				pending = append(pending, attempt{start: try.start, fills: true})
			case end > try.start && most == unbounded:
				pending = append(pending, attempt{start: end})
			case end > try.start && try.number < most:
				pending = append(pending, attempt{start: end, number: try.number + 1})
			}
		}
	}
	return Span{}, false
}
