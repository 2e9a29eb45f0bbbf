package format

import "viewd/internal/row"

// Encoder appends a key or a row, given a field for each of its columns. It is safe for concurrent use.
type Encoder interface {
	Append(dst []byte, fields []row.Datum) []byte
}

// JSONEncoder writes rows as compact JSON objects. It is safe for concurrent use.
type JSONEncoder struct {
	members []member
}

// member is one column of an encoder.
type member struct {
	lead []byte // what precedes the value: a comma unless it is first, the name, a colon
	kind row.Kind
}

// NewJSONEncoder returns an encoder for rows of these columns.
func NewJSONEncoder(columns []row.Column) *JSONEncoder {
	e := &JSONEncoder{members: make([]member, len(columns))}
	for i, column := range columns {
		var lead []byte
		if i > 0 {
			lead = append(lead, ',')
		}
		lead = append(row.AppendJSONString(lead, []byte(column.Name)), ':')
		e.members[i] = member{lead, column.Type.Kind}
	}
	return e
}

// Append appends the object of one row, which has a field for each column.
func (e *JSONEncoder) Append(dst []byte, fields []row.Datum) []byte {
	dst = append(dst, '{')
	for i, m := range e.members {
		dst = row.AppendJSON(append(dst, m.lead...), m.kind, fields[i])
	}
	return append(dst, '}')
}
