package viewformat

import (
	"strings"

	"viewd/internal/format"
	"viewd/internal/plan"
)

// AvroKeySchema is the schema of a view's keys. It names neither view nor topic, so that
// keys of the same columns get one id, and so equal bytes, in all topics: joins need that.
// A registry tells schemas apart by their text, so this must never change.
func AvroKeySchema(view *plan.View) string {
	return format.AvroRecord("Key", "viewd", view.KeyColumns())
}

// AvroValueSchema is the schema of a view's values.
func AvroValueSchema(view *plan.View) string {
	parts := strings.Split(view.Topic, ".")
	for i, part := range parts {
		parts[i] = format.AvroName(part)
	}
	namespace := strings.Join(parts, ".")
	value := format.AvroRecord("Value", namespace, view.Columns)
	envelope := `{"type":"record","name":"Envelope","namespace":"` + namespace + `","fields":[`
	switch view.Envelope {
	case plan.Debezium:
		return envelope + `{"name":"before","type":["null",` + value + `],"default":null},` +
			`{"name":"after","type":["null","Value"],"default":null},{"name":"op","type":"string"}]}`
	case plan.Diff:
		return envelope + `{"name":"diff","type":"long"},{"name":"row","type":` + value + `}]}`
	default:
		return value
	}
}
