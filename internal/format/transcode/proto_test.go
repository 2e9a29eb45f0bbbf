package transcode

import (
	"encoding/base64"
	"errors"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/bufbuild/protocompile"
	"google.golang.org/protobuf/encoding/prototext"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protodesc"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/types/dynamicpb"

	"viewd/internal/registry"
)

const everyProto = `syntax = "proto3"; message M {
	bool b = 1; int32 i = 2; sint32 si = 3; uint32 u = 4; int64 n = 5; sint64 sl = 6; uint64 ul = 7; fixed32 x = 8; sfixed32 sx = 9;
	fixed64 xl = 10; sfixed64 sxl = 11; float f = 12; double d = 13; string s = 14; bytes y = 15; E e = 16; optional int32 o = 17;
	M inner = 18; repeated sint32 ns = 19; repeated M ms = 20; map<string, M> named = 21; map<bool, string> flags = 22;
	oneof choice { string one = 30; M other = 40; } repeated double ds = 23; map<int32, E> numbered = 24;
	enum E { A = 0; B = 2; } }`

const knownProto = `syntax = "proto3";
	import "google/protobuf/timestamp.proto"; import "google/protobuf/duration.proto"; import "google/protobuf/wrappers.proto";
	import "google/protobuf/struct.proto"; import "google/type/date.proto"; import "google/type/timeofday.proto";
	import "google/type/decimal.proto"; import "confluent/type/decimal.proto"; import "confluent/meta.proto";
	message M {
		google.protobuf.Timestamp at = 1; google.protobuf.Duration took = 2; google.protobuf.Int64Value n = 3; google.protobuf.Struct more = 4;
		google.type.Date day = 5; google.type.TimeOfDay time = 6; google.type.Decimal spelt = 7; VariableScaleDecimal variable = 9;
		confluent.type.Decimal price = 8 [(confluent.field_meta) = { params: [{ key: "scale", value: "2" }] }];
		message VariableScaleDecimal { int32 scale = 1; bytes value = 2; } }`

// firstMessage compiles a file for the library. Its own files stand in for Google's and Confluent's.
func firstMessage(t testing.TB, text string) protoreflect.MessageDescriptor {
	compiler := protocompile.Compiler{Resolver: protocompile.WithStandardImports(protoFiles{mainFile: text})}
	files, err := compiler.Compile(t.Context(), mainFile)
	if err != nil {
		t.Fatal(err)
	}
	return files[0].Messages().Get(0)
}

func encodeProto(t testing.TB, descriptor protoreflect.MessageDescriptor, text string) []byte {
	m := dynamicpb.NewMessage(descriptor)
	err := prototext.Unmarshal([]byte(text), m)
	body, encodeErr := proto.MarshalOptions{Deterministic: true}.Marshal(m)
	if err != nil || encodeErr != nil {
		t.Fatal(err, encodeErr)
	}
	return body
}

func plainProto(m protoreflect.Message) map[string]any {
	fields := map[string]any{}
	for i := range m.Descriptor().Fields().Len() {
		field := m.Descriptor().Fields().Get(i)
		switch name, v := string(field.Name()), m.Get(field); {
		case field.HasPresence() && !m.Has(field):
			fields[name] = nil
		case field.IsMap():
			entries := map[string]any{}
			for key, value := range v.Map().Range {
				entries[key.String()] = plainValue(field.MapValue(), value)
			}
			fields[name] = entries
		case field.IsList():
			elements := []any{}
			for j := range v.List().Len() {
				elements = append(elements, plainValue(field, v.List().Get(j)))
			}
			fields[name] = elements
		default:
			fields[name] = plainValue(field, v)
		}
	}
	return fields
}

func plainValue(field protoreflect.FieldDescriptor, v protoreflect.Value) any {
	switch {
	case field.Message() != nil:
		return plainProto(v.Message())
	case field.Enum() == nil:
		return plain(v.Interface())
	case field.Enum().Values().ByNumber(v.Enum()) == nil:
		return plain(int32(v.Enum()))
	}
	return string(field.Enum().Values().ByNumber(v.Enum()).Name())
}

// FuzzProto holds the decoder to the library's, and what it picks to what it gives whole.
// Messages joined end to end merge, which tries the rules for fields that come again.
func FuzzProto(f *testing.F) {
	descriptor, random := firstMessage(f, everyProto), rand.New(rand.NewPCG(1, 2))
	pieces := []string{
		`b:true i:-1 si:-2147483648 u:4294967295 n:-9223372036854775808 sl:-3 ul:18446744073709551615`, `n:5 o:0 e:B s:"é\"\n"`,
		`x:4294967295 sx:-1 xl:18446744073709551615 sxl:-1 f:0.1 d:1e300 y:"\xff" e:7`, `f:nan d:-inf ds:[0.5,-0.0]`,
		`inner{n:1 ns:[1,-1]}`, `inner{s:"a" ns:2 inner{}}`, `ms{} ms{one:"x"}`, `one:""`, `other{i:1}`, `other{n:2}`,
		`named{key:"k" value{i:1}} named{key:""}`, `named{key:"k" value{n:2}} flags{key:true value:"t"} numbered{key:-1 value:B}`,
	}
	for i := range 300 {
		var body []byte
		for range 1 + random.IntN(6) {
			body = append(body, encodeProto(f, descriptor, pieces[random.IntN(len(pieces))])...)
		}
		if i%3 == 2 {
			body[random.IntN(len(body))] = byte(random.Int())
		}
		f.Add(body)
	}
	whole, picked := readerOf(f, protoSchema(everyProto)), readerOf(f, protoSchema(everyProto), "one", "n")
	f.Fuzz(func(t *testing.T, body []byte) {
		got, err := whole(append([]byte{0}, body...))
		if err == nil {
			parsed(t, got)
		}
		m := dynamicpb.NewMessage(descriptor)
		if errors.Is(err, errWireType) || errors.Is(err, errDeep) || !libraryReads(body, m) {
			return // the library also checks values that later ones replace
		}
		if err != nil {
			t.Fatalf("%v, but the library reads %v", err, m)
		}
		want := plainProto(m)
		wantSame(t, parsed(t, got), want)
		got, _ = picked(append([]byte{0}, body...))
		wantSame(t, parsed(t, got), map[string]any{"one": want["one"], "n": want["n"]})
	})
}

