package transcode

import (
	"encoding/json"
	"errors"
	"math"
	"math/big"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/twmb/avro"

	"viewd/internal/registry"
)

const everyAvro = `{"type":"record","name":"R","namespace":"x.y","fields":[
	{"name":"b","type":"boolean"}, {"name":"i","type":"int"}, {"name":"l","type":["long","null"]},
	{"name":"f","type":"float"}, {"name":"d","type":"double"}, {"name":"s","type":"string"}, {"name":"y","type":"bytes"},
	{"name":"x","type":{"type":"fixed","name":"z.F","size":2}}, {"name":"e","type":{"type":"enum","name":"E","symbols":["A","B"]}},
	{"name":"a","type":{"type":"array","items":["null","z.F","E","string"]}}, {"name":"m","type":{"type":"map","values":"long"}},
	{"name":"inner","type":["null","R"]}, {"name":"n","type":"long"}]}`

const logicalAvro = `{"type":"array","items":[{"type":"int","logicalType":"date"},{"type":"long","logicalType":"timestamp-nanos"},
	{"type":"bytes","logicalType":"decimal","precision":9,"scale":2},{"type":"fixed","name":"D","size":12,"logicalType":"duration"},
	{"type":"fixed","name":"U","size":16,"logicalType":"uuid"},{"type":"double","connect.name":"io.debezium.time.MicroDuration"},
	{"type":"record","name":"VariableScaleDecimal","fields":[{"name":"scale","type":"int"},{"name":"value","type":"bytes"}]}]}`

func randomAvro(r *rand.Rand) map[string]any {
	v := map[string]any{
		"b": r.IntN(2) == 0, "i": int32(r.Uint32()), "l": nil, "f": math.Float32frombits(r.Uint32()), "d": r.NormFloat64(),
		"s": "é\"\n\x00\U0001f600"[:2+r.IntN(4)], "y": []byte{byte(r.Int())}, "x": []byte{1, 255}, "e": "B",
		"a": []any{nil, "text", nil}[:r.IntN(4)], "m": map[string]any{"k": r.Int64(), "": int64(math.MinInt64)}, "inner": nil, "n": r.Int64() >> r.IntN(64),
	}
	if r.IntN(2) == 0 {
		v["l"], v["inner"] = int64(-1), randomAvro(r)
	}
	return v
}

// FuzzAvro holds the decoder to the library's, and what it picks to what it gives whole.
func FuzzAvro(f *testing.F) {
	library, random := avro.MustParse(everyAvro), rand.New(rand.NewPCG(1, 2))
	for i := range 200 {
		body, err := library.Encode(randomAvro(random))
		if err != nil {
			f.Fatal(err)
		}
		if i%2 == 1 {
			body[random.IntN(len(body))] = byte(random.Int())
		}
		f.Add(body)
	}
	whole, picked := readerOf(f, avroSchema(everyAvro)), readerOf(f, avroSchema(everyAvro), "N")
	f.Fuzz(func(t *testing.T, body []byte) {
		var want any
		rest, libraryErr := library.Decode(body, &want)
		got, err := whole(body)
		stricter := slices.ContainsFunc([]error{errUTF8, errBoolean, errDeep}, func(e error) bool { return errors.Is(err, e) })
		if valid := libraryErr == nil && len(rest) == 0; err != nil && valid && !stricter {
			t.Fatalf("%v, but the library reads %v", err, want)
		} else if err != nil {
			return
		} else if !valid {
			if strings.Contains(libraryErr.Error(), "overflow") || strings.Contains(libraryErr.Error(), "block") {
				return // Java too reads padded numbers, and does not check a block's size
			}
			t.Fatalf("%s, but the library says %v", got, libraryErr)
		}
		wantSame(t, parsed(t, got), plain(want))
		got, _ = picked(body)
		wantSame(t, parsed(t, got), map[string]any{"n": want.(map[string]any)["n"]})
	})
}

