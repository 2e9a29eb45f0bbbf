package optimize

import (
	"slices"

	"viewd/internal/expr"
	"viewd/internal/plan"
	"viewd/views/internal/facts"
	"viewd/views/internal/logical"
	"viewd/views/internal/simplify"
)

// pusher moves conditions towards the tables. Only conditions that cannot fail move,
// since further down they meet rows that they otherwise would not.
type pusher struct {
	logical.Copier
	known  facts.Analysis // nil until subqueries are gone
	shared map[plan.Node]bool
	done   map[plan.Node]plan.Node
}

// pushConditions leaves joins without keys.
func pushConditions(root plan.Node) plan.Node { return planJoins(root, nil) }

// planJoins also orders joins, and drops the aggregations whose groups are single rows.
func planJoins(root plan.Node, known facts.Analysis) plan.Node {
	p := &pusher{Copier: logical.Copier{}, known: known, shared: logical.Shared(root), done: map[plan.Node]plan.Node{}}
	return p.push(root, nil)
}

// push plans a node, filtered by conditions that cannot fail.
func (p *pusher) push(node plan.Node, conditions []*expr.Expr) plan.Node {
	if !p.shared[node] {
		return p.pushInto(node, conditions)
	}
	if p.done[node] == nil {
		p.done[node] = p.pushInto(node, nil)
	}
	return where(p.done[node], conditions)
}

func (p *pusher) pushInto(node plan.Node, conditions []*expr.Expr) plan.Node {
	var passed []*expr.Expr // the node's first columns, in terms of its input; nil for those that a condition cannot pass by
	switch n := node.(type) {
	case *plan.Filter, *plan.Join, *logical.OuterJoin:
		return p.joins(node, conditions)
	case *logical.Keyed:
		return p.push(n.Input, conditions)
	case *logical.Apply:
		below, above := through(conditions, expr.Columns(n.Input.Types()))
		return where(logical.Over(n, p.push(n.Input, below), p.push(n.Sub, nil)), above)
	case *plan.Aggregate:
		return p.aggregate(n, conditions)
	case *plan.Window:
		return p.window(n, conditions)
	case *plan.During:
		// Below it, an outer value could bring a recursion's rows, which a During cannot take.
		if i := slices.IndexFunc(conditions, onOuterRow); i >= 0 {
			return where(p.pushInto(n, slices.Delete(slices.Clone(conditions), i, i+1)), conditions[i:i+1])
		}
		if safe := logical.WithoutOverflow(n); !logical.CanFail(safe) {
			return p.push(n.Input, slices.Concat(conditions, clockConditions(safe)))
		}
		passed = expr.Columns(n.Types())
	case *plan.Project:
		passed = n.Exprs
	case *plan.TopK:
		passed = partitionColumns(n.Input, n.PartitionBy)
	case *plan.Expand:
		passed = expr.Columns(n.Input.Types())
	case *plan.Union, *plan.Negate, *plan.Repeat:
		passed = expr.Columns(n.Types())
	default:
		return where(p.Copy(node, func(input plan.Node) plan.Node { return p.push(input, nil) }), conditions)
	}
	below, above := through(conditions, passed)
	return where(p.Copy(node, func(input plan.Node) plan.Node { return p.push(input, below) }), above)
}

func (p *pusher) joins(node plan.Node, conditions []*expr.Expr) plan.Node {
	node = p.strengthen(node, conditions, 0)
	if outer, ok := node.(*logical.OuterJoin); ok {
		return p.outerJoin(outer, conditions)
	}
	node, outputs := p.opened(node)
	product := logical.FlattenUpTo(node, p.shared)
	product.Conditions = simplify.Conjuncts(slices.Concat(product.Conditions, inlineAll(conditions, outputs))...)
	if node = p.product(product); slices.EqualFunc(outputs, expr.Columns(node.Types()), (*expr.Expr).Equal) {
		return node
	}
	return &plan.Project{Input: node, Exprs: outputs}
}

