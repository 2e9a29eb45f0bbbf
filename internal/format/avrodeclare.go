package format

import (
	"fmt"
	"strings"

	"viewd/internal/row"
)

// AvroName makes a name legal in Avro, which has only ASCII letters, digits after the
// first character, and underscores.
func AvroName(name string) string {
	if name == "" || '0' <= name[0] && name[0] <= '9' {
		name = "_" + name
	}
	return strings.Map(func(r rune) rune {
		if 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z' || '0' <= r && r <= '9' {
			return r
		}
		return '_'
	}, name)
}

// AvroRecord declares a record. It makes every field nullable with a default, so that a column can be
// added or dropped under any compatibility setting, and a key's bytes do not depend on what the planner can prove.
func AvroRecord(name, namespace string, columns []row.Column) string {
	fields := make([]string, len(columns))
	for i, column := range columns {
		fields[i] = `{"name":"` + AvroName(column.Name) + `","type":` + avroNullable(column.Type) + `,"default":null}`
	}
	return `{"type":"record","name":"` + name + `","namespace":"` + namespace + `","fields":[` + strings.Join(fields, ",") + `]}`
}

func avroNullable(t row.Type) string { return `["null",` + avroTypeOf(t) + `]` }

func avroTypeOf(t row.Type) string {
	logical := func(base, name string) string { return `{"type":"` + base + `","logicalType":"` + name + `"}` }
	switch k := t.Kind; {
	case k.IsArray():
		return `{"type":"array","items":` + avroNullable(t.Element()) + `}`
	case k == row.Numeric && t.Modified:
		// Avro wants a scale from 0 to the precision, and PostgreSQL does not.
		return fmt.Sprintf(`{"type":"bytes","logicalType":"decimal","precision":%d,"scale":%d}`, connectPrecision(t), connectScale(t))
	case k == row.Int2:
		return `{"type":"int","connect.type":"int16"}`
	case k == row.UUID:
		return logical("string", "uuid")
	case k == row.Date:
		return logical("int", "date")
	case k == row.Time && inMillis(t):
		return logical("int", "time-millis")
	case k == row.Time:
		return logical("long", "time-micros")
	case (k == row.Timestamp || k == row.Timestamptz) && inMillis(t):
		return logical("long", "timestamp-millis")
	case k == row.Timestamp || k == row.Timestamptz:
		return logical("long", "timestamp-micros")
	}
	name, own := map[row.Kind]string{
		row.Boolean: "boolean", row.Int4: "int", row.Int8: "long", row.Float4: "float", row.Float8: "double", row.Bytea: "bytes",
	}[t.Kind]
	if !own {
		name = "string"
	}
	return `"` + name + `"`
}

// inMillis is true where milliseconds, which are all that Connect's types count, lose nothing.
func inMillis(t row.Type) bool { return t.Modified && t.Precision <= 3 }
