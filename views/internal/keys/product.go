package keys

import (
	"slices"

	"viewd/internal/expr"
	"viewd/internal/row"
	"viewd/views/internal/logical"
)

// product reasons about an inner join. A row of it is one row of each factor, so
// its key is the keys of some factors whose rows determine all the others'.
type product struct {
	*logical.Product
	*facts
	factorKeys [][][]int // in the product's columns
	pins       []pin
}

// pin says that a column equals an expression over some factors, or over none.
type pin struct {
	column  int
	factors []int
}

func (a analysis) ofProduct(flat *logical.Product) *facts {
	p := &product{Product: flat, facts: newFacts(flat.Width())}
	for i, factor := range flat.Factors {
		f, start := a.of(factor), flat.Starts[i]
		copy(p.class[start:], shifted(f.class, start))
		var keys [][]int
		for _, key := range f.keys {
			keys = append(keys, shifted(key, start))
		}
		p.factorKeys = append(p.factorKeys, keys)
	}
	for _, condition := range flat.Conditions {
		if equal, ok := logical.Equality(condition); ok {
			p.equate(equal.Left, equal.Right)
		}
	}
	// A filter that pins a whole key to constants comes second, so that it does not change the key.
	for _, constantsSuffice := range []bool{false, true} {
		for favourite := range min(len(flat.Factors), maxKeys) {
			p.addKeys(p.roots(favourite, constantsSuffice))
		}
	}
	return p.facts
}

func shifted(columns []int, by int) []int {
	moved := make([]int, len(columns))
	for i, c := range columns {
		moved[i] = c + by
	}
	return moved
}

func (p *product) equate(left, right *expr.Expr) {
	left, right = unwidened(left), unwidened(right)
	if left.Op != expr.OpColumn {
		left, right = right, left
	}
	switch {
	case left.Op != expr.OpColumn:
	case right.Op == expr.OpColumn:
		a, b := p.class[left.Index], p.class[right.Index]
		for i, class := range p.class {
			if class == max(a, b) {
				p.class[i] = min(a, b)
			}
		}
	default:
		pinned := pin{column: left.Index}
		right.EachColumn(func(column int) { pinned.factors = append(pinned.factors, p.FactorOf(column)) })
		p.pins = append(p.pins, pinned)
	}
}

// unwidened strips casts from an integer to a type that holds its every value exactly.
func unwidened(e *expr.Expr) *expr.Expr {
	widths := []row.Kind{row.Int2, row.Int4, row.Int8, row.Numeric}
	for e.Op == expr.OpCast && !e.Type.Modified {
		from := slices.Index(widths, e.Args[0].Type.Kind)
		if from < 0 || slices.Index(widths, e.Type.Kind) < from {
			break
		}
		e = e.Args[0]
	}
	return e
}

// roots drops every factor that the remaining ones determine: from the last to
// the first, and the favourite after all the others.
func (p *product) roots(favourite int, constantsSuffice bool) []bool {
	roots := slices.Repeat([]bool{true}, len(p.Factors))
	try := func(factor int) {
		roots[factor] = false
		roots[factor] = !slices.Contains(roots, true) || !p.determines(roots, factor, constantsSuffice)
	}
	for factor := range slices.Backward(p.Factors) {
		if factor != favourite {
			try(factor)
		}
	}
	try(favourite)
	return roots
}

// determines reports whether a row of each of the roots leaves at most one row of the wanted factor.
func (p *product) determines(roots []bool, wanted int, constantsSuffice bool) bool {
	known := slices.Clone(roots)
	joined, constant := make([]bool, p.Width()), make([]bool, p.Width()) // by class
	open := func(column int) bool { return !joined[p.class[column]] && !constant[p.class[column]] }
	fixed := func(key []int) bool {
		return !slices.ContainsFunc(key, open) &&
			(constantsSuffice || len(key) == 0 || slices.ContainsFunc(key, func(c int) bool { return joined[p.class[c]] }))
	}
	learn := func(factor int) {
		known[factor] = true
		for _, class := range p.class[p.Starts[factor]:p.Starts[factor+1]] {
			joined[class] = true
		}
	}
	for factor, root := range roots {
		if root {
			learn(factor)
		}
	}
	for progress := true; progress && !known[wanted]; {
		progress = false
		for _, pinned := range p.pins {
			if len(pinned.factors) == 0 {
				constant[p.class[pinned.column]] = true
			} else if !slices.ContainsFunc(pinned.factors, func(factor int) bool { return !known[factor] }) {
				joined[p.class[pinned.column]] = true
			}
		}
		for factor, keys := range p.factorKeys {
			if !known[factor] && slices.ContainsFunc(keys, fixed) {
				learn(factor)
				progress = true
			}
		}
	}
	return known[wanted]
}

// addKeys adds each way of taking one key from every root, less the columns that equal an earlier root's.
func (p *product) addKeys(roots []bool) {
	combined := [][]int{nil}
	for factor, root := range roots {
		if !root {
			continue
		}
		var longer [][]int
		for _, prefix := range combined {
			for _, key := range p.factorKeys[factor] {
				fresh := slices.DeleteFunc(slices.Clone(key), func(c int) bool { return p.covers(prefix, []int{c}) })
				longer = append(longer, slices.Concat(prefix, fresh))
			}
		}
		combined = longer[:min(len(longer), maxKeys)]
	}
	for _, key := range combined {
		p.add(key)
	}
}
