// Package plan is a pipeline as plain data: its tables, its materialized views
// and their relational trees. Package views writes it, and the engine reads it.
package plan

import (
	"slices"

	"viewd/internal/row"
)

// Pipeline is everything that one viewd process maintains.
type Pipeline struct {
	Name   string
	Tables []*Table // in name order
	Views  []*View  // the materialized ones, in name order
}

// Envelope is how a message carries a change.
type Envelope string

// The envelopes.
const (
	Upsert   Envelope = "upsert"
	Append   Envelope = "append"
	Diff     Envelope = "diff"
	Debezium Envelope = "debezium"
	Maxwell  Envelope = "maxwell"
	Canal    Envelope = "canal"
)

// Keyed reports whether a message replaces the row that its key names.
func (e Envelope) Keyed() bool { return e.ReadsKeys() || e == Maxwell || e == Canal }

// ReadsKeys reports whether it is the message's key that names the row.
func (e Envelope) ReadsKeys() bool { return e == Upsert || e == Debezium }

// Format is how a message's key or value is encoded.
type Format string

// The formats.
const (
	JSON        Format = "json"
	Avro        Format = "avro"         // with a schema from the registry
	ConnectJSON Format = "connect_json" // for views: JSON with Kafka Connect's schema
	Protobuf    Format = "protobuf"     // for tables
	Ignore      Format = "ignore"       // for keys: the value names the row
	Text        Format = "text"         // for keys: one column, unquoted
	Int         Format = "int"          // for keys: one big-endian integer
)

// DecimalEncoding says what a JSON string in a numeric column holds.
type DecimalEncoding string

// The decimal encodings. The zero value means that a string is a bad message.
const (
	DecimalText   DecimalEncoding = "text"
	DecimalBase64 DecimalEncoding = "base64"
)

// TimeUnit says what a JSON integer in a timestamp column counts.
type TimeUnit string

// The time units. The zero value means that an integer is a bad message.
const (
	Seconds      TimeUnit = "s"
	Milliseconds TimeUnit = "ms"
	Microseconds TimeUnit = "us"
	Nanoseconds  TimeUnit = "ns"
)

// Metadata is a fact about a message that a column can hold.
type Metadata string

// The facts.
const (
	MessageTimestamp Metadata = "timestamp"
	MessagePartition Metadata = "partition"
	MessageOffset    Metadata = "offset"
)

// Table is a collection of rows read from a topic. Every default is filled in.
type Table struct {
	Name    string
	Columns []TableColumn
	Key     []int // the primary key's columns, in its order; empty without one

	Topic           string
	Envelope        Envelope
	Format          Format
	KeyFormat       Format
	DecimalEncoding DecimalEncoding
	SourceTable     string // the one to take from a topic that carries several; empty for all
	DeletePrefix    bool
	DeadLetterTopic string // empty where a bad message stops the pipeline
}

// TableColumn is a column of a Table.
type TableColumn struct {
	row.Column
	NotNull  bool
	Unit     TimeUnit
	Path     string   // the field names that lead to its value, joined by dots; empty for its own name
	Metadata Metadata // if set, it holds this, and no field
	Used     bool     // whether any Scan reads it; others are decoded only if in the key
	// MayBeMissing lets an Avro or Protobuf schema lack its field.
	MayBeMissing bool
	// Opaque says that it was declared with a type that viewd cannot read, for which Type stands in.
	Opaque bool
}

// ValueColumns lists the columns that a stored row holds after its key. A stored
// row is the Key columns in canonical form, then these: the columns in use that
// the key does not already give exactly.
func (t *Table) ValueColumns() []int {
	var columns []int
	for i, c := range t.Columns {
		inKey := slices.Contains(t.Key, i) && c.Type.Kind.Canonical()
		if c.Used && !inKey {
			columns = append(columns, i)
		}
	}
	return columns
}

// View is a query that is published to a topic. Every default is filled in.
type View struct {
	Name    string
	Columns []row.Column
	Query   Node

	Keyed    bool  // whether it has a key, which may be the empty one
	Key      []int // the key's columns, in the order that message keys list them
	KeyKnown bool  // whether the query itself rules out two rows under one key

	Topic       string
	Partitions  int // 0 for the broker's default
	Replication int // likewise
	Envelope    Envelope
	Format      Format
	KeyFormat   Format
	SkipErrors  bool // on_error = 'skip'

	Destination Destination
}

// Stored lists the columns in the key and in the value of the view's stored rows. A
// keyed view's are laid out as a table's are. Any other view's are all key, as they are.
func (v *View) Stored() (key, value []int) {
	for i, c := range v.Columns {
		switch {
		case !v.Keyed:
			key = append(key, i)
		case !slices.Contains(v.Key, i) || !c.Type.Kind.Canonical():
			value = append(value, i)
		}
	}
	if v.Keyed {
		key = v.Key
	}
	return key, value
}

// Field returns the position of a column in a row that is stored as key and value.
func Field(key, value []int, column int) int {
	if i := slices.Index(value, column); i >= 0 {
		return len(key) + i
	}
	return slices.Index(key, column)
}
