package regex

import "slices"

// The limits on a pattern.
const (
	maxRepeat    = 255     // as in PostgreSQL
	maxDepth     = 200     // of parentheses
	maxSize      = 50000   // in nodes, with the counted repeats written out
	maxTotalSize = 1000000 // the same, times the number of parts, since each has its own automata
)

const unbounded = -1

var (
	errTooComplex  = invalid("regular expression is too complex")
	errParentheses = invalid("parentheses () not balanced")
	errQuantifier  = invalid("quantifier operand invalid")
	errCount       = invalid("invalid repetition count(s)")
)

type operation uint8

const (
	opClass operation = iota
	opConstraint
	opSequence
	opChoice
	opRepeat
	opGroup
)

// node is a parsed pattern.
type node struct {
	op         operation
	class      class
	constraint constraint
	children   []*node
	min, max   int    // of a repeat
	prefers    traits // likewise
	group      int    // the number of a group, or 0 if it does not capture
}

func sequence(items ...*node) *node { return &node{op: opSequence, children: items} }

func (n *node) size() int {
	size := 1
	for _, child := range n.children {
		size += child.size()
	}
	return min(size*max(n.min, n.max, 1), maxSize+1)
}

// parser keeps its first error, and then finds the pattern at its end.
type parser struct {
	Flags
	rest   []rune
	groups int
	depth  int
	err    error
}

func parse(pattern []rune, flags Flags) (tree *node, groups int, err error) {
	p := &parser{Flags: flags, rest: pattern}
	if len(pattern) > maxSize {
		return nil, 0, errTooComplex
	}
	if p.prefixes(); p.otherDialect {
		p.fail(unsupported("the flag b or e"))
	}
	if p.literal {
		tree = sequence()
		for _, r := range p.rest {
			tree.children = append(tree.children, &node{class: p.character(r)})
		}
	} else if tree = p.choice(); len(p.rest) > 0 {
		p.fail(errParentheses)
	}
	if tree.size() > maxSize {
		p.fail(errTooComplex)
	}
	return tree, p.groups, p.err
}

func (p *parser) fail(err error) {
	if p.rest = nil; p.err == nil {
		p.err = err
	}
}

// peek gives 0 past the end.
func (p *parser) peek(i int) rune {
	if i >= len(p.rest) {
		return 0
	}
	return p.rest[i]
}

func (p *parser) next() rune {
	r := p.peek(0)
	p.rest = p.rest[min(1, len(p.rest)):]
	return r
}

func (p *parser) eat(ascii string) bool {
	for i, r := range ascii {
		if p.peek(i) != r {
			return false
		}
	}
	p.rest = p.rest[len(ascii):]
	return true
}

func (p *parser) skipPast(r rune) {
	for len(p.rest) > 0 && p.next() != r {
		continue
	}
}

// prefixes reads a director and embedded options.
func (p *parser) prefixes() {
	switch {
	case p.literal && (p.expanded || p.newlineStops || p.lineAnchors):
		p.fail(invalid("invalid argument to regex function"))
	case p.literal || p.eat("***="):
		p.literal = true
		return
	}
	if p.eat("***:"); !isAlpha(p.peek(2)) || !p.eat("(?") {
		return
	}
	for isAlpha(p.peek(0)) && p.set(p.peek(0)) {
		p.next()
	}
	if !p.eat(")") {
		p.fail(invalid("invalid embedded option"))
	}
}

func (p *parser) skipSpace() {
	for p.expanded && (isSpace(p.peek(0)) || p.peek(0) == '#') {
		if p.next() == '#' {
			p.skipPast('\n')
		}
	}
}

func (p *parser) skipComments() {
	for p.skipSpace(); p.eat("(?#"); p.skipSpace() {
		p.skipPast(')')
	}
}

func (p *parser) choice() *node {
	branches := []*node{p.branch()}
	for p.eat("|") {
		branches = append(branches, p.branch())
	}
	if len(branches) == 1 {
		return branches[0]
	}
	return &node{op: opChoice, children: branches}
}

