package plan

import (
	"viewd/internal/expr"
	"viewd/internal/row"
)

// SortKey is one term of an ORDER BY.
//
// Rows that tie on every term follow whole-row order: the input's columns, first to
// last, each ascending with NULL last. So dropping an input column can change an
// answer, unless only unused columns follow it or a key precedes it.
type SortKey struct {
	Expr       *expr.Expr
	Descending bool
	NullsFirst bool
}

// NoLimit is the Limit of a TopK that has only an Offset.
const NoLimit = -1

// TopK keeps, of each partition in order, the Limit rows after the first Offset.
type TopK struct {
	Input         Node
	PartitionBy   []*expr.Expr
	OrderBy       []SortKey
	Offset, Limit int64
	WithTies      bool // also the rows that tie with the last on OrderBy
}

// Window adds a column for each call to the rows of its input.
type Window struct {
	Input       Node
	PartitionBy []*expr.Expr
	OrderBy     []SortKey
	Calls       []WindowCall
}

// WindowFunc names a window function.
type WindowFunc string

// The window functions.
const (
	RowNumber   WindowFunc = "row_number"
	Rank        WindowFunc = "rank"
	DenseRank   WindowFunc = "dense_rank"
	PercentRank WindowFunc = "percent_rank"
	CumeDist    WindowFunc = "cume_dist"
	Ntile       WindowFunc = "ntile"       // of the integer count
	Lag         WindowFunc = "lag"         // of the value, the integer offset and the default
	Lead        WindowFunc = "lead"        // likewise
	FirstValue  WindowFunc = "first_value" // of the value
	LastValue   WindowFunc = "last_value"  // likewise
	NthValue    WindowFunc = "nth_value"   // of the value and the integer position
	Aggregated  WindowFunc = "aggregate"
)

// WindowCall is one function of a Window.
type WindowCall struct {
	Func WindowFunc
	Args []*expr.Expr
	// Aggregate is what Aggregated computes over the frame. It has no Distinct or
	// OrderBy, and Collect takes the rows in the window's order.
	Aggregate AggregateCall
	Frame     Frame // for aggregates, first_value, last_value and nth_value
	Type      row.Type
}

// FrameUnit is what a frame's offsets count.
type FrameUnit uint8

// The units. In Range and Groups, CurrentRow includes the row's peers.
const (
	Range FrameUnit = iota
	Rows
	Groups
)

// Frame is the rows of a partition that a call sees from one row.
type Frame struct {
	Unit       FrameUnit
	Start, End Bound
	// Key is set for Range with an offset: the one OrderBy term, in the kind of the Edges.
	Key *expr.Expr
}

// BoundKind is where a frame starts or ends.
type BoundKind uint8

// The kinds of bound.
const (
	Unbounded BoundKind = iota // the partition's first row for a Start, its last for an End
	CurrentRow
	Offset
)

// Bound is one end of a Frame.
type Bound struct {
	Kind BoundKind
	// Offset, for Rows and Groups, is negative for PRECEDING.
	Offset int64
	// Edge, for Range, is the last value of Key that is inside the frame at this end:
	// Key plus or minus the offset, as the direction of the order has it.
	Edge *expr.Expr
	// Calendar is set where the offset has months, so that Edge may fall as Key rises.
	Calendar bool
}

// Types implements Node.
func (n *TopK) Types() []row.Type { return n.Input.Types() }

// Types implements Node.
func (n *Window) Types() []row.Type {
	types := append([]row.Type(nil), n.Input.Types()...)
	for _, call := range n.Calls {
		types = append(types, call.Type)
	}
	return types
}

// Inputs implements Node.
func (n *TopK) Inputs() []Node { return []Node{n.Input} }

// Inputs implements Node.
func (n *Window) Inputs() []Node { return []Node{n.Input} }
