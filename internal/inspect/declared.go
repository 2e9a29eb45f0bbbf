package inspect

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
)

// verdict is a column's SQL type, and what is in doubt about it.
type verdict struct{ sql, doubt string }

const connectPrefix, debeziumPrefix = "org.apache.kafka.connect.data.", "io.debezium."

var (
	connectTypes = map[string]string{
		"boolean": "boolean", "int8": "smallint", "int16": "smallint", "int32": "integer", "int64": "bigint",
		"float": "real", "float32": "real", "double": "double precision", "float64": "double precision",
		"string": "text", "bytes": "bytea", "struct": "jsonb", "map": "jsonb",
	}
	logicalTypes = map[string]verdict{
		connectPrefix + "Date":                       {sql: "date"},
		connectPrefix + "Time":                       {sql: "time(3)"},
		connectPrefix + "Timestamp":                  {sql: "timestamp(3)"},
		debeziumPrefix + "data.VariableScaleDecimal": {sql: "numeric"},
		debeziumPrefix + "data.Json":                 {sql: "jsonb"},
		debeziumPrefix + "data.Uuid":                 {sql: "uuid"},
		debeziumPrefix + "data.Enum":                 {"text", "an enum; as text it sorts by label"},
		debeziumPrefix + "data.EnumSet":              {sql: "text"},
		debeziumPrefix + "time.Year":                 {sql: "integer"},
		debeziumPrefix + "time.Date":                 {sql: "date"},
		debeziumPrefix + "time.IsoDate":              {sql: "date"},
		debeziumPrefix + "time.Time":                 {sql: "time(3)"},
		debeziumPrefix + "time.MicroTime":            {sql: "time(6)"},
		debeziumPrefix + "time.NanoTime":             {"time(6)", "nanoseconds are rounded"},
		debeziumPrefix + "time.IsoTime":              {sql: "time"},
		debeziumPrefix + "time.Timestamp":            {sql: "timestamp(3)"},
		debeziumPrefix + "time.MicroTimestamp":       {sql: "timestamp(6)"},
		debeziumPrefix + "time.NanoTimestamp":        {"timestamp(6)", "nanoseconds are rounded"},
		debeziumPrefix + "time.IsoTimestamp":         {sql: "timestamp"},
		debeziumPrefix + "time.ZonedTimestamp":       {sql: "timestamptz"},
		debeziumPrefix + "time.Interval":             {sql: "interval"},
		debeziumPrefix + "time.MicroDuration":        {"interval", "sent as microseconds, without months and days"},
		debeziumPrefix + "time.NanoDuration":         {"interval", "nanoseconds are rounded"},
	}
	mysqlTypes = map[string]verdict{
		"tinyint": {sql: "smallint"}, "smallint": {sql: "integer"}, "mediumint": {sql: "integer"}, "year": {sql: "integer"},
		"int": {sql: "bigint"}, "integer": {sql: "bigint"}, "bigint": {sql: "bigint"}, "decimal": {sql: "numeric"},
		"float": {sql: "real"}, "double": {sql: "double precision"}, "json": {sql: "jsonb"},
		"char": {sql: "text"}, "varchar": {sql: "text"}, "tinytext": {sql: "text"}, "text": {sql: "text"},
		"mediumtext": {sql: "text"}, "longtext": {sql: "text"},
		"date": {sql: "date"}, "datetime": {sql: "timestamp"}, "time": {sql: "interval"},
		"timestamp": {"timestamp", "the message does not give its time zone"},
	}
	mysqlTypeName = regexp.MustCompile(`^([a-z]*)(\([1-9]\d?,\d\d?\))?`)
)

// fieldSchema is the Connect schema of one field of a struct.
func fieldSchema(schema value, name string) value {
	for _, field := range schema.object().get("fields").elements() {
		if field.object().get("field").text() == name {
			return field
		}
	}
	return nil
}

func connectColumns(schema value) []declaration {
	var columns []declaration
	for _, field := range objects(schema.object().get("fields").elements()...) {
		columns = append(columns, declaration{field.get("field").text(), connectType(field)})
	}
	return columns
}

func connectType(schema object) verdict {
	name, kind := schema.get("name").text(), schema.get("type").text()
	if logical, known := logicalTypes[name]; known {
		return logical
	}
	switch sql, known := connectTypes[kind]; {
	case name == connectPrefix+"Decimal":
		return decimalType(schema.get("parameters").object())
	case kind == "array":
		items := schema.get("items").object()
		if items.get("type").text() == "array" {
			return verdict{sql: "jsonb"}
		}
		element := connectType(items)
		return verdict{element.sql + "[]", element.doubt}
	case !known:
		return verdict{"text", "the schema's type " + quoted(kind) + " is not known"}
	case sql == "jsonb":
		return verdict{sql, "a " + kind + ", whose fields stay as they are encoded"}
	case name != "":
		return verdict{sql, "the schema's " + quoted(name) + " is not known, so this is the value as it is sent"}
	default:
		return verdict{sql: sql}
	}
}

func decimalType(parameters object) verdict {
	scale, scaleErr := strconv.Atoi(parameters.get("scale").text())
	precision, precisionErr := strconv.Atoi(parameters.get("connect.decimal.precision").text())
	switch {
	case scaleErr != nil:
		return verdict{"text", "a decimal whose schema gives no scale"}
	case precisionErr != nil || precision < 1 || max(precision, scale, -scale) > 1000:
		return verdict{sql: "numeric"}
	}
	return verdict{sql: fmt.Sprintf("numeric(%d,%d)", precision, scale)}
}

// mysqlType chooses a type wide enough for the unsigned form too, which not every Canal marks.
func mysqlType(declared string) verdict {
	lower := strings.ToLower(declared)
	parts := mysqlTypeName.FindStringSubmatch(lower)
	v, known := mysqlTypes[parts[1]]
	switch {
	case !known:
		return verdict{"text", "MySQL's " + quoted(declared) + ", as Canal spells it"}
	case parts[1] == "decimal":
		v.sql += parts[2]
	case parts[1] == "bigint" && strings.Contains(lower, "unsigned"):
		v.sql = "numeric(20,0)"
	}
	return v
}
