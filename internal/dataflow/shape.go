package dataflow

import (
	"fmt"
	"slices"

	"viewd/internal/plan"
)

// shape is what must be known about a recursion before its operators can be built,
// since they are named after it and placed in it.
type shape struct {
	id   identity
	free []*plan.Recursion // the enclosing recursions whose variables it reads
}

type shapes struct {
	tables declaredTables
	nodes  map[plan.Node]shape
	levels map[*plan.Recursion]int
}

func newShapes(tables declaredTables) shapes {
	return shapes{tables: tables, nodes: map[plan.Node]shape{}, levels: map[*plan.Recursion]int{}}
}

// level names a recursion's variables: it is above that of every enclosing recursion
// whose variables it reads. So it is the same wherever, and by whichever view, it is met first.
func (s *shapes) level(r *plan.Recursion) int {
	level, known := s.levels[r]
	if known {
		return level
	}
	seen, inside := map[plan.Node]bool{}, map[*plan.Recursion]bool{r: true}
	for todo := slices.Clone(r.Bodies); len(todo) > 0; todo = todo[1:] {
		if seen[todo[0]] {
			continue
		}
		seen[todo[0]], todo = true, append(todo, todo[0].Inputs()...)
		switch node := todo[0].(type) {
		case *plan.Fixpoint:
			inside[node.Recursion] = true
		case *plan.Variable:
			if !inside[node.Recursion] {
				level = max(level, s.level(node.Recursion)+1)
			}
		}
	}
	s.levels[r] = level
	return level
}

func (s *shapes) recursion(r *plan.Recursion) shape {
	whole := s.combine(identify("recursion").numbers(s.level(r), r.MaxIterations, int(r.MaxBytes)), r.Bodies)
	whole.free = slices.DeleteFunc(whole.free, func(other *plan.Recursion) bool { return other == r })
	return whole
}

func (s *shapes) combine(id recipe, inputs []plan.Node) (whole shape) {
	for _, input := range inputs {
		part, known := s.nodes[input]
		if !known {
			part = s.node(input)
			s.nodes[input] = part
		}
		id = id.from(part.id)
		for _, r := range part.free {
			if !slices.Contains(whole.free, r) {
				whole.free = append(whole.free, r)
			}
		}
	}
	whole.id = id.done()
	return whole
}

func (s *shapes) node(node plan.Node) shape {
	var id recipe
	switch node := node.(type) {
	case *plan.Variable:
		return shape{identify("variable").numbers(s.level(node.Recursion), node.Index).done(), []*plan.Recursion{node.Recursion}}
	case *plan.Fixpoint:
		inner := s.recursion(node.Recursion)
		return shape{identify("fixpoint").from(inner.id).numbers(node.Index).done(), inner.free}
	case *plan.Scan:
		table := s.tables[node.Table.Name]
		id = identify("scan").from(table.rows.done()).exprs(table.fields(node.Columns)...)
	case *plan.Values:
		id = identify("values")
		for _, values := range node.Rows {
			id = id.exprs(values...)
		}
	case *plan.Project:
		id = identify("project").exprs(node.Exprs...)
	case *plan.Filter:
		id = identify("filter").exprs(node.Conditions...)
	case *plan.Join:
		id = identify("join").numbers(len(node.Keys))
		for _, key := range node.Keys {
			id = id.exprs(key.Left, key.Right).flags(key.NullsMatch)
		}
	case *plan.Aggregate:
		id = identify("aggregate").exprs(node.GroupBy...).calls(node.Calls).flags(node.Scalar)
	case *plan.Union:
		id = identify("union")
	case *plan.Negate:
		id = identify("negate")
	case *plan.TopK:
		id = identify("top").exprs(node.PartitionBy...).sortKeys(node.OrderBy).numbers(int(node.Offset), int(node.Limit)).flags(node.WithTies)
	case *plan.Window:
		id = identify("window").exprs(node.PartitionBy...).sortKeys(node.OrderBy).windowCalls(node.Calls)
	case *plan.Expand:
		id = identify("expand").text(node.Call.Name).exprs(node.Call.Args...).flags(node.Ordinality)
	case *plan.Repeat:
		id = identify("repeat")
	case *plan.During:
		id = identify("during").exprs(node.From, node.Until)
	default:
		panic(fmt.Sprintf("dataflow: no shape for %T", node))
	}
	return s.combine(id, node.Inputs())
}
