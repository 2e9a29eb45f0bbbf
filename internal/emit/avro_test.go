package emit

import (
	"bytes"
	"encoding/hex"
	"os"
	"strings"
	"testing"

	"github.com/twmb/avro"

	"viewd/internal/plan"
	"viewd/internal/plan/viewformat"
	"viewd/internal/row"
	"viewd/internal/row/rowtest"
	"viewd/views"
)

// Each line of testdata/avro.tsv is a SQL value and then its field's type and bytes, or words
// of its error. Keys hold those bytes and that type's id, so lines may be added and never changed.
func TestAvroHasItsGoldenBytes(t *testing.T) {
	golden, err := os.ReadFile("testdata/avro.tsv")
	if err != nil {
		t.Fatal(err)
	}
	covered := map[row.Kind]bool{}
	for line := range strings.Lines(string(golden)) {
		value, want, _ := strings.Cut(strings.TrimSuffix(line, "\n"), "\t")
		r := newRig(t, "WITH (key = 'k', format = 'avro') AS SELECT "+value+" AS k")
		r.apply()
		got, kind := r.flow.Views()[0].SomeError(), r.view.Columns[0].Type.Kind
		for _, record := range r.publish() {
			schema := strings.TrimPrefix(viewformat.AvroKeySchema(r.view), `{"type":"record","name":"Key","namespace":"viewd","fields":[{"name":"k","type":["null",`)
			got = strings.TrimSuffix(schema, `],"default":null}]}`) + "\t" + strings.TrimPrefix(hex.EncodeToString(record.Key), "0000000000")
			if _, ok := newKeyReader(r.view).read(record.Key); !ok {
				t.Errorf("%s: the key cannot be read back", value)
			}
			events := eventsOf(viewformat.RowEncoder(r.view))
			if after, err := events.rowAfter(events.append(nil, record.Key, record.Value)); err != nil || !bytes.Equal(after, record.Value) {
				t.Errorf("%s: an event gives back %x, %v", value, after, err)
			}
		}
		if covered[kind] = true; got != want {
			t.Errorf("got, and want:\n%s\t%s\n%s", value, got, line)
		}
	}
	for _, kind := range rowtest.Kinds() {
		if !covered[kind] {
			t.Errorf("no key has the type %s", kind)
		}
	}
}

func TestAvroDiffsAreOfTheirSchemaAndRoutedByTheirRow(t *testing.T) {
	view, err := compileView("WITH (format = 'avro', envelope = 'diff') AS SELECT 7 AS n")
	if err != nil {
		t.Fatal(err)
	}
	encoder, schema := viewformat.RowEncoder(view), avro.MustParse(viewformat.AvroValueSchema(view))
	for _, diff := range []int64{1, -1000} {
		message, from, to := diffsOf(encoder).write(nil, encoder.Append(nil, []row.Datum{row.AppendInt(nil, 7)}), diff)
		var got struct {
			Diff int64 `avro:"diff"`
			Row  struct {
				N *int32 `avro:"n"`
			} `avro:"row"`
		}
		rest, err := schema.Decode(message[5:], &got)
		if err != nil || len(rest) > 0 || got.Diff != diff || *got.Row.N != 7 || string(message[from:to]) != "\x02\x0e" {
			t.Errorf("%x is read as %+v, %v, and routed by %x", message, got, err, message[from:to])
		}
	}
}

func compileView(view string) (*plan.View, error) {
	planned, err := views.Compile("p", views.File{Name: "v.sql", Text: "CREATE MATERIALIZED VIEW v " + view})
	if err != nil {
		return nil, err
	}
	return planned.Views[0], nil
}

