package plan

import (
	"slices"

	"viewd/internal/expr"
	"viewd/internal/row"
)

// Node is a relational operator over multisets of rows. Nodes may be shared, by
// pointer or by being alike; the engine computes each distinct one once.
type Node interface {
	// Types lists the types of the output's columns. None is row.Unknown.
	Types() []row.Type
	// Inputs lists the nodes that this one reads.
	Inputs() []Node
}

// Scan reads some columns of a table, each of which is marked Used.
type Scan struct {
	Table   *Table
	Columns []int
}

// Values is a fixed multiset of rows. Its expressions read no columns.
type Values struct {
	Columns []row.Type
	Rows    [][]*expr.Expr
}

// Project computes one row from each row of its input.
type Project struct {
	Input Node
	Exprs []*expr.Expr
}

// Filter keeps the rows for which every condition is true. Conditions are tried
// in order, and a row that one rejects never reaches the next.
type Filter struct {
	Input      Node
	Conditions []*expr.Expr
}

// Join pairs the rows whose keys are equal, the left's columns before the
// right's. With no keys it is a cross product.
type Join struct {
	Left, Right Node
	Keys        []JoinKey
}

// JoinKey is one equality of a Join. Each side reads its own input's columns, and
// the two have the same kind, or are both integers.
type JoinKey struct {
	Left, Right *expr.Expr
	NullsMatch  bool // IS NOT DISTINCT FROM
}

// Aggregate gives one row per group: the GroupBy values, then the Calls. Without
// GroupBy it gives exactly one row if Scalar is set, and otherwise none for an
// empty input. Without Calls it is DISTINCT.
type Aggregate struct {
	Input   Node
	GroupBy []*expr.Expr
	Calls   []AggregateCall
	Scalar  bool
}

// AggregateFunc names an aggregate function.
type AggregateFunc string

// The aggregate functions. All but Collect pass over NULL arguments. SQL's other
// aggregates are expressions over these.
const (
	Count AggregateFunc = "count"
	Sum   AggregateFunc = "sum"
	Avg   AggregateFunc = "avg"
	Min   AggregateFunc = "min" // of any kind that row.Compare orders
	Max   AggregateFunc = "max"
	// Collect is array_agg: an array of the arguments, or NULL if there are none.
	Collect AggregateFunc = "array_agg"
)

// AggregateCall is one aggregate of an Aggregate. count(*) counts a constant, and
// except for Collect, FILTER is a CASE around the argument.
type AggregateCall struct {
	Func     AggregateFunc
	Arg      *expr.Expr
	Distinct bool
	Type     row.Type // of the result, by PostgreSQL's rules

	// For Collect only. With Distinct, OrderBy reads nothing but Arg, and ties follow Arg.
	OrderBy []SortKey
	Filter  *expr.Expr // nil for every row
}

// Union adds its inputs up, as UNION ALL does. Their columns have the same kinds.
type Union struct {
	Columns []row.Type
	Parts   []Node
}

// Negate flips the sign of every row's count. It stands only under a Union whose
// other parts hold at least those rows, byte for byte.
type Negate struct {
	Input Node
}

// Recursion defines collections in terms of each other. All Bodies are evaluated
// together, starting from no rows, until none changes.
type Recursion struct {
	Name          string // for messages
	Columns       [][]row.Type
	Bodies        []Node
	MaxIterations int
	MaxBytes      int64 // of all the collections' rows together
}

// Variable stands inside a Recursion's bodies, for what body Index gave one iteration ago.
type Variable struct {
	Recursion *Recursion
	Index     int
}

// Fixpoint stands outside a Recursion's bodies, for what body Index settled on.
type Fixpoint struct {
	Recursion *Recursion
	Index     int
}

// Types implements Node.
func (n *Scan) Types() []row.Type {
	types := make([]row.Type, len(n.Columns))
	for i, c := range n.Columns {
		types[i] = n.Table.Columns[c].Type
	}
	return types
}

// Types implements Node.
func (n *Values) Types() []row.Type { return n.Columns }

// Types implements Node.
func (n *Project) Types() []row.Type { return expr.Types(n.Exprs) }

// Types implements Node.
func (n *Filter) Types() []row.Type { return n.Input.Types() }

// Types implements Node.
func (n *Join) Types() []row.Type { return slices.Concat(n.Left.Types(), n.Right.Types()) }

// Types implements Node.
func (n *Aggregate) Types() []row.Type {
	types := expr.Types(n.GroupBy)
	for _, call := range n.Calls {
		types = append(types, call.Type)
	}
	return types
}

// Types implements Node.
func (n *Union) Types() []row.Type { return n.Columns }

// Types implements Node.
func (n *Negate) Types() []row.Type { return n.Input.Types() }

// Types implements Node.
func (n *Variable) Types() []row.Type { return n.Recursion.Columns[n.Index] }

// Types implements Node.
func (n *Fixpoint) Types() []row.Type { return n.Recursion.Columns[n.Index] }

// Inputs implements Node.
func (n *Scan) Inputs() []Node { return nil }

// Inputs implements Node.
func (n *Values) Inputs() []Node { return nil }

// Inputs implements Node.
func (n *Project) Inputs() []Node { return []Node{n.Input} }

// Inputs implements Node.
func (n *Filter) Inputs() []Node { return []Node{n.Input} }

// Inputs implements Node.
func (n *Join) Inputs() []Node { return []Node{n.Left, n.Right} }

// Inputs implements Node.
func (n *Aggregate) Inputs() []Node { return []Node{n.Input} }

// Inputs implements Node.
func (n *Union) Inputs() []Node { return n.Parts }

// Inputs implements Node.
func (n *Negate) Inputs() []Node { return []Node{n.Input} }

// Inputs implements Node. The way back into the recursion is not an input.
func (n *Variable) Inputs() []Node { return nil }

// Inputs implements Node.
func (n *Fixpoint) Inputs() []Node { return n.Recursion.Bodies }
