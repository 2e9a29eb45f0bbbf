package bind

import (
	"slices"

	pg "github.com/pganalyze/pg_query_go/v6"

	"viewd/internal/expr"
	"viewd/internal/plan"
	"viewd/views/internal/logical"
)

func (b *block) groupBy(items []*pg.Node) ([]*expr.Expr, error) {
	var groups []*expr.Expr
	for _, item := range flattenRows(items) {
		value, err := b.groupItem(item)
		if err != nil {
			return nil, err
		}
		if !slices.ContainsFunc(groups, value.Equal) {
			groups = append(groups, value)
		}
	}
	return groups, nil
}

// flattenRows reads (a, b) as a, b.
func flattenRows(items []*pg.Node) []*pg.Node {
	var flat []*pg.Node
	for _, item := range items {
		if r := item.GetRowExpr(); r.GetRowFormat() == pg.CoercionForm_COERCE_IMPLICIT_CAST {
			flat = append(flat, flattenRows(r.Args)...)
		} else {
			flat = append(flat, item)
		}
	}
	return flat
}

// groupItem prefers an input column to an output column of the same name.
func (b *block) groupItem(item *pg.Node) (*expr.Expr, error) {
	if name, bare := bareName(item); !bare || named(b.scope.columns, name) == nil {
		listed, err := b.listed(item, "GROUP BY")
		if err != nil {
			return nil, err
		}
		if listed != nil {
			if at, found := b.findAggregate(listed.value); found {
				return nil, b.mistakef(at, "aggregate functions are not allowed in GROUP BY")
			}
			listed.value = typed(listed.value)
			return listed.value, nil
		}
	}
	value, err := b.barring("GROUP BY", item)
	if err != nil {
		return nil, err
	}
	return typed(value), nil
}

// operands lists what e is computed from, in the block's own row.
func (b *block) operands(e *expr.Expr) []*expr.Expr {
	if sub := b.slotOf(e).subquery; sub != nil {
		return sub.probes
	}
	return e.Args
}

func (b *block) findAggregate(e *expr.Expr) (at int32, found bool) {
	if s := b.slotOf(e); s.aggregate != nil {
		return s.at, true
	}
	for _, operand := range b.operands(e) {
		if at, found := b.findAggregate(operand); found {
			return at, true
		}
	}
	return 0, false
}

func (b *block) hasAggregates() bool {
	return slices.ContainsFunc(b.slots, func(s slot) bool { return s.aggregate != nil })
}

// grouping is what a group has one value of: the GROUP BY expressions, and then
// the columns in use that a primary key among them determines.
type grouping struct {
	*block
	origins   []origin
	values    []*expr.Expr
	unchecked bool // one of those keys is a diff table's
}

// group aggregates a stage's rows, and returns the stage that reads the groups.
func (b *block) group(rows *stage, c *clauses) (*stage, error) {
	g := grouping{block: b, origins: c.from.origins, values: slices.Clone(c.groupBy)}
	for _, t := range slices.Concat(b.targets, c.unlisted) {
		if err := g.cover(t.value, t.at); err != nil {
			return nil, err
		}
	}
	node := &plan.Aggregate{Scalar: len(g.values) == 0}
	for _, value := range g.values {
		filled, err := rows.fill(value)
		if err != nil {
			return nil, err
		}
		node.GroupBy = append(node.GroupBy, filled)
	}
	computed := g.values
	for i, s := range b.slots {
		if s.aggregate == nil {
			continue
		}
		call := *s.aggregate
		var err error
		if call.Arg, err = rows.fill(call.Arg); err != nil {
			return nil, err
		}
		node.Calls, computed = append(node.Calls, call), append(computed, expr.Column(firstSlot+i, call.Type))
	}
	node.Input = rows.node
	groups := b.newStage(node)
	if groups.computed = computed; len(g.values) > len(c.groupBy) {
		groups.node = &logical.Keyed{Input: node, Width: len(c.groupBy), Unchecked: g.unchecked}
	}
	return groups, nil
}

// cover makes sure that e has one value in each group.
func (g *grouping) cover(e *expr.Expr, at int32) error {
	if indexOf(g.values, e) >= 0 {
		return nil
	}
	if e.Op == expr.OpColumn && e.Index < firstSlot {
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
		return indexOf(g.values, expr.Column(column.Index-from.index+keyColumn, from.table.Columns[keyColumn].Type)) < 0
	}
	if from.table == nil || len(from.table.Key) == 0 || slices.ContainsFunc(from.table.Key, ungrouped) {
		if mention, ok := g.mentions[column]; ok {
			at = mention
		}
		return g.mistakef(at, "column %q must appear in the GROUP BY clause or be used in an aggregate function", from.label)
	}
	g.values = append(g.values, expr.Column(column.Index, from.table.Columns[from.index].Type))
	g.unchecked = g.unchecked || !from.table.Envelope.Keyed()
	return nil
}

func indexOf(values []*expr.Expr, e *expr.Expr) int { return slices.IndexFunc(values, e.Equal) }