func (p *pusher) product(product *logical.Product) plan.Node {
	if p.known != nil {
		product.Conditions = append(product.Conditions, implied(product)...)
		return newJoiner(product, anyCondition, p.push).ordered(p.known)
	}
	// Alone in a factor, an inequality with an outer value would pair each of its rows with every such value.
	return newJoiner(product, func(condition *expr.Expr) bool {
		_, equality := logical.Equality(condition)
		return equality || len(product.Factors) == 1 || onClock(condition) || !logical.Correlated(condition)
	}, p.push).asWritten()
}

func anyCondition(*expr.Expr) bool { return true }

func (p *pusher) aggregate(n *plan.Aggregate, conditions []*expr.Expr) plan.Node {
	if n.Scalar {
		return where(logical.Over(n, p.push(n.Input, nil)), conditions)
	}
	below, above := through(conditions, logical.Each(n.GroupBy, exact))
	input := p.push(n.Input, below)
	if p.known != nil && p.known.Of(input).Unique(n.GroupBy) {
		results := logical.Each(n.Calls, func(call plan.AggregateCall) *expr.Expr { return ofOneRow(call, p.known.Of(input)) })
		if !slices.Contains(results, nil) {
			return where(&plan.Project{Input: input, Exprs: slices.Concat(n.GroupBy, results)}, above)
		}
	}
	return where(logical.Over(n, input), above)
}

// ofOneRow is a call's result over a single row, or nil where that is not plain.
func ofOneRow(call plan.AggregateCall, input *facts.Facts) *expr.Expr {
	switch {
	case call.Func == plan.Count && input.NotNull(call.Arg):
		return logical.Bigint(1)
	case (call.Func == plan.Min || call.Func == plan.Max) && call.Arg.Type.Kind == call.Type.Kind:
		return call.Arg
	}
	return nil
}

// exact is e, or nil if its value can differ within a group, as 1.0 and 1.00 do.
func exact(e *expr.Expr) *expr.Expr {
	if logical.OneSpelling(e.Type) {
		return e
	}
	return nil
}

// partitionColumns gives the columns of input that are the same throughout a partition, and nil for the others.
func partitionColumns(input plan.Node, partitionBy []*expr.Expr) []*expr.Expr {
	same := make([]*expr.Expr, width(input))
	for _, e := range partitionBy {
		if e.Op == expr.OpColumn {
			same[e.Index] = exact(e)
		}
	}
	return same
}

// through rewrites the conditions that read only columns which a node passes on
// from its input. outputs gives the node's first columns, or nil for some.
func through(conditions, outputs []*expr.Expr) (below, above []*expr.Expr) {
	for _, condition := range conditions {
		passed, spare := true, maxGrowth
		condition.EachColumn(func(i int) { passed = passed && i < len(outputs) && outputs[i] != nil && cheap(outputs[i], &spare) })
		if passed {
			below = append(below, simplify.Conjuncts(logical.Inline(condition, outputs))...)
		} else {
			above = append(above, condition)
		}
	}
	return below, above
}

// maxGrowth bounds the operators that a condition takes on from one projection.
const maxGrowth = 16

// cheap reports whether e is logic that costs next to nothing to compute twice, of no more than spare operators.
func cheap(e *expr.Expr, spare *int) bool {
	if isFree(e) {
		return true
	}
	*spare--
	logic := e.Op == expr.OpAnd || e.Op == expr.OpOr || e.Op == expr.OpCoalesce || logical.IsComparison(e) ||
		e.Op == expr.OpCall && (e.Name == expr.NotName || e.Name == expr.IsNullName)
	return logic && *spare >= 0 && !slices.ContainsFunc(e.Args, func(arg *expr.Expr) bool { return !cheap(arg, spare) })
}

func isFree(e *expr.Expr) bool { return e.Op == expr.OpColumn || e.Op == expr.OpConst }
