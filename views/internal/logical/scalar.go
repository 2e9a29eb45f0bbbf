package logical

import (
	"slices"

	"viewd/internal/expr"
	"viewd/internal/plan"
	"viewd/internal/row"
)

// The constructors here are for arguments whose types already fit, so they cannot fail.

// Predicate calls an operator that gives a boolean.
func Predicate(name string, args ...*expr.Expr) *expr.Expr {
	return &expr.Expr{Op: expr.OpCall, Type: row.Type{Kind: row.Boolean}, Name: name, Args: args}
}

// Not is NOT e.
func Not(e *expr.Expr) *expr.Expr { return Predicate(expr.NotName, e) }

// Connect joins booleans by OpAnd or OpOr.
func Connect(op expr.Op, args ...*expr.Expr) *expr.Expr {
	switch len(args) {
	case 0:
		return expr.Bool(op == expr.OpAnd)
	case 1:
		return args[0]
	}
	return &expr.Expr{Op: op, Type: row.Type{Kind: row.Boolean}, Args: args}
}

// OrElse is e, or where that is NULL, fallback.
func OrElse(e, fallback *expr.Expr) *expr.Expr {
	return &expr.Expr{Op: expr.OpCoalesce, Type: e.Type, Args: []*expr.Expr{e, fallback}}
}

// Bigint is a constant.
func Bigint(n int64) *expr.Expr { return expr.Const(row.AppendInt(nil, n), row.Type{Kind: row.Int8}) }

// Nulls is a row of NULLs.
func Nulls(types []row.Type) []*expr.Expr {
	return Each(types, func(t row.Type) *expr.Expr { return expr.Const(nil, t) })
}

// Inline rewrites an expression over some outputs as one over what they are computed from.
func Inline(e *expr.Expr, outputs []*expr.Expr) *expr.Expr {
	return e.Substitute(func(column *expr.Expr) *expr.Expr { return outputs[column.Index] })
}

// Contains reports whether e or any part of it passes a test.
func Contains(e *expr.Expr, test func(*expr.Expr) bool) bool {
	return test(e) || slices.ContainsFunc(e.Args, func(arg *expr.Expr) bool { return Contains(arg, test) })
}

// Correlated reports whether e reads the row of an enclosing query.
func Correlated(e *expr.Expr) bool {
	return Contains(e, func(part *expr.Expr) bool { return part.Op == expr.OpOuter })
}

// Within reports whether every column that e reads is at least from and less than to.
func Within(e *expr.Expr, from, to int) bool {
	return !Contains(e, func(part *expr.Expr) bool { return part.Op == expr.OpColumn && (part.Index < from || part.Index >= to) })
}

// IsComparison reports whether e is one of the six comparisons.
func IsComparison(e *expr.Expr) bool {
	return e.Op == expr.OpCall && slices.Contains([]string{"=", "<>", "<", "<=", ">", ">="}, e.Name)
}

// OneSpelling reports whether equal values of a type have equal bytes.
func OneSpelling(t row.Type) bool { return t.Kind.Canonical() || t.Kind == row.Numeric && t.Modified }

// SeesSpelling reports whether e might tell apart equal values, such as 1.0 and 1.00, of one of its leaves.
func SeesSpelling(e, leaf *expr.Expr) bool {
	if OneSpelling(leaf.Type) {
		return false
	}
	isLeaf := func(e *expr.Expr) bool { return e.Op == leaf.Op && e.Index == leaf.Index && e.Name == leaf.Name }
	blind := IsComparison(e) || e.Op == expr.OpCall && (e.Name == expr.NotDistinctName || e.Name == expr.IsNullName)
	return isLeaf(e) || slices.ContainsFunc(e.Args, func(arg *expr.Expr) bool { return (!blind || !isLeaf(arg)) && SeesSpelling(arg, leaf) })
}

// Spelling is the text of a value, which differs between its spellings.
func Spelling(e *expr.Expr) *expr.Expr {
	return &expr.Expr{Op: expr.OpCast, Type: row.Type{Kind: row.Text}, Args: []*expr.Expr{e}}
}

// CanFail reports whether a node's own work might raise an error.
func CanFail(node plan.Node) bool {
	switch n := node.(type) {
	case *plan.Expand:
		return n.Call.CanFail() || slices.ContainsFunc(n.Call.Args, (*expr.Expr).CanFail)
	case *plan.During:
		return slices.ContainsFunc(Exprs(n), boundCanFail)
	case *plan.Aggregate:
		if slices.ContainsFunc(n.Calls, canOverflow) {
			return true
		}
	case *plan.Window:
		if slices.ContainsFunc(n.Calls, func(call plan.WindowCall) bool {
			return call.Func == plan.Ntile || call.Func == plan.NthValue || canOverflow(call.Aggregate)
		}) {
			return true
		}
	}
	return slices.ContainsFunc(Exprs(node), (*expr.Expr).CanFail)
}

func canOverflow(call plan.AggregateCall) bool {
	return (call.Func == plan.Sum || call.Func == plan.Avg) && !call.Type.Kind.IsInteger() && call.Type.Kind != row.Numeric
}
