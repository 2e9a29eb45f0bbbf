package bind

import (
	"slices"

	"viewd/internal/expr"
	"viewd/internal/plan"
	"viewd/internal/row"
)

const (
	// firstSlot is the column number that stands for a block's first slot.
	firstSlot = 1 << 30
	// maxSlots bounds a block's slots, since each is compared with all those before it.
	maxSlots = 4096
)

// slot is a part of an expression that takes more than one row to compute. One of the
// fields after operands is set.
type slot struct {
	at       int32
	operands []*expr.Expr // what it is computed from, in the block's own row

	aggregate *plan.AggregateCall
	grouping  bool // grouping() of the operands
	window    *windowCall
	set       *expr.SetCall
	subquery  *subquery
	clock     bool // now()
}

func (s slot) isAggregate() bool { return s.aggregate != nil || s.grouping }
func (s slot) isWindow() bool    { return s.window != nil }
func (s slot) isSet() bool       { return s.set != nil }
func (s slot) isSubquery() bool  { return s.subquery != nil }

func (s slot) same(other slot) bool {
	switch {
	case !sameExprs(s.operands, other.operands):
		return false
	case s.aggregate != nil && other.aggregate != nil:
		return sameAggregate(*s.aggregate, *other.aggregate)
	case s.window != nil && other.window != nil:
		return s.window.same(other.window)
	case s.set != nil && other.set != nil:
		return s.set.Name == other.set.Name
	case s.subquery != nil && other.subquery != nil:
		return s.subquery.same(other.subquery)
	}
	return s.grouping && other.grouping
}

func sameExprs(a, b []*expr.Expr) bool { return slices.EqualFunc(a, b, (*expr.Expr).Equal) }

func sameOptional(a, b *expr.Expr) bool { return a == b || a != nil && b != nil && a.Equal(b) }

func sameOrder(a, b []plan.SortKey) bool {
	return slices.EqualFunc(a, b, func(x, y plan.SortKey) bool {
		return x.Descending == y.Descending && x.NullsFirst == y.NullsFirst && x.Expr.Equal(y.Expr)
	})
}

func sameAggregate(a, b plan.AggregateCall) bool {
	return a.Func == b.Func && a.Distinct == b.Distinct && sameOptional(a.Arg, b.Arg) &&
		sameOptional(a.Filter, b.Filter) && sameOrder(a.OrderBy, b.OrderBy)
}

// addSlot gives what is written twice one slot, so that GROUP BY can match it.
func (b *block) addSlot(s slot, t row.Type) *expr.Expr {
	i := slices.IndexFunc(b.slots, s.same)
	if i < 0 {
		i, b.slots = len(b.slots), append(b.slots, s)
	}
	return expr.Column(firstSlot+i, t)
}

// slotOf is the slot that e stands for, or else the zero slot.
func (b *block) slotOf(e *expr.Expr) slot {
	if e.Op == expr.OpColumn && e.Index >= firstSlot {
		return b.slots[e.Index-firstSlot]
	}
	return slot{}
}

// operands lists what e is computed from, in the block's own row.
func (b *block) operands(e *expr.Expr) []*expr.Expr {
	if e.Op == expr.OpColumn {
		return b.slotOf(e).operands
	}
	return e.Args
}

// each visits e and all that it is computed from.
func (b *block) each(e *expr.Expr, visit func(*expr.Expr)) {
	visit(e)
	for _, operand := range b.operands(e) {
		b.each(operand, visit)
	}
}

// find locates the first slot of a kind within exprs.
func (b *block) find(kind func(slot) bool, exprs ...*expr.Expr) (at int32, found bool) {
	if !slices.ContainsFunc(b.slots, kind) {
		return 0, false
	}
	for _, root := range exprs {
		b.each(root, func(e *expr.Expr) {
			if s := b.slotOf(e); !found && kind(s) {
				at, found = s.at, true
			}
		})
	}
	return at, found
}

// forbid gives a mistake at the first slot of a kind within exprs, if there is one.
func (b *block) forbid(kind func(slot) bool, cause string, exprs ...*expr.Expr) error {
	if at, found := b.find(kind, exprs...); found {
		return b.mistakef(at, "%s", cause)
	}
	return nil
}
