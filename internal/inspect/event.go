package inspect

import (
	"fmt"
	"slices"
	"strings"

	"viewd/internal/plan"
)

// plain is the envelope of a row that stands alone, until keys show it to be upsert or append.
const plain = plan.Upsert

// event is what one message says.
type event struct {
	Message
	unreadable bool          // the value is not a JSON object
	tombstone  bool          // the value is null
	envelope   plan.Envelope // empty for those two
	source     string        // the table that it is about, if it says
	rows       []object      // new rows, whole
	oldRows    []object      // deleted rows, which may be partial
	keyNames   []string      // the key columns, where the envelope names them
	declared   []declaration // the columns, where the message describes them
}

// declaration is a column's type according to a message.
type declaration struct {
	name string
	verdict
}

func (m Message) place() string { return fmt.Sprintf("partition %d, offset %d", m.Partition, m.Offset) }

// checkFraming refuses what a schema registry's serializer wrote.
func checkFraming(m Message) error {
	for _, part := range []struct {
		name  string
		bytes []byte
	}{{"value", m.Value}, {"key", m.Key}} {
		framed := len(part.bytes) >= 5 && part.bytes[0] == 0 && (part.name != "key" || len(part.bytes) != 8) // eight bytes may be Java's long
		_, _, isJSON := parseJSON(part.bytes)
		if framed || !isJSON && m.Headers.Get("__"+part.name+"_schema_id") != nil {
			return fmt.Errorf("the %s at %s has a schema registry's framing, as Avro and Protobuf do; "+
				"name the registry with --registry, or in the viewd.yaml of --config", part.name, m.place())
		}
	}
	return nil
}

func readEvent(m Message) event {
	payload, schema, ok := parseJSON(m.Value)
	e, o := event{Message: m}, payload.object()
	switch {
	case ok && payload.isNull():
		e.tombstone = true
	case o == nil:
		e.unreadable = true
	case isDebezium(o):
		e.readDebezium(o, schema)
	case o.get("row").isObject() && o.get("diff").isNumber():
		e.envelope, e.rows, e.declared = plan.Diff, objects(o.get("row")), connectColumns(fieldSchema(schema, "row"))
	case o.has("database") && o.get("type").isString() && (o.has("isDdl") || o.has("table") && o.get("data").isArray()):
		e.readCanal(o)
	case o.has("database") && o.get("type").isString() && (o.has("table") && o.get("data").isObject() || isMaxwellDDL(o)):
		e.readMaxwell(o)
	case strings.EqualFold(o.get("__deleted").text(), "true"):
		e.envelope, e.oldRows, e.declared = plain, []object{o}, connectColumns(schema)
	default:
		e.envelope, e.rows, e.declared = plain, []object{o}, connectColumns(schema)
	}
	e.declareFromSchema()
	return e
}

func objects(values ...value) []object {
	var list []object
	for _, v := range values {
		if v.isObject() {
			list = append(list, v.object())
		}
	}
	return list
}

func isDebezium(o object) bool {
	if o.get("source").isObject() && (o.has("ddl") || o.has("tableChanges")) {
		return true
	}
	op := o.get("op").text()
	return slices.Contains([]string{"c", "u", "d", "r"}, op) && (o.get("before").isObject() || o.get("after").isObject() || o.has("before") && o.has("after")) ||
		(op == "t" || op == "m") && o.get("source").isObject()
}

func isMaxwellDDL(o object) bool {
	return o.has("sql") && (strings.HasPrefix(o.get("type").text(), "table-") || strings.HasPrefix(o.get("type").text(), "database-"))
}

func (e *event) readDebezium(o object, schema value) {
	e.envelope, e.rows, e.declared = plan.Debezium, objects(o.get("after")), connectColumns(fieldSchema(schema, "after"))
	if len(e.rows) == 0 {
		e.oldRows = objects(o.get("before"))
	}
	source := o.get("source").object()
	if e.source = dotted(source.get("schema"), source.get("table")); !source.has("schema") {
		e.source = dotted(source.get("db"), source.get("table"))
	}
}

func (e *event) readMaxwell(o object) {
	e.envelope, e.source = plan.Maxwell, dotted(o.get("database"), o.get("table"))
	if data := o.get("data").object(); len(data) > 0 {
		e.rows = []object{data}
	}
	if e.keyNames = texts(o.get("primary_key_columns").elements()); len(e.keyNames) > 0 {
		return
	}
	// The message key is {"pk.id":1,...} or ["database","table",[{"id":1}]], as kafka_key_format says.
	key, _, _ := parseJSON(e.Key)
	for _, field := range key.object() {
		if name, ok := strings.CutPrefix(field.name, "pk."); ok {
			e.keyNames = append(e.keyNames, name)
		}
	}
	if parts := key.elements(); len(parts) == 3 {
		for _, column := range objects(parts[2].elements()...) {
			e.keyNames = append(e.keyNames, column.names()...)
		}
	}
}

func (e *event) readCanal(o object) {
	e.envelope, e.source = plan.Canal, dotted(o.get("database"), o.get("table"))
	e.rows, e.keyNames = objects(o.get("data").elements()...), texts(o.get("pkNames").elements())
	for _, column := range o.get("mysqlType").object() {
		e.declared = append(e.declared, declaration{column.name, mysqlType(column.text())})
	}
}

func dotted(database, table value) string {
	if database.isNull() || table.isNull() {
		return table.text()
	}
	return database.text() + "." + table.text()
}
