package format

import (
	"bytes"
	"errors"

	"viewd/internal/format/jsonscan"
	"viewd/internal/row"
)

var errAmbiguous = errors.New("several fields match the column without regard to case, and none exactly")

// Column is a column to read, with what to assume where no schema says.
type Column struct {
	row.Column
	Decimals  DecimalStrings
	PerSecond int64 // how many of a timestamp's units make a second; 0 if not known
	// Placeholder says that Debezium's stand-in for an unchanged large value is not a value.
	Placeholder bool
}

// Presence is what a Record holds for a column.
type Presence uint8

// The presences.
const (
	Absent      Presence = iota // no field
	IsNull                      // a field that is null
	Unavailable                 // the placeholder for an unchanged value
	Given
)

// Record is the fields of one row in a JSONReader's documents.
type Record struct {
	reader  *JSONReader
	path    []string
	bare    bool
	columns []recordColumn
	schema  *schema // what the columns' encodings were resolved under
	converter
}

type recordColumn struct {
	Column
	place    place
	encoding encoding
	copied   bool // a string's characters are the datum
}

func (c *recordColumn) resolveEncoding(s *schema) {
	c.encoding = c.encodingUnder(s)
	c.copied = c.Type == row.Type{Kind: row.Text} && c.encoding.meaning == literal
}

// Record declares a row whose fields are in the object at this path of exact names.
// A field matches its column exactly, or else without regard to case.
func (r *JSONReader) Record(columns []Column, path ...string) *Record {
	object := r.content
	for _, name := range path {
		object = object.member(name)
	}
	record := &Record{reader: r, path: path}
	for _, column := range columns {
		if len(path) == 0 {
			r.topLevel = append(r.topLevel, column.Name)
		}
		at := place{object[plain].LooseMember(column.Name), object[wrapped].LooseMember(column.Name)}
		record.columns = append(record.columns, recordColumn{Column: column, place: at})
	}
	record.resolveEncodings()
	return record
}

// Bare declares a row of one column whose value is the whole content.
func (r *JSONReader) Bare(column Column) *Record {
	record := &Record{reader: r, bare: true, columns: []recordColumn{{Column: column, place: r.content}}}
	record.resolveEncodings()
	return record
}

func (r *Record) value(column int) *jsonscan.Value {
	field := r.columns[column].place[r.reader.side]
	if field.Present() {
		return field.Exact()
	}
	return field.Variant()
}

// Presence says what there is for a column, without converting it.
func (r *Record) Presence(column int) Presence {
	return r.columns[column].presence(r.value(column))
}

func (c *recordColumn) presence(v *jsonscan.Value) Presence {
	switch {
	case v.Kind == Missing:
		return Absent
	case v.Kind == Null:
		return IsNull
	case c.Placeholder && len(v.Raw) >= len(placeholder) && isPlaceholder(v.Raw):
		return Unavailable
	}
	return Given
}

// Append appends a column's datum, with no field header, if it is Given. The error
// says why the value does not fit the column.
func (r *Record) Append(dst []byte, column int) ([]byte, Presence, error) {
	c := &r.columns[column]
	v := c.place[r.reader.side].Exact()
	if v.Kind == Missing {
		v = r.value(column)
	}
	if presence := c.presence(v); presence != Given {
		return dst, presence, nil
	}
	if r.schema != r.reader.schema {
		r.resolveEncodings()
	}
	var err error
	switch {
	case v.Kind == Number:
		dst, err = fromNumber(dst, c, v.Raw)
	case v.Kind != String:
		dst, err = r.fromOther(dst, c, v)
	case c.copied && v.Verbatim():
		dst = append(dst, v.Raw[1:len(v.Raw)-1]...) // the scan has ruled out invalid UTF-8 and NUL
	default:
		dst, err = r.fromString(dst, c, v)
	}
	return dst, Given, err
}

func (r *Record) resolveEncodings() {
	r.schema = r.reader.schema
	object := r.schema
	for _, name := range r.path {
		object = object.member(name)
	}
	for i := range r.columns {
		c, described := &r.columns[i], object
		if !r.bare {
			described = object.member(c.Name)
		}
		c.resolveEncoding(described)
	}
}

// Text is a column's value as an error should show it.
func (r *Record) Text(column int) []byte { return r.value(column).Text(&r.text) }

// SameText reports whether a column is written just as one that other has appended,
// and so is equal to it. If it is not, the two may still be equal.
func (r *Record) SameText(column int, other *Record, otherColumn int) bool {
	return r.reader.schema == nil && other.reader.schema == nil &&
		bytes.Equal(r.value(column).Raw, other.value(otherColumn).Raw)
}