func TestAvroTypes(t *testing.T) {
	named := func(base, name string) string { return `{"type":"` + base + `","connect.name":"` + name + `"}` }
	logical := func(base, name string) string { return `{"type":"` + base + `","logicalType":"` + name + `"}` }
	const variable = `{"type":"record","name":"io.debezium.data.VariableScaleDecimal","fields":[{"name":"scale","type":"int"},{"name":"value","type":"bytes"}]}`
	for _, c := range []struct {
		schema string
		body   []byte
		want   string
	}{
		{logical("int", "date"), zigzag(-1), `"1969-12-31"`},
		{named("int", debezium+"time.Date"), zigzag(-719163), `"0001-12-31 BC"`},
		{logical("long", "timestamp-millis"), zigzag(1500), `"1970-01-01T00:00:01.5+00:00"`},
		{logical("long", "local-timestamp-nanos"), zigzag(1600), `"1970-01-01T00:00:00.000002"`},
		{named("long", debezium+"time.MicroTimestamp"), zigzag(-1), `"1969-12-31T23:59:59.999999"`},
		{named("long", debezium+"time.Timestamp"), zigzag(9223372036825200000), `"infinity"`},
		{named("int", debezium+"time.Date"), zigzag(-2147472691), `"-infinity"`},
		{logical("long", "timestamp-millis"), zigzag(1 << 62), `!out of range`},
		{logical("int", "time-millis"), zigzag(3_600_001), `"01:00:00.001"`},
		{named("long", debezium+"time.MicroTime"), zigzag(-90_000_000_000), `"-25:00:00"`},
		{named("double", debezium+"time.MicroDuration"), []byte{0, 0, 0, 0, 0, 0, 0xf0, 0x3f}, `"00:00:00.000001"`},
		{`{"type":"fixed","name":"D","size":12,"logicalType":"duration"}`, []byte{1, 0, 0, 0, 2, 0, 0, 0, 3, 0, 0, 0}, `"1 mon 2 days 00:00:00.003"`},
		{`{"type":"fixed","name":"U","size":16,"logicalType":"uuid"}`, []byte("0123456789abcdef"), `"30313233-3435-3637-3839-616263646566"`},
		{logical("long", "unheard-of"), zigzag(7), `7`},
		{logical("string", "date"), []byte{2, 'a'}, `"a"`},
		{`{"type":"bytes","connect.name":"` + connect + `Decimal","connect.parameters":{"scale":"3"}}`, []byte{2, 0xfb}, `-0.005`},
		{`{"type":"bytes","logicalType":"decimal","precision":5,"scale":-2}`, []byte{2, 7}, `700`},
		{`{"type":"bytes","logicalType":"decimal","precision":2,"scale":4}`, []byte{2, 7}, `0.0007`},
		{`{"type":"bytes","logicalType":"decimal","scale":"1"}`, []byte{2, 7}, `0.7`},
		{`{"type":"fixed","name":"F","size":1,"logicalType":"decimal","precision":38}`, []byte{7}, `7`},
		{`{"type":"fixed","name":"F","size":1,"logicalType":"decimal","scale":0.5}`, []byte{7}, `"Bw=="`},
		{`{"type":"record","name":"R","namespace":null,"doc":1,"fields":[{"name":"a","type":"int","order":"IGNORE","aliases":[""]}]}`, []byte{2}, `{"a":1}`},
		{variable, []byte{4, 4, 4, 0xce}, `12.30`},
		{variable, []byte{3, 2, 7}, `700`},
		{variable, []byte{0, 0}, `!no bytes`},
		{variable, append(zigzag(1<<30), 2, 1), `!overflows numeric`},
		{`"bytes"`, []byte("raw"), `"cmF3"`},
		{`"int"`, zigzag(1 << 31), `!too many bytes`},
		{`"int"`, []byte{2, 2}, `!1 bytes are left`},
		{`{"type":"array","items":"int"}`, zigzag(-2, 2, 1, 2, 1, 3, 0), `[1,2,3]`},
		{`{"type":"record","name":"a-b","fields":[{"name":"default","type":"string","default":null}]}`, []byte{2, 0xff}, `!field "default": a string is not UTF-8`},
		{`{"type":"record","name":"R","fields":[{"name":"a","type":"Other"}]}`, nil, `!schema 1 cannot be read`},
	} {
		got, err := readerOf(t, avroSchema(c.schema))(c.body)
		expect(t, c.schema, got, err, c.want)
	}
}

func TestDecimalsKeepEveryDigit(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	for range 2000 {
		unscaled, scale := make([]byte, 1+random.IntN(20)), random.IntN(30)
		for i := range unscaled {
			unscaled[i] = []byte{0, 0xff, byte(random.Int())}[random.IntN(3)]
		}
		var o output
		o.decimal(unscaled, int64(scale))
		got, _ := new(big.Rat).SetString(string(o.json))
		_, places, _ := strings.Cut(string(o.json), ".")
		if want := avro.RatFromBytes(unscaled, scale); !json.Valid(o.json) || got.Cmp(want) != 0 || len(places) != scale {
			t.Fatalf("%x at scale %d: got %s, want %s", unscaled, scale, o.json, want.FloatString(scale))
		}
	}
}

func TestAvroReferencesInAnyOrder(t *testing.T) {
	schema := avroSchema(`["a.Outer","b.Inner"]`)
	schema.References = []registry.Reference{
		{Name: "a.Outer", Text: `{"type":"record","name":"Outer","namespace":"a","fields":[{"name":"in","type":"b.Inner"}]}`},
		{Name: "b.Inner", Text: `{"type":"record","name":"b.Inner","fields":[{"name":"on","type":{"type":"int","connect.name":"io.debezium.time.Date"}}]}`},
	}
	for range 2 {
		got, err := readerOf(t, schema)(zigzag(0, 1))
		expect(t, "references", got, err, `{"in":{"on":"1970-01-02"}}`)
		slices.Reverse(schema.References)
	}
}
