package plan

import (
	"slices"

	"viewd/internal/expr"
	"viewd/internal/row"
)

// Expand follows each row of its input with each row that a set-returning function
// gives for it, and then, with Ordinality, with that row's number as a bigint.
type Expand struct {
	Input      Node
	Call       *expr.SetCall
	Ordinality bool
}

// Repeat gives each row of its input, less the last column, as many times as that
// bigint says; for less than one, not at all.
type Repeat struct {
	Input Node
}

// During keeps a row while From <= now() < Until. Both are timestamptz; a nil one is no
// bound, and a NULL one keeps the row out. It never reads a recursion's Variable.
type During struct {
	Input       Node
	From, Until *expr.Expr
}

// Types implements Node.
func (n *Expand) Types() []row.Type {
	types := slices.Clone(n.Input.Types())
	for _, column := range n.Call.Columns {
		types = append(types, column.Type)
	}
	if n.Ordinality {
		types = append(types, row.Type{Kind: row.Int8})
	}
	return types
}

// Types implements Node.
func (n *Repeat) Types() []row.Type {
	types := n.Input.Types()
	return slices.Clip(types[:len(types)-1])
}

// Types implements Node.
func (n *During) Types() []row.Type { return n.Input.Types() }

// Inputs implements Node.
func (n *Expand) Inputs() []Node { return []Node{n.Input} }

// Inputs implements Node.
func (n *Repeat) Inputs() []Node { return []Node{n.Input} }

// Inputs implements Node.
func (n *During) Inputs() []Node { return []Node{n.Input} }