// libraryReads is false too where the library panics, as it does on a map key of two wire types.
func libraryReads(body []byte, m proto.Message) (ok bool) {
	defer func() { _ = recover() }()
	return proto.Unmarshal(body, m) == nil
}

func TestKnownMessages(t *testing.T) {
	descriptor := firstMessage(t, knownProto)
	for _, c := range [][3]string{
		{"at", `at{seconds:-1 nanos:500000600}`, `{"at":"1969-12-31T23:59:59.500001+00:00"}`},
		{"at", `at{}`, `{"at":"1970-01-01T00:00:00+00:00"}`},
		{"at", ``, `{"at":null}`},
		{"at", `at{seconds:9223372036854775807}`, `!field "at": a date or time is out of range`},
		{"took", `took{seconds:-90000 nanos:-1000}`, `{"took":"-25:00:00.000001"}`},
		{"n", `n{}`, `{"n":0}`},
		{"more.a", `more{fields{key:"a" value{list_value{values{null_value:0} values{number_value:1} values{struct_value{}}}}}}`, `{"more":{"a":[null,1,{}]}}`},
		{"day", `day{year:2024 month:2 day:29}`, `{"day":"2024-02-29"}`},
		{"day", `day{year:2023 month:2 day:29}`, `!not a whole, valid date`},
		{"day", `day{month:2 day:1}`, `!not a whole, valid date`},
		{"time", `time{hours:23 minutes:1 seconds:2 nanos:3000}`, `{"time":"23:01:02.000003"}`},
		{"spelt", `spelt{value:"1.50"}`, `{"spelt":"1.50"}`},
		{"price", `price{value:"\x04\xce" precision:4 scale:2}`, `{"price":12.30}`},
		{"variable", `variable{value:"\xff" scale:1}`, `{"variable":-0.1}`},
	} {
		got, err := readerOf(t, protoSchema(knownProto), c[0])(append([]byte{0}, encodeProto(t, descriptor, c[1])...))
		expect(t, c[1], got, err, c[2])
	}
}

func TestProtoFiles(t *testing.T) {
	const indexed = `syntax = "proto3"; message A { int32 a = 1; }
		message B { map<string, int32> m = 2; repeated SpeltEntry spelt = 1;
			message SpeltEntry { option map_entry = true; string key = 1; int32 value = 2; } message C { int32 c = 1; } }`
	file := protodesc.ToFileDescriptorProto(firstMessage(t, `syntax = "proto3"; message M { map<int32, bool> m = 1; int32 a_b = 2; }`).ParentFile())
	for _, field := range file.MessageType[0].Field {
		field.JsonName = nil // as in Python's
	}
	descriptor, err := proto.Marshal(file)
	wantSame(t, err, nil)
	for _, c := range []struct {
		text string
		body []byte
		want string
	}{
		{indexed, []byte{0, 8, 1}, `{"a":1}`},
		{indexed, append(zigzag(1, 0), 8, 1), `{"a":1}`},
		{indexed, append(zigzag(1, 1), 10, 5, 10, 1, 'k', 16, 3), `{"m":{},"spelt":{"k":3}}`},
		{indexed, append(zigzag(2, 1, 1), 8, 1), `{"c":1}`},
		{indexed, zigzag(1, 2), `!message indexes`},
		{base64.StdEncoding.EncodeToString(descriptor), []byte{0, 10, 0}, `{"m":{"0":false},"a_b":0}`},
		{indexed, nil, `!message indexes`},
		{indexed, []byte{0, 10, 0}, `!field "a": it was not written with the type`},
		{indexed, []byte{0, 8}, `!cut short`},
		{`message M { optional int32 a = 1 [default = 5]; repeated group G = 2 { required int32 b = 3; } }`, []byte{0, 0x13, 0x18, 4, 0x14}, `{"a":null,"g":[{"b":4}]}`},
		{`edition = "2023"; message M { int32 a = 1; int32 b = 2 [features.field_presence = IMPLICIT]; }`, []byte{0}, `{"a":null,"b":0}`},
		{`syntax = "proto3"; import "parts/p.proto"; message M { parts.P p = 1; }`, []byte{0, 10, 0}, `{"p":{"q":""}}`},
		{`syntax = "proto3"; import "absent.proto"; message M { parts.P p = 1; }`, []byte{0}, `!unknown type parts.P`},
		{`message M {`, []byte{0}, `!schema 1 cannot be read: <schema>:1:12`},
	} {
		schema := protoSchema(c.text)
		schema.References = []registry.Reference{{Name: "parts/p.proto", Text: `syntax = "proto3"; package parts; message P { string q = 1; }`}}
		got, err := readerOf(t, schema)(slices.Clone(c.body))
		expect(t, c.text, got, err, c.want)
	}
	for path := range protoImports {
		got, err := readerOf(t, protoSchema(`import "`+path+`"; message M {}`))([]byte{0})
		expect(t, path, got, err, `{}`)
	}
}
