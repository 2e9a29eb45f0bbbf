package optimize

import (
	"slices"

	"viewd/internal/expr"
	"viewd/internal/plan"
	"viewd/views/internal/facts"
	"viewd/views/internal/logical"
)

// joiner orders the joins of a product. It merges two parts at a time, taking the
// best link between any two, and among equals the parts that were written first.
type joiner struct {
	*logical.Product
	known   facts.Analysis
	parts   []*part // by factor; a merged part stands for each of its factors
	pending []*conjunct
}

// part is some factors, joined.
type part struct {
	node     plan.Node
	first    int   // factor
	columns  []int // the product's, in the node's order
	filtered bool  // whether some factor has a condition of its own
}

// conjunct is a condition that is still to be placed.
type conjunct struct {
	condition *expr.Expr
	canFail   bool
	factors   []int
	sides     [2][]int // the factors of each side, if it is an equality
}

// link is how a condition ties two parts together, worst first.
type link int

const (
	unlinked link = iota
	byCondition
	byFallibleKey
	byKey
	byUniqueKey    // of one side, so that the other's rows do not multiply
	byNarrowingKey // the same, of a filtered side, so that they become fewer
)

// newJoiner hands each factor to planFactor with the conditions that are its alone and may move.
func newJoiner(product *logical.Product, mayMove func(*expr.Expr) bool, planFactor func(plan.Node, []*expr.Expr) plan.Node) *joiner {
	j := &joiner{Product: product}
	local := make([][]*expr.Expr, len(j.Factors))
	for _, condition := range j.Conditions {
		c := j.newConjunct(condition)
		if c.canFail || len(c.factors) > 1 || !mayMove(condition) {
			j.pending = append(j.pending, c)
			continue
		}
		factor := append(c.factors, 0)[0]
		local[factor] = append(local[factor], logical.Shift(condition, -j.Starts[factor]))
	}
	for i, factor := range j.Factors {
		single := &part{node: planFactor(factor, local[i]), first: i, filtered: len(local[i]) > 0}
		for column := j.Starts[i]; column < j.Starts[i+1]; column++ {
			single.columns = append(single.columns, column)
		}
		j.parts = append(j.parts, single)
	}
	return j
}

// asWritten leaves the factors in their order, and the other conditions above them all.
func (j *joiner) asWritten() plan.Node {
	factors := logical.Each(j.parts, func(p *part) plan.Node { return p.node })
	return where(logical.Cross(factors...), logical.Each(j.pending, func(c *conjunct) *expr.Expr { return c.condition }))
}

func (j *joiner) ordered(known facts.Analysis) plan.Node {
	j.known = known
	types := slices.Concat(logical.Each(j.Factors, plan.Node.Types)...)
	for range len(j.Factors) - 1 {
		j.merge(j.bestPair())
	}
	whole := j.parts[0]
	j.apply(whole, func(*conjunct) bool { return true })
	if slices.IsSorted(whole.columns) {
		return whole.node
	}
	return &plan.Project{Input: whole.node, Exprs: logical.Each(expr.Columns(types), whole.localize)}
}

func (j *joiner) newConjunct(condition *expr.Expr) *conjunct {
	c := &conjunct{condition: condition, canFail: canFail(condition), factors: j.factorsOf(condition)}
	if key, ok := logical.Equality(condition); ok {
		c.sides = [2][]int{j.factorsOf(key.Left), j.factorsOf(key.Right)}
	}
	return c
}

func (j *joiner) factorsOf(e *expr.Expr) []int {
	var factors []int
	e.EachColumn(func(column int) { factors = append(factors, j.FactorOf(column)) })
	slices.Sort(factors)
	return slices.Compact(factors)
}

func (p *part) localize(e *expr.Expr) *expr.Expr {
	return logical.Renumber(e, func(column int) int { return slices.Index(p.columns, column) })
}

// holder is the one part that holds all of some factors, or nil.
func (j *joiner) holder(factors []int) *part {
	if len(factors) == 0 || slices.ContainsFunc(factors, func(f int) bool { return j.parts[f] != j.parts[factors[0]] }) {
		return nil
	}
	return j.parts[factors[0]]
}

