// Package envelope turns a table's messages into changes of its rows.
package envelope

// Kind is what a Change does.
type Kind uint8

// The kinds of change.
const (
	// Put sets the row under Key to Value.
	Put Kind = iota
	// Patch is Put, but the fields of Value listed in Kept keep what is stored.
	Patch
	// Delete removes the row under Key, if there is one.
	Delete
	// DeletePrefix removes every row whose key starts with the fields of Key. With
	// no fields it is a truncate.
	DeletePrefix
	// Add adds Diff copies of the row to a table that is not keyed by its envelope.
	Add
)

// Change is one change to a table. Key and Value are the two parts of a stored
// row, as plan.Table.ValueColumns lays them out.
type Change struct {
	Kind       Kind
	Key, Value []byte
	Diff       int64
	Kept       []int // positions in Value, ascending; those fields are NULL there
}
