package bind

import (
	"fmt"
	"slices"

	"viewd/internal/expr"
	"viewd/internal/plan"
	"viewd/views/internal/logical"
)

func (b *block) hasAggregates() bool { return slices.ContainsFunc(b.slots, slot.isAggregate) }

func (b *block) allowsAggregates() bool {
	return b.clause == selectList || b.clause == havingClause || b.clause == windowClause
}

// grouping is what a group has one value of: the GROUP BY expressions, and then
// the columns in use that a primary key among them determines.
type grouping struct {
	*block
	by         *groupBy
	origins    []origin
	dependents []*expr.Expr
	unchecked  bool // one of those keys is a diff table's
}

// group aggregates a stage's rows, and returns the stage that reads the groups.
func (b *block) group(rows *stage, c *clauses) (*stage, error) {
	g := grouping{block: b, by: c.groupBy, origins: c.from.origins}
	for _, t := range slices.Concat(b.targets, c.ending.unlisted, []target{c.having}) {
		if err := g.cover(t.value, t.at); err != nil {
			return nil, err
		}
	}
	written := slices.Concat(g.by.values, g.dependents)
	all := &plan.Aggregate{GroupBy: rows.fillAll(written, nil), Scalar: len(written) == 0}
	var groupings []slot
	var masks []*expr.Expr
	for i, s := range b.slots {
		if s.grouping {
			groupings, masks = append(groupings, s), append(masks, expr.Column(firstSlot+i, integerType))
		} else if s.aggregate != nil {
			all.Calls, written = append(all.Calls, rows.fillAggregate(*s.aggregate)), append(written, expr.Column(firstSlot+i, s.aggregate.Type))
		}
	}
	all.Input = rows.node
	groups := b.newStage(all)
	if len(g.by.sets) > 1 || len(groupings) > 0 {
		groups.node, written = g.eachSet(all, groupings), slices.Insert(written, len(g.by.values), masks...)
	}
	if (len(g.by.sets) > 1 || len(g.dependents) > 0) && g.tellsSetsApart(groupings) {
		width := len(g.by.values)
		if len(g.by.sets) > 1 {
			width += len(masks)
		}
		groups.node = &logical.Keyed{Input: groups.node, Width: width, Unchecked: g.unchecked}
	}
	for i, value := range expr.Columns(groups.node.Types()) {
		groups.bind(written[i], value)
	}
	return groups, rows.err
}

// eachSet aggregates once for every grouping set. A row holds the clause's values, NULL where
// its set lacks them, then the result of each grouping(), then the rest of all's columns.
func (g *grouping) eachSet(all *plan.Aggregate, groupings []slot) plan.Node {
	union, shared := &plan.Union{}, logical.Extend(all.Input)
	for _, set := range g.by.sets {
		groups := &plan.Aggregate{Input: shared, Calls: all.Calls, Scalar: len(set) == 0}
		part := &plan.Project{Input: groups}
		for i, value := range all.GroupBy[:len(g.by.values)] {
			if at, in := slices.BinarySearch(set, i); in {
				groups.GroupBy, part.Exprs = append(groups.GroupBy, value), append(part.Exprs, expr.Column(at, value.Type))
			} else {
				part.Exprs = append(part.Exprs, null(value.Type))
			}
		}
		for _, s := range groupings {
			part.Exprs = append(part.Exprs, integer(g.by.mask(set, s.operands), integerType))
		}
		groups.GroupBy = append(groups.GroupBy, all.GroupBy[len(g.by.values):]...)
		part.Exprs = append(part.Exprs, expr.Columns(groups.Types())[len(set):]...)
		union.Parts, union.Columns = append(union.Parts, part), part.Types()
	}
	if len(union.Parts) == 1 {
		return union.Parts[0]
	}
	return union
}

// tellsSetsApart reports whether no two sets agree on every grouping().
func (g *grouping) tellsSetsApart(groupings []slot) bool {
	seen := map[string]bool{}
	for _, set := range g.by.sets {
		var masks []byte
		for _, s := range groupings {
			masks = fmt.Appendln(masks, g.by.mask(set, s.operands))
		}
		seen[string(masks)] = true
	}
	return len(seen) == len(g.by.sets)
}

// cover makes sure that e, if there is one, has one value in each group.
func (g *grouping) cover(e *expr.Expr, at int32) error {
	if e == nil || indexOf(g.by.values, e) >= 0 || indexOf(g.dependents, e) >= 0 {
		return nil
	}
	switch s := g.slotOf(e); {
	case s.grouping && slices.ContainsFunc(s.operands, func(arg *expr.Expr) bool { return indexOf(g.by.values, arg) < 0 }):
		return g.mistakef(s.at, "arguments to GROUPING must be grouping expressions of the associated query level")
	case s.isAggregate():
		return nil
	case e.Op == expr.OpColumn && e.Index < firstSlot:
		return g.addDependent(e, at)
	}
	for _, operand := range g.operands(e) {
		if err := g.cover(operand, at); err != nil {
			return err
		}
	}
	return nil
}

func (g *grouping) addDependent(column *expr.Expr, at int32) error {
	from := g.origins[column.Index]
	ungrouped := func(keyColumn int) bool {
		i := indexOf(g.by.values, expr.Column(column.Index-from.index+keyColumn, from.table.Columns[keyColumn].Type))
		return slices.ContainsFunc(g.by.sets, func(set groupingSet) bool { return !slices.Contains(set, i) })
	}
	if from.table == nil || len(from.table.Key) == 0 || slices.ContainsFunc(from.table.Key, ungrouped) {
		if mention, ok := g.mentions[column]; ok {
			at = mention
		}
		return g.mistakef(at, "column %q must appear in the GROUP BY clause or be used in an aggregate function", from.label)
	}
	g.dependents = append(g.dependents, expr.Column(column.Index, from.table.Columns[from.index].Type))
	g.unchecked = g.unchecked || !from.table.Envelope.Keyed()
	return nil
}

func indexOf(values []*expr.Expr, e *expr.Expr) int { return slices.IndexFunc(values, e.Equal) }
