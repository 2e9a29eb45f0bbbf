package transcode

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/twmb/avro"

	"viewd/internal/registry"
	"viewd/internal/row"
)

// avroWire is how an Avro value is laid out.
type avroWire uint8

const (
	avroNull avroWire = iota
	avroBoolean
	avroInt
	avroLong
	avroFloat
	avroDouble
	avroBytes // a string too
	avroFixed
	avroEnum
	avroRecord
	avroArray
	avroMap
	avroUnion
)

type avroType struct {
	wire avroWire
	size int // of a fixed
}

var avroTypes = map[string]struct {
	wire avroWire
	kind Kind
	sql  row.Kind
}{
	"null": {avroNull, Null, row.Text}, "boolean": {avroBoolean, Boolean, row.Boolean},
	"int": {avroInt, Integer, row.Int4}, "long": {avroLong, Integer, row.Int8},
	"float": {avroFloat, Float, row.Float4}, "double": {avroDouble, Float, row.Float8},
	"bytes": {avroBytes, Bytes, row.Bytea}, "fixed": {avroFixed, Bytes, row.Bytea},
	"string": {avroBytes, String, row.Text}, "enum": {avroEnum, Enum, row.Text},
	"record": {avroRecord, Record, row.JSONB}, "error": {avroRecord, Record, row.JSONB},
	"array": {avroArray, Array, row.JSONB}, "map": {avroMap, Map, row.JSONB}, "union": {avroUnion, Union, row.JSONB},
}

const connect, debezium = "org.apache.kafka.connect.data.", "io.debezium."

// avroCounts is the logical types and Connect names of numbers that count time.
var avroCounts = map[string]struct {
	kind      Kind
	sql       row.Kind
	perSecond int64
}{
	"date": {Date, row.Date, 0}, connect + "Date": {Date, row.Date, 0}, debezium + "time.Date": {Date, row.Date, 0},

	"timestamp-millis": {Timestamp, row.Timestamptz, 1e3}, "local-timestamp-millis": {Timestamp, row.Timestamp, 1e3},
	"timestamp-micros": {Timestamp, row.Timestamptz, 1e6}, "local-timestamp-micros": {Timestamp, row.Timestamp, 1e6},
	"timestamp-nanos": {Timestamp, row.Timestamptz, 1e9}, "local-timestamp-nanos": {Timestamp, row.Timestamp, 1e9},
	connect + "Timestamp": {Timestamp, row.Timestamp, 1e3}, debezium + "time.Timestamp": {Timestamp, row.Timestamp, 1e3},
	debezium + "time.MicroTimestamp": {Timestamp, row.Timestamp, 1e6}, debezium + "time.NanoTimestamp": {Timestamp, row.Timestamp, 1e9},

	"time-millis": {Time, row.Time, 1e3}, "time-micros": {Time, row.Time, 1e6},
	connect + "Time": {Time, row.Time, 1e3}, debezium + "time.Time": {Time, row.Time, 1e3},
	debezium + "time.MicroTime": {Time, row.Time, 1e6}, debezium + "time.NanoTime": {Time, row.Time, 1e9},
	debezium + "time.MicroDuration": {Interval, row.Interval, 1e6}, debezium + "time.NanoDuration": {Interval, row.Interval, 1e9},
}

func parseAvro(schema *registry.Schema) (*Type, error) {
	var cache avro.SchemaCache
	b := avroBuilder{named: map[string]*Type{}}
	parse := func(text string) (*Type, error) {
		text, err := lenient(text)
		if err != nil {
			return nil, err
		}
		parsed, err := cache.Parse(text, avro.WithLaxNames(nil))
		if err != nil {
			return nil, err
		}
		t := b.build(parsed.Root(), "")
		return t, b.err
	}
	// A reference parses once those that it needs have, and a folder lists them in any order.
	for waiting := schema.References; len(waiting) > 0; {
		var failed []registry.Reference
		var cause error
		for _, reference := range waiting {
			if _, err := parse(reference.Text); err != nil {
				failed, cause = append(failed, reference), fmt.Errorf("its reference %q: %w", reference.Name, err)
			}
		}
		if len(failed) == len(waiting) {
			return nil, cause
		}
		waiting = failed
	}
	return parse(schema.Text)
}

// logicalType is a name for that attribute which the parser does not know.
const logicalType = "viewd.logicalType"

// lenient keeps from the parser what Java lets be invalid: attributes that reading
// never needs, and logical types, such as the decimal of Oracle's NUMBER(5,-2).
func lenient(schema string) (string, error) {
	var out bytes.Buffer
	from := jsontext.NewDecoder(strings.NewReader(schema), jsontext.AllowDuplicateNames(true))
	to := jsontext.NewEncoder(&out, jsontext.AllowDuplicateNames(true))
	for {
		token, err := from.ReadToken()
		if errors.Is(err, io.EOF) {
			return out.String(), nil
		}
		switch in, count := from.StackIndex(from.StackDepth()); {
		case err != nil:
		case in == '{' && count%2 == 1 && token.Kind() == '"':
			err = copyName(token.String(), from, to)
		default:
			err = to.WriteToken(token)
		}
		if err != nil {
			return "", err
		}
	}
}