func TestAvroNamesAreMadeLegalUnlessTheyClash(t *testing.T) {
	view, err := compileView(`WITH (format = 'avro', envelope = 'debezium', topic = 'my-shop..2x') AS SELECT 1 AS "1st größe"`)
	if err != nil {
		t.Fatal(err)
	}
	const want = `{"type":"record","name":"Envelope","namespace":"my_shop._._2x","fields":[{"name":"before","type":["null",` +
		`{"type":"record","name":"Value","namespace":"my_shop._._2x","fields":[{"name":"_1st_gr__e","type":["null","int"],"default":null}]}` +
		`],"default":null},{"name":"after","type":["null","Value"],"default":null},{"name":"op","type":"string"}]}`
	if got := viewformat.AvroValueSchema(view); got != want {
		t.Errorf("got %s", got)
	}
	for options, clash := range map[string]bool{"format = 'avro'": true, `key_format = 'avro', key = 'a_b, "a b"'`: true, "key_format = 'avro', key = 'a_b'": false} {
		_, err := compileView("WITH (" + options + `) AS SELECT 1 AS a_b, 2 AS "a b"`)
		if clash != (err != nil && strings.Contains(err.Error(), "both be the Avro field a_b")) {
			t.Errorf("%s: got %v", options, err)
		}
	}
}

// FuzzPublished reads any bytes as a record of a view's own topic.
func FuzzPublished(f *testing.F) {
	view, err := compileView("WITH (format = 'avro') AS SELECT 1 a, 'b' b, 1::real c, ARRAY['d'] d, ARRAY[1::float8] e")
	if err != nil {
		f.Fatal(err)
	}
	f.Add([]byte("\x00\x00\x00\x00\x00\x00\x02\x02\x02\x02\x02b\x02abcd\x02\x02\x02\x02d\x00\x00\x02c"))
	f.Add([]byte(`{"before":{"a":"}\""},"after":{"a":{}},"op":"u"}`))
	f.Add([]byte(`{"row":{"a":1},"diff":-1}`))
	f.Fuzz(func(t *testing.T, value []byte) {
		for _, diffs := range []diffs{jsonDiffs{}, diffsOf(viewformat.RowEncoder(view))} {
			if row, diff, err := diffs.read(value); err == nil {
				row = bytes.Clone(row)
				message, _, _ := diffs.write(nil, row, diff)
				if again, count, err := diffs.read(message); err != nil || count != diff || !bytes.Equal(again, row) {
					t.Errorf("%d of the row %q come back as %d of %q, %v", diff, row, count, again, err)
				}
			}
		}
		for _, events := range []events{jsonEvents{}, eventsOf(viewformat.RowEncoder(view))} {
			after, err := events.rowAfter(value)
			if err != nil || after == nil || bytes.Equal(after, value) {
				continue
			}
			if again, err := events.rowAfter(events.append(nil, after, after)); err != nil || !bytes.Equal(again, after) {
				t.Errorf("the row %q comes back as %q, %v", after, again, err)
			}
		}
	})
}

// FuzzPublishedKey reads any bytes as a key of a view's own topic, in each format.
func FuzzPublishedKey(f *testing.F) {
	var readers []*keyReader
	for _, keyFormat := range []string{"json", "connect_json", "text", "avro"} {
		for _, value := range []string{"1", "true", "1.5", "1::numeric(5,2)", "1::real", "'a'::text", "'1'::jsonb", "'2030-01-01'::date", "'1:00'::time(3)", "'2030-01-01'::timestamptz", "'1 day'::interval", "ARRAY[1.5]"} {
			view, err := compileView("WITH (key = 'k', key_format = '" + keyFormat + "') AS SELECT " + value + " AS k")
			if err != nil {
				f.Fatal(err)
			}
			readers = append(readers, newKeyReader(view))
		}
	}
	for _, seed := range []string{`{"k":1}`, `{"schema":{},"payload":{"k":"AQ=="}}`, "{1.5}", "\x00\x00\x00\x00\x00\x02\x021"} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, key []byte) {
		for _, reader := range readers {
			if stored, ok := reader.read(key); ok && !bytes.Equal(viewformat.KeyEncoder(reader.rows.view).Append(nil, row.Split(nil, stored)), key) {
				t.Errorf("%q is read as %q, which is written otherwise", key, stored)
			}
		}
	})
}
