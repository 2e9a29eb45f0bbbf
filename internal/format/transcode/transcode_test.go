package transcode

import (
	"bytes"
	"context"
	"encoding/base64"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"math"
	"reflect"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"viewd/internal/registry"
	"viewd/internal/topic"
)

// shelf is a source of schemas.
type shelf map[registry.ID]*registry.Schema

func (s shelf) Schema(_ context.Context, id registry.ID) (*registry.Schema, error) {
	if s[id] == nil {
		return nil, &registry.Refusal{Cause: "no such schema"}
	}
	return s[id], nil
}

var first = registry.Number(1)

// readerOf reads the fields at some paths, or with none all, of messages in a schema.
func readerOf(t testing.TB, schema registry.Schema, paths ...string) func(body []byte) ([]byte, error) {
	t.Helper()
	catalog, layout := NewCatalog(shelf{first: &schema}), new(Layout)
	if err := catalog.Fetch(t.Context(), slices.Values([]registry.ID{first}), 0); err != nil {
		t.Fatal(err)
	}
	if len(paths) == 0 {
		layout.Wants.Add(Everything)
	}
	for _, path := range paths {
		layout.Wants.Add(Everything, strings.Split(path, ".")...)
	}
	reader, message := NewReader(catalog, schema.Type, Value, layout), new(topic.Message)
	return func(body []byte) ([]byte, error) {
		message.Value = append(registry.AppendFrame(message.Value[:0], first), body...)
		return reader.Read(message)
	}
}

func avroSchema(text string) registry.Schema { return registry.Schema{Type: registry.Avro, Text: text} }

func protoSchema(text string) registry.Schema {
	return registry.Schema{Type: registry.Protobuf, Text: text}
}

// expect holds a result to some JSON, or after a "!" to a part of its error.
func expect(t *testing.T, what string, got []byte, err error, want string) {
	t.Helper()
	if part, bad := strings.CutPrefix(want, "!"); bad && (err == nil || !strings.Contains(err.Error(), part)) || !bad && string(got) != want {
		t.Errorf("%.200s\n got %.300s, %v\nwant %s", what, got, err, want)
	}
}

func zigzag(numbers ...int64) (data []byte) {
	for _, n := range numbers {
		data = binary.AppendVarint(data, n)
	}
	return data
}

// plain gives a scalar that a library decoded as encoding/json gives what it should become.
func plain(v any) any {
	float := func(f float64, bits int) any {
		if math.IsNaN(f) || math.IsInf(f, 0) {
			return strings.TrimPrefix(strings.Replace(fmt.Sprint(f), "Inf", "Infinity", 1), "+")
		}
		if size := math.Abs(f); size != 0 && (size < 1e-6 || size >= 1e21) {
			return json.Number(strconv.FormatFloat(f, 'e', -1, bits))
		}
		return json.Number(strconv.FormatFloat(f, 'f', -1, bits))
	}
	switch v := v.(type) {
	case int32, int64, uint32, uint64:
		return json.Number(fmt.Sprint(v))
	case float32:
		return float(float64(v), 32)
	case float64:
		return float(v, 64)
	case []byte:
		return base64.StdEncoding.EncodeToString(v)
	case []any:
		for i := range v {
			v[i] = plain(v[i])
		}
	case map[string]any:
		for name := range v {
			v[name] = plain(v[name])
		}
	}
	return v
}

func parsed(t *testing.T, text []byte) (v any) {
	t.Helper()
	decoder := json.NewDecoder(bytes.NewReader(text))
	if decoder.UseNumber(); decoder.Decode(&v) != nil || decoder.More() {
		t.Fatalf("not JSON: %s", text)
	}
	return v
}

func wantSame(t *testing.T, got, want any) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Fatalf(" got %#v\nwant %#v", got, want)
	}
}

