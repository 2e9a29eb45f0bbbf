package optimize

import (
	"slices"

	"viewd/internal/expr"
	"viewd/internal/plan"
	"viewd/views/internal/logical"
)

// pruner drops the columns that nothing reads.
type pruner struct {
	copier
	wanted map[plan.Node][]int // by any reader; in order once all have asked
	done   map[plan.Node]narrowed
}

// narrowed is a node with some of its columns, all the wanted ones among them.
type narrowed struct {
	node    plan.Node
	columns []int // in order
}

func prune(root plan.Node) plan.Node {
	p := &pruner{copier: copier{}, wanted: map[plan.Node][]int{root: allColumns(root)}, done: map[plan.Node]narrowed{}}
	for _, n := range slices.Backward(logical.Walk(root)) {
		p.wanted[n] = sorted(p.wanted[n])
		for i, input := range n.Inputs() {
			p.wanted[input] = append(p.wanted[input], p.reads(n, i)...)
		}
	}
	return p.whole(root)
}

func allColumns(n plan.Node) []int { return columnsRead(expr.Columns(n.Types())) }

func sorted(columns []int) []int { return slices.Compact(slices.Sorted(slices.Values(columns))) }

func columnsRead(exprs []*expr.Expr) []int {
	var columns []int
	for _, e := range exprs {
		e.EachColumn(func(column int) { columns = append(columns, column) })
	}
	return sorted(columns)
}

func pick[T any](items []T, indexes []int) []T {
	return each(indexes, func(i int) T { return items[i] })
}

// split divides columns at a boundary, and counts those past it from there.
func split(columns []int, boundary int) (before, after []int) {
	i, _ := slices.BinarySearch(columns, boundary)
	return columns[:i], each(columns[i:], func(c int) int { return c - boundary })
}

// reads lists the columns of one of its inputs that a node needs.
func (p *pruner) reads(node plan.Node, input int) []int {
	wanted := p.wanted[node]
	switch n := node.(type) {
	case *plan.Project:
		return columnsRead(pick(n.Exprs, wanted))
	case *plan.Filter:
		return sorted(slices.Concat(wanted, columnsRead(n.Conditions)))
	case *plan.Join:
		left, right := split(wanted, len(n.Left.Types()))
		keys := each(n.Keys, func(k plan.JoinKey) *expr.Expr { return [...]*expr.Expr{k.Left, k.Right}[input] })
		return sorted(slices.Concat([...][]int{left, right}[input], columnsRead(keys)))
	case *plan.Aggregate:
		_, calls := split(wanted, len(n.GroupBy))
		args := each(pick(n.Calls, calls), func(c plan.AggregateCall) *expr.Expr { return c.Arg })
		return columnsRead(slices.Concat(n.GroupBy, args))
	case *plan.Union, *plan.Negate:
		return wanted
	}
	return allColumns(node.Inputs()[input])
}

func (n narrowed) localize(e *expr.Expr) *expr.Expr {
	return logical.Renumber(e, func(column int) int {
		i, _ := slices.BinarySearch(n.columns, column)
		return i
	})
}

// exactly is a node with just these columns.
func (p *pruner) exactly(node plan.Node, columns []int) narrowed {
	n := p.narrow(node)
	if len(n.columns) == len(columns) {
		return n
	}
	exprs := each(pick(expr.Columns(node.Types()), columns), n.localize)
	return narrowed{&plan.Project{Input: n.node, Exprs: exprs}, columns}
}

func (p *pruner) whole(node plan.Node) plan.Node { return p.narrow(node).node }

func (p *pruner) narrow(node plan.Node) narrowed {
	if _, done := p.done[node]; !done {
		p.done[node] = p.rebuild(node, p.wanted[node])
	}
	return p.done[node]
}

func (p *pruner) rebuild(node plan.Node, wanted []int) narrowed {
	switch n := node.(type) {
	case *plan.Scan:
		scan := &plan.Scan{Table: n.Table, Columns: pick(n.Columns, wanted)}
		for _, column := range scan.Columns {
			scan.Table.Columns[column].Used = true
		}
		return narrowed{scan, wanted}
	case *plan.Values:
		rows := each(n.Rows, func(cells []*expr.Expr) []*expr.Expr { return pick(cells, wanted) })
		return narrowed{&plan.Values{Columns: pick(n.Columns, wanted), Rows: rows}, wanted}
	case *plan.Project:
		input := p.narrow(n.Input)
		return narrowed{&plan.Project{Input: input.node, Exprs: each(pick(n.Exprs, wanted), input.localize)}, wanted}
	case *plan.Filter:
		input := p.narrow(n.Input)
		return narrowed{logical.Where(input.node, each(n.Conditions, input.localize)...), input.columns}
	case *plan.Join:
		return p.rebuildJoin(n)
	case *plan.Aggregate:
		return p.rebuildAggregate(n, wanted)
	case *plan.Union:
		parts := each(n.Parts, func(part plan.Node) plan.Node { return p.exactly(part, wanted).node })
		return narrowed{&plan.Union{Columns: pick(n.Columns, wanted), Parts: parts}, wanted}
	case *plan.Negate:
		return narrowed{&plan.Negate{Input: p.exactly(n.Input, wanted).node}, wanted}
	}
	return narrowed{p.copy(node, p.whole), allColumns(node)}
}

// rebuildJoin gives each side just the columns that it needs, since both are stored.
func (p *pruner) rebuildJoin(n *plan.Join) narrowed {
	left, right := p.exactly(n.Left, p.reads(n, 0)), p.exactly(n.Right, p.reads(n, 1))
	keys := each(n.Keys, func(k plan.JoinKey) plan.JoinKey {
		return plan.JoinKey{Left: left.localize(k.Left), Right: right.localize(k.Right), NullsMatch: k.NullsMatch}
	})
	boundary := len(n.Left.Types())
	columns := slices.Concat(left.columns, each(right.columns, func(c int) int { return c + boundary }))
	return narrowed{&plan.Join{Left: left.node, Right: right.node, Keys: keys}, columns}
}

func (p *pruner) rebuildAggregate(n *plan.Aggregate, wanted []int) narrowed {
	_, calls := split(wanted, len(n.GroupBy))
	if n.Scalar && len(calls) == 0 {
		return narrowed{node: logical.OneRow()}
	}
	input := p.narrow(n.Input)
	rebuilt := &plan.Aggregate{Input: input.node, GroupBy: each(n.GroupBy, input.localize), Calls: pick(n.Calls, calls), Scalar: n.Scalar}
	for i, call := range rebuilt.Calls {
		rebuilt.Calls[i].Arg = input.localize(call.Arg)
	}
	return narrowed{rebuilt, sorted(slices.Concat(allColumns(n)[:len(n.GroupBy)], wanted))}
}
