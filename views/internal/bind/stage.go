package bind

import (
	"slices"

	"viewd/internal/expr"
	"viewd/internal/plan"
	"viewd/views/internal/logical"
)

// stage is a block's rows, before grouping or after. It turns the block's
// expressions into ones over those rows, to which it adds columns as their slots need.
// Like a formula, it keeps its first error.
type stage struct {
	formula
	block *block
	node  plan.Node
	known []binding
}

// binding says where a stage's rows hold one of the block's expressions.
type binding struct {
	written, value *expr.Expr
	skips          skips // the rows for which they do not
}

// skips are conditions over a stage's rows. Where one is true, an expression is not evaluated.
type skips []*expr.Expr

func (s skips) with(skip *expr.Expr) skips { return append(slices.Clip(s), skip) }

func (b *block) newStage(node plan.Node) *stage { return &stage{block: b, node: node} }

func (st *stage) bind(written, value *expr.Expr) {
	st.known = append(st.known, binding{written: written, value: value})
}

func (st *stage) lookUp(e *expr.Expr, under skips) *expr.Expr {
	for _, k := range st.known {
		if k.written.Equal(e) && len(k.skips) <= len(under) && slices.Equal(k.skips, under[:len(k.skips)]) {
			return k.value
		}
	}
	return nil
}

func (st *stage) width() int { return len(st.node.Types()) }

// extend moves on to a node that adds columns to the rows, and returns those.
func (st *stage) extend(node plan.Node) []*expr.Expr {
	width := st.width()
	st.node = node
	return expr.Columns(node.Types())[width:]
}

// filter applies a condition, if there is one, a conjunct at a time.
func (st *stage) filter(condition *expr.Expr) {
	switch {
	case condition == nil:
	case condition.Op == expr.OpAnd && st.lookUp(condition, nil) == nil:
		for _, conjunct := range condition.Args {
			st.filter(conjunct)
		}
	case !st.filterByClock(condition):
		filled := st.fill(condition)
		st.node = logical.Where(st.node, filled)
	}
}

func (st *stage) fill(e *expr.Expr) *expr.Expr { return st.fillUnder(e, nil) }

func (st *stage) fillAll(exprs []*expr.Expr, under skips) []*expr.Expr {
	filled := make([]*expr.Expr, len(exprs))
	for i, e := range exprs {
		filled[i] = st.fillUnder(e, under)
	}
	return filled
}

func (st *stage) fillUnder(e *expr.Expr, under skips) *expr.Expr {
	if e.Op == expr.OpConst || st.err != nil {
		return e
	}
	if value := st.lookUp(e, under); value != nil {
		return value
	}
	switch s := st.block.slotOf(e); {
	case s.isSubquery():
		st.known = append(st.known, binding{e, st.answer(s, under), under})
		return st.lookUp(e, under)
	case s.isSet():
		call := *s.set
		call.Args = st.fillAll(call.Args, nil)
		st.bind(e, st.extend(&plan.Expand{Input: st.node, Call: &call})[0])
		return st.lookUp(e, under)
	case s.clock:
		return st.keep(nil, st.block.clockMistake(s.at))
	case len(e.Args) == 0:
		return e
	}
	if test, ok := st.block.clockTestOf(e); ok {
		return st.clockColumn(test, under)
	}
	if err := st.block.checkMonths(e); err != nil {
		return st.keep(nil, err)
	}
	return st.fillArgs(e, under)
}

func (st *stage) fillArgs(e *expr.Expr, under skips) *expr.Expr {
	filled := *e
	filled.Args, under = make([]*expr.Expr, 0, len(e.Args)), slices.Clip(under)
	for i, arg := range e.Args {
		if e.Op == expr.OpCase && i%2 == 1 {
			arg = st.fillUnder(arg, under.with(st.not(st.isTrue(filled.Args[i-1]))))
		} else {
			arg = st.fillUnder(arg, under)
		}
		filled.Args = append(filled.Args, arg)
		if skip := st.shortCircuit(e.Op, filled.Args); skip != nil {
			under = append(under, skip)
		}
	}
	return &filled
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

// reached is true for the rows that none of the skips holds for, and nil if there are none.
func (f *formula) reached(under skips) *expr.Expr {
	if len(under) == 0 {
		return nil
	}
	return f.not(f.isTrue(f.or(under...)))
}

// truncated is the stage's rows without the columns that it added to the first width.
func (st *stage) truncated(width int) plan.Node {
	if st.width() == width {
		return st.node
	}
	return logical.Truncate(st.node, width)
}
