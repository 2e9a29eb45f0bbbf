package bind

import (
	"fmt"
	"slices"

	"viewd/internal/expr"
	"viewd/internal/plan"
	"viewd/views/internal/outer"
)

// correlation is how a subquery reads one enclosing row: through expr.Outer with its name.
// One without a name is a block's way to its own row.
type correlation struct {
	name  string
	scope *scope
	read  bool
	at    int32 // where it was last read

	// For a subquery in an expression, the columns of the row that it meets are not known
	// until a stage fills its slot. Until then an Outer's index counts params.
	block  *block
	params []*expr.Expr
}

// newName is a name for an Apply that no other in the pipeline has.
func (s *statement) newName() string {
	s.applies++
	return fmt.Sprintf("%s/%d", s.name, s.applies)
}

// capture turns an expression over the enclosing row into one that the subquery can hold.
func (c *correlation) capture(at int32, value *expr.Expr) *expr.Expr {
	c.read, c.at = true, at
	switch {
	case c.name == "":
		return value
	case c.block == nil:
		return asOuter(value, c.name)
	}
	i := indexOf(c.params, value)
	if i < 0 {
		i, c.params = len(c.params), append(c.params, value)
	}
	return expr.Outer(c.name, i, value.Type)
}

// asOuter makes e read its columns from the row of the named Apply.
func asOuter(e *expr.Expr, name string) *expr.Expr {
	return e.Substitute(func(c *expr.Expr) *expr.Expr { return expr.Outer(name, c.Index, c.Type) })
}

// usedParams blanks the params that sub turned out not to read: those of an aggregate
// that belongs to the enclosing query.
func (c *correlation) usedParams(sub plan.Node) []*expr.Expr {
	used := slices.Repeat([]*expr.Expr{expr.Bool(true)}, len(c.params))
	if len(used) > 0 {
		for _, i := range outer.Columns(sub, c.name) {
			used[i] = c.params[i]
		}
	}
	return used
}

// owner finds the enclosing query that an aggregate of these operands belongs to: the
// innermost that they read. It is nil for the block itself.
func (b *block) owner(operands []*expr.Expr) *correlation {
	local, names := false, map[string]bool{}
	var subqueries []plan.Node
	for _, operand := range operands {
		b.each(operand, func(e *expr.Expr) {
			local = local || e.Op == expr.OpColumn && e.Index < firstSlot
			if sub := b.slotOf(e).subquery; sub != nil {
				subqueries = append(subqueries, sub.node)
			} else if e.Op == expr.OpOuter {
				names[e.Name] = true
			}
		})
	}
	if local {
		return nil
	}
	for _, c := range slices.Concat(b.levels()[1:]...) {
		if names[c.name] || slices.ContainsFunc(subqueries, c.readBy) {
			return c
		}
	}
	return nil
}

func (c *correlation) readBy(node plan.Node) bool { return len(outer.Columns(node, c.name)) > 0 }