func TestClaimsAreRefusedInBoundedMemory(t *testing.T) {
	doubling := `{"type":"record","name":"R0","fields":[]}`
	for i := 1; i < 60; i++ {
		doubling = fmt.Sprintf(`{"type":"record","name":"R%d","fields":[{"name":"a","type":%s},{"name":"b","type":"R%d"}]}`, i, doubling, i-1)
	}
	nested := []byte{}
	for range 1000 {
		nested = append(binary.AppendUvarint([]byte{0x0a}, uint64(len(nested))), nested...)
	}
	for _, c := range []struct {
		schema registry.Schema
		body   []byte
		want   string
	}{
		{avroSchema(`{"type":"array","items":"null"}`), zigzag(1<<60, 0), "!far more values"},
		{avroSchema(`{"type":"array","items":"null"}`), zigzag(math.MinInt64, 0, 0), "!far more values"},
		{avroSchema(`{"type":"array","items":"null"}`), zigzag(60000, 60000, 60000, 0), "!far more values"},
		{avroSchema(`{"type":"map","values":"long"}`), zigzag(60000), "!ends before"},
		{avroSchema(`"string"`), zigzag(1 << 40), "!ends before"},
		{avroSchema(`"string"`), zigzag(-1), "!ends before"},
		{avroSchema(doubling), nil, "!far more values"},
		{avroSchema(`{"type":"record","name":"R","fields":[{"name":"r","type":["null","R"]}]}`), bytes.Repeat([]byte{2}, 1e5), "!more than 200 deep"},
		{avroSchema(`{"type":"array","items":{"type":"bytes","logicalType":"decimal","precision":16000,"scale":16000}}`),
			append(zigzag(5000), bytes.Repeat([]byte{2, 1}, 5000)...), "!expands by more than 16 MiB"},
		{protoSchema(`message M { optional M m = 1; }`), append([]byte{0}, nested...), "!more than 200 deep"},
		{protoSchema(`message M { optional M m = 1; }`), []byte{0, 0x0a, 0xff, 0xff, 0xff, 0xff, 0x0f}, "!not valid Protobuf"},
		{protoSchema(`message M { optional M m = 1; }`), append([]byte{0}, bytes.Repeat([]byte{0x13}, 1e5)...), "!not valid Protobuf"},
		{protoSchema(strings.Repeat("message M {", 1e5) + strings.Repeat("}", 1e5)), []byte{0}, "!more than 200 deep"},
		{protoSchema(`message M { optional M m = 1; }`), zigzag(1 << 50), "!message indexes"},
	} {
		var before, after runtime.MemStats
		read := readerOf(t, c.schema)
		runtime.ReadMemStats(&before)
		got, err := read(c.body)
		runtime.ReadMemStats(&after)
		expect(t, c.schema.Text, got, err, c.want)
		if taken := after.TotalAlloc - before.TotalAlloc; taken > 128<<20 || taken > 4<<20 && !strings.Contains(c.want, "expands") {
			t.Errorf("%.100s: allocated %d bytes", c.schema.Text, taken)
		}
	}
}

func TestARefusalIsBelievedOnlyAfterTheLag(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		late, absent, began := registry.Number(1), registry.Number(2), time.Now()
		source := shelf{}
		catalog := NewCatalog(lagging{source, late, began.Add(time.Second / 2)})
		source[late] = new(avroSchema(`"long"`))
		for range 3 {
			wantSame(t, catalog.Fetch(t.Context(), slices.Values([]registry.ID{late, absent}), time.Second), nil)
			wantSame(t, []any{catalog.Language(late), catalog.Language(absent), time.Since(began)}, []any{registry.Avro, registry.Type(""), time.Second})
		}
		source[absent] = source[late]
		wantSame(t, catalog.Fetch(t.Context(), slices.Values([]registry.ID{absent}), time.Second), nil)
		wantSame(t, catalog.Language(absent), registry.Avro)
	})
}

// lagging does not have one of its schemas until some time.
type lagging struct {
	shelf
	id    registry.ID
	until time.Time
}

func (l lagging) Schema(ctx context.Context, id registry.ID) (*registry.Schema, error) {
	if id == l.id && time.Now().Before(l.until) {
		return shelf{}.Schema(ctx, id)
	}
	return l.shelf.Schema(ctx, id)
}

// FuzzSchemas reads any bytes under any schema.
func FuzzSchemas(f *testing.F) {
	f.Add(logicalAvro, []byte{2, 2, 2, 2})
	f.Add(everyAvro, []byte{0, 1, 2})
	f.Add(everyProto, []byte{0, 8, 1})
	f.Add(knownProto, []byte{0, 10, 2, 8, 1})
	f.Add(`package google.protobuf; message Timestamp { repeated Value a = 1; } message Value { map<int32, Struct> b = 1; } message Struct {}`, []byte{0, 10, 0})
	f.Fuzz(func(t *testing.T, text string, body []byte) {
		for _, schema := range []registry.Schema{avroSchema(text), protoSchema(text)} {
			for _, paths := range [][]string{nil, {"a.b", "inner.n"}} {
				if got, err := readerOf(t, schema, paths...)(body); err == nil && !json.Valid(got) {
					t.Fatalf("not JSON: %s", got)
				}
			}
		}
	})
}