// linkOf gives two parts that a condition ties together, the earlier first.
func (j *joiner) linkOf(c *conjunct) (left, right *part, how link) {
	left, right, how = j.holder(c.sides[0]), j.holder(c.sides[1]), byKey
	if c.canFail {
		how = byFallibleKey
	}
	if left == nil || right == nil || left == right {
		other := slices.IndexFunc(c.factors, func(f int) bool { return j.parts[f] != j.parts[c.factors[0]] })
		if other < 0 {
			return nil, nil, unlinked
		}
		left, right, how = j.parts[c.factors[0]], j.parts[c.factors[other]], byCondition
	}
	if left.first > right.first {
		return right, left, how
	}
	return left, right, how
}

func (j *joiner) bestPair() (left, right *part, best link) {
	left = j.parts[0]
	right = j.parts[slices.IndexFunc(j.parts, func(p *part) bool { return p != left })]
	keys := j.keysBetween()
	for _, c := range j.pending {
		l, r, how := j.linkOf(c)
		if how == byKey {
			how = max(j.onto(l, keys[[2]*part{l, r}]), j.onto(r, keys[[2]*part{r, l}]))
		}
		if how > best || how == best && how != unlinked && (l.first < left.first || l == left && r.first < right.first) {
			left, right, best = l, r, how
		}
	}
	return left, right, min(best, byKey)
}

// keysBetween gives, for each two parts that equalities link, the first's sides of those.
func (j *joiner) keysBetween() map[[2]*part][]*expr.Expr {
	keys := map[[2]*part][]*expr.Expr{}
	for _, c := range j.pending {
		if _, _, how := j.linkOf(c); how == byKey {
			for side, e := range c.condition.Args {
				pair := [2]*part{j.holder(c.sides[side]), j.holder(c.sides[1-side])}
				keys[pair] = append(keys[pair], pair[0].localize(e))
			}
		}
	}
	return keys
}

// onto rates a join onto these keys of a part.
func (j *joiner) onto(p *part, keys []*expr.Expr) link {
	switch {
	case !j.known.Of(p.node).Unique(keys):
		return byKey
	case p.filtered:
		return byNarrowingKey
	}
	return byUniqueKey
}

func (j *joiner) merge(left, right *part, how link) {
	var keys []plan.JoinKey
	for _, c := range slices.Clone(j.pending) {
		if l, r, linked := j.linkOf(c); l != left || r != right || linked != how || how < byFallibleKey {
			continue
		}
		if how == byFallibleKey {
			// Without this key the join would be a cross product. It is computed for
			// every row of a side, so first come the earlier conditions that may guard it.
			// Further ones that can fail wait, since this one may guard them.
			if len(keys) > 0 {
				break
			}
			j.applyBefore(c, left, right)
		}
		keys = append(keys, j.takeKey(c, left, right))
	}
	merged := &part{
		node:  &plan.Join{Left: left.node, Right: right.node, Keys: keys},
		first: left.first, columns: slices.Concat(left.columns, right.columns), filtered: left.filtered || right.filtered,
	}
	for factor, p := range j.parts {
		if p == left || p == right {
			j.parts[factor] = merged
		}
	}
	j.apply(merged, func(c *conjunct) bool { return !c.canFail && j.holder(c.factors) == merged })
}

func (j *joiner) applyBefore(key *conjunct, sides ...*part) {
	earlier := slices.Clone(j.pending[:slices.Index(j.pending, key)])
	for _, side := range sides {
		j.apply(side, func(c *conjunct) bool { return slices.Contains(earlier, c) && j.holder(c.factors) == side })
	}
}

func (j *joiner) takeKey(c *conjunct, left, right *part) plan.JoinKey {
	j.pending = slices.DeleteFunc(j.pending, func(other *conjunct) bool { return other == c })
	key, _ := logical.Equality(c.condition)
	if j.holder(c.sides[0]) != left {
		key.Left, key.Right = key.Right, key.Left
	}
	key.Left, key.Right = left.localize(key.Left), right.localize(key.Right)
	return key
}

// apply filters a part by the pending conditions that are ready, in their order.
func (j *joiner) apply(p *part, ready func(*conjunct) bool) {
	var conditions []*expr.Expr
	var waiting []*conjunct
	for _, c := range j.pending {
		if ready(c) {
			conditions = append(conditions, p.localize(c.condition))
		} else {
			waiting = append(waiting, c)
		}
	}
	p.node, j.pending = where(p.node, conditions), waiting
}