func (p *parser) branch() *node {
	branch := sequence()
	for p.skipComments(); !slices.Contains([]rune{0, '|', ')'}, p.peek(0)); p.skipComments() {
		item := p.atom()
		if item.op != opConstraint {
			item = p.quantified(item)
		}
		branch.children = append(branch.children, item)
	}
	return branch
}

func constrained(c constraint) *node { return &node{op: opConstraint, constraint: c} }

func (p *parser) atom() *node {
	switch {
	case p.eat("[[:<:]]"):
		return constrained(wordStart)
	case p.eat("[[:>:]]"):
		return constrained(wordEnd)
	case p.startsBound():
		p.fail(errQuantifier)
	}
	r := p.next()
	switch r {
	case '*', '+', '?':
		p.fail(errQuantifier)
	case '^', '$':
		return p.anchor(r == '^')
	case '.':
		return &node{class: p.allBut(union())}
	case '[':
		return &node{class: p.bracket()}
	case '(':
		return p.group()
	case '\\':
		escaped, n := p.escape()
		if r = escaped; n != nil {
			return n
		}
	}
	return &node{class: p.character(r)}
}

func (p *parser) anchor(start bool) *node {
	switch {
	case start && p.lineAnchors:
		return constrained(lineStart)
	case start:
		return constrained(textStart)
	case p.lineAnchors:
		return constrained(lineEnd)
	}
	return constrained(textEnd)
}

func (p *parser) character(r rune) class {
	if p.foldCase {
		return casesOf(r)
	}
	return between(r, r)
}

func (p *parser) allBut(c class) class {
	if p.newlineStops {
		c = union(c, between('\n', '\n'))
	}
	return c.complement()
}

func (p *parser) group() *node {
	group := &node{op: opGroup}
	switch {
	case p.eat("?=") || p.eat("?!") || p.eat("?<=") || p.eat("?<!"):
		p.fail(unsupported("a lookahead or lookbehind"))
	case !p.eat("?:"):
		p.groups++
		group.group = p.groups
	}
	if p.depth++; p.depth > maxDepth {
		p.fail(errTooComplex)
	}
	group.children = []*node{p.choice()}
	if p.depth--; !p.eat(")") {
		p.fail(errParentheses)
	}
	return group
}

// startsBound tells a bound from a plain brace.
func (p *parser) startsBound() bool {
	ahead := *p
	if !ahead.eat("{") {
		return false
	}
	ahead.skipSpace()
	return isDigit(ahead.peek(0))
}

func (p *parser) quantified(atom *node) *node {
	repeat := &node{op: opRepeat, children: []*node{atom}, max: unbounded, prefers: longer}
	switch p.skipComments(); {
	case p.eat("*"):
	case p.eat("+"):
		repeat.min = 1
	case p.eat("?"):
		repeat.max = 1
	case p.startsBound():
		p.bound(repeat)
	default:
		return atom
	}
	if p.eat("?") && repeat.prefers != 0 {
		repeat.prefers = shorter
	}
	return repeat
}

func (p *parser) bound(repeat *node) {
	p.next()
	repeat.min = p.count()
	if !p.eat(",") {
		repeat.max, repeat.prefers = repeat.min, 0
	} else if p.skipSpace(); isDigit(p.peek(0)) {
		repeat.max = p.count()
	}
	switch {
	case len(p.rest) == 0:
		p.fail(invalid("braces {} not balanced"))
	case !p.eat("}") || repeat.max != unbounded && repeat.max < repeat.min:
		p.fail(errCount)
	}
}

func (p *parser) count() (n int) {
	for p.skipSpace(); isDigit(p.peek(0)); p.skipSpace() {
		if n = 10*n + digitValue(p.next()); n > maxRepeat {
			p.fail(errCount)
		}
	}
	return n
}
