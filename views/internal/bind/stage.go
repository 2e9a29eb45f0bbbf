package bind

import (
	"slices"

	"viewd/internal/expr"
	"viewd/internal/plan"
	"viewd/views/internal/logical"
)

// stage is a block's rows, before grouping or after. It turns the block's
// expressions into ones over those rows, to which it adds columns as subqueries need.
type stage struct {
	block    *block
	node     plan.Node
	computed []*expr.Expr // after grouping: what each of the first columns holds
	answers  map[*subquery]*expr.Expr
}

func (b *block) newStage(node plan.Node) *stage {
	return &stage{block: b, node: node, answers: map[*subquery]*expr.Expr{}}
}

// filter applies a condition, if there is one, a conjunct at a time.
func (st *stage) filter(condition *expr.Expr) error {
	if condition == nil {
		return nil
	}
	if indexOf(st.computed, condition) < 0 {
		if s := st.block.slotOf(condition); s.subquery != nil && len(s.subquery.probes) > 0 {
			return st.semiJoin(s)
		}
		if condition.Op == expr.OpAnd {
			return st.filterAll(condition.Args)
		}
	}
	filled, err := st.fill(condition)
	st.node = logical.Where(st.node, filled)
	return err
}

func (st *stage) filterAll(conditions []*expr.Expr) error {
	for _, condition := range conditions {
		if err := st.filter(condition); err != nil {
			return err
		}
	}
	return nil
}

func (st *stage) fill(e *expr.Expr) (*expr.Expr, error) { return st.fillSkipping(e, nil) }

// fillSkipping fills an expression that is not evaluated where one of skips is true.
func (st *stage) fillSkipping(e *expr.Expr, skips []*expr.Expr) (*expr.Expr, error) {
	if e.Op == expr.OpConst {
		return e, nil
	}
	if i := indexOf(st.computed, e); i >= 0 {
		return expr.Column(i, e.Type), nil
	}
	if s := st.block.slotOf(e); s.subquery != nil {
		return st.fillSubquery(s, skips)
	}
	if len(e.Args) == 0 {
		return e, nil
	}
	var f formula
	filled := *e
	filled.Args, skips = make([]*expr.Expr, 0, len(e.Args)), slices.Clip(skips)
	for i, arg := range e.Args {
		argSkips := skips
		if e.Op == expr.OpCase && i%2 == 1 {
			argSkips = append(argSkips, f.not(f.isTrue(filled.Args[i-1])))
		}
		arg = f.keep(st.fillSkipping(arg, argSkips))
		filled.Args = append(filled.Args, arg)
		if skip := f.shortCircuit(e.Op, filled.Args); skip != nil {
			skips = append(skips, skip)
		}
	}
	return &filled, f.err
}

// shortCircuit is the condition under which the last of args ends the evaluation of op, if any does.
func (f *formula) shortCircuit(op expr.Op, args []*expr.Expr) *expr.Expr {
	switch last := args[len(args)-1]; {
	case op == expr.OpAnd:
		return f.not(last)
	case op == expr.OpOr:
		return last
	case op == expr.OpCoalesce:
		return f.not(expr.IsNull(last))
	case op == expr.OpCase && len(args)%2 == 0:
		return args[len(args)-2]
	}
	return nil
}

func (st *stage) fillSubquery(s slot, skips []*expr.Expr) (*expr.Expr, error) {
	if answer := st.answers[s.subquery]; answer != nil {
		return answer, nil
	}
	answer, err := st.answer(s, skips)
	// An answer that may have been skipped is of no use elsewhere.
	if len(skips) == 0 || !slices.ContainsFunc(s.subquery.probes, st.guarded) {
		st.answers[s.subquery] = answer
	}
	return answer, err
}

// guarded reports whether e, or a probe within it, can fail.
func (st *stage) guarded(e *expr.Expr) bool {
	guarded := e.CanFail()
	e.EachColumn(func(column int) {
		if column >= firstSlot && !guarded {
			sub := st.block.slots[column-firstSlot].subquery
			guarded = sub != nil && slices.ContainsFunc(sub.probes, st.guarded)
		}
	})
	return guarded
}

// compute adds a column, and returns it.
func (st *stage) compute(e *expr.Expr) *expr.Expr {
	extended := logical.Extend(st.node, e)
	st.node = extended
	return expr.Column(len(extended.Exprs)-1, e.Type)
}

// crossJoin adds the columns of another node, and returns them.
func (st *stage) crossJoin(other plan.Node) []*expr.Expr {
	width := len(st.node.Types())
	st.node = &plan.Join{Left: st.node, Right: other}
	return expr.Columns(st.node.Types())[width:]
}
