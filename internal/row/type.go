package row

import "fmt"

// Kind is a SQL type without its modifiers.
type Kind uint8

// The kinds. Plan fingerprints include these numbers, so add new ones last.
const (
	Unknown Kind = iota // a string or NULL literal that has not met its type yet
	Boolean
	Int2
	Int4
	Int8
	Numeric
	Float4
	Float8
	Text
	Date
	Timestamp
	Timestamptz
	JSONB
)

var kindNames = [...]string{
	Unknown: "unknown", Boolean: "boolean", Int2: "smallint", Int4: "integer", Int8: "bigint",
	Numeric: "numeric", Float4: "real", Float8: "double precision", Text: "text", Date: "date",
	Timestamp: "timestamp without time zone", Timestamptz: "timestamp with time zone", JSONB: "jsonb",
}

// String is the name that PostgreSQL's messages use.
func (k Kind) String() string { return kindNames[k] }

// Type is a kind with its modifiers, as in numeric(10,2) or timestamp(3).
type Type struct {
	Kind      Kind
	Modified  bool // whether Precision and Scale were given
	Precision int32
	Scale     int32
}

// String is the type as a column definition spells it.
func (t Type) String() string {
	switch {
	case t.Kind == Numeric && t.Modified:
		return fmt.Sprintf("numeric(%d,%d)", t.Precision, t.Scale)
	case t.Kind == Timestamp && t.Modified:
		return fmt.Sprintf("timestamp(%d)", t.Precision)
	case t.Kind == Timestamptz && t.Modified:
		return fmt.Sprintf("timestamptz(%d)", t.Precision)
	case t.Kind == Timestamp:
		return "timestamp"
	case t.Kind == Timestamptz:
		return "timestamptz"
	}
	return t.Kind.String()
}

// Canonical reports whether equal values of this kind always have equal bytes.
// Where they need not (1.0 and 1.00, 0 and -0), a key holds AppendCanonical's form.
func (k Kind) Canonical() bool {
	return k != Numeric && k != Float4 && k != Float8 && k != JSONB
}

// Column is a named field of a row.
type Column struct {
	Name string
	Type Type
}