// copyName writes an attribute's name, or else drops its value too.
func copyName(name string, from *jsontext.Decoder, to *jsontext.Encoder) error {
	switch {
	case name == "default" || name == "doc" || name == "order" || name == "aliases" || name == "namespace" && from.PeekKind() == 'n':
		return from.SkipValue()
	case name == "logicalType":
		name = logicalType
	}
	return to.WriteToken(jsontext.String(name))
}

type avroBuilder struct {
	named map[string]*Type
	err   error
}

func fullName(name, namespace string) string {
	if namespace == "" || strings.Contains(name, ".") {
		return name
	}
	return namespace + "." + name
}

func (b *avroBuilder) build(node *avro.SchemaNode, namespace string) *Type {
	base, builtIn := avroTypes[node.Type]
	if !builtIn {
		return b.lookUp(node.Type, namespace)
	}
	t := &Type{Kind: base.kind, SQL: row.Type{Kind: base.sql}, avro: avroType{base.wire, node.Size}}
	if base.wire == avroRecord || base.wire == avroEnum || base.wire == avroFixed {
		name := fullName(node.Name, node.Namespace)
		b.named[name], namespace = t, name[:max(0, strings.LastIndexByte(name, '.'))]
	}
	switch base.wire {
	case avroRecord:
		for i := range node.Fields {
			t.Fields = append(t.Fields, newField(node.Fields[i].Name, b.build(&node.Fields[i].Type, namespace)))
		}
	case avroArray:
		t.Items = b.build(node.Items, namespace)
	case avroMap:
		t.Items = b.build(node.Values, namespace)
	case avroUnion:
		for i := range node.Branches {
			t.Branches = append(t.Branches, b.build(&node.Branches[i], namespace))
		}
	case avroEnum:
		t.symbols = map[int64][]byte{}
		for i, symbol := range node.Symbols {
			t.symbols[int64(i)] = quote(symbol)
		}
	}
	t.annotate(node)
	return t
}

func (b *avroBuilder) lookUp(name, namespace string) *Type {
	t := cmp.Or(b.named[fullName(name, namespace)], b.named[name])
	if t == nil {
		b.err = fmt.Errorf("the type %q is used before it is defined", name)
		return &Type{}
	}
	return t
}

// annotate gives a type the meaning of its Connect name or logical type. As Avro's
// specification asks, one that is unknown or does not suit the type is ignored.
func (t *Type) annotate(node *avro.SchemaNode) {
	t.Name, _ = node.Props["connect.name"].(string)
	logical, _ := node.Props[logicalType].(string)
	count, isCount := avroCounts[t.Name]
	if !isCount {
		count, isCount = avroCounts[logical]
	}
	parameters, _ := node.Props["connect.parameters"].(map[string]any)
	connectScale, hasConnectScale := integerIn(parameters, "scale")
	scale, hasScale := integerIn(node.Props, "scale")
	switch small := node.Props["connect.type"]; {
	case isCount && (t.Kind == Integer || t.Kind == Float && count.kind == Interval):
		t.Kind, t.SQL.Kind, t.perSecond = count.kind, count.sql, count.perSecond
	case t.Kind == Integer && (small == "int8" || small == "int16"):
		t.SQL.Kind = row.Int2
	case t.Kind == Bytes && t.Name == connect+"Decimal" && hasConnectScale:
		precision, _ := integerIn(parameters, "connect.decimal.precision")
		t.makeDecimal(precision, connectScale)
	case t.Kind == Bytes && logical == "decimal" && (hasScale || node.Props["scale"] == nil):
		precision, _ := integerIn(node.Props, "precision")
		t.makeDecimal(precision, scale)
	case t.Kind == Record && strings.HasSuffix(node.Name, "VariableScaleDecimal") && t.isVariableScale():
		t.makeDecimal(0, 0)
	case logical == "uuid" && t.Kind == String:
		t.SQL.Kind = row.UUID
	case logical == "uuid" && node.Size == 16 && t.Kind == Bytes:
		t.Kind, t.SQL.Kind = UUID, row.UUID
	case logical == "duration" && node.Size == 12 && t.Kind == Bytes:
		t.Kind, t.SQL.Kind = Interval, row.Interval
	}
}

// integerIn reads an attribute that is a number, or the text of one.
func integerIn(attributes map[string]any, name string) (int64, bool) {
	n, err := strconv.ParseInt(fmt.Sprint(attributes[name]), 10, 32)
	return n, err == nil
}

func (t *Type) makeDecimal(precision, scale int64) {
	const largest = 1000 // of a numeric's modifiers
	t.Kind, t.scale, t.SQL = Decimal, scale, row.Type{Kind: row.Numeric}
	if precision > 0 && max(precision, scale, -scale) <= largest {
		t.SQL.Modified, t.SQL.Precision, t.SQL.Scale = true, int32(precision), int32(scale)
	}
}
