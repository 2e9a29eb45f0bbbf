package row_test

import (
	"slices"
	"strings"
	"testing"

	"viewd/internal/row"
	"viewd/internal/row/rowtest"
)

func plain(k row.Kind) row.Type { return row.Type{Kind: k} }

func numeric(precision, scale int32) row.Type {
	return row.Type{Kind: row.Numeric, Modified: true, Precision: precision, Scale: scale}
}

func varchar(length int32) row.Type {
	return row.Type{Kind: row.Varchar, Modified: true, Precision: length}
}

func mustParse(tb testing.TB, t row.Type, text string) row.Datum {
	tb.Helper()
	d, err := row.Parse(nil, t, []byte(text))
	if err != nil {
		tb.Fatal(err)
	}
	return d
}

type parseCase struct {
	t          row.Type
	text, want string // want is the value as text, or the error
}

// parseCases is also checked against PostgreSQL, under the integration tag.
func parseCases() []parseCase {
	seconds := row.Type{Kind: row.Timestamp, Modified: true}
	return []parseCase{
		{plain(row.Boolean), " YE\n", "true"},
		{plain(row.Boolean), "o", `invalid input syntax for type boolean: "o"`},
		{plain(row.Int2), " -32768 ", "-32768"},
		{plain(row.Int2), "32768", `value "32768" is out of range for type smallint`},
		{plain(row.Int4), "1.0", `invalid input syntax for type integer: "1.0"`},
		{plain(row.Int4), "", `invalid input syntax for type integer: ""`},
		{plain(row.Int8), "-9223372036854775808", "-9223372036854775808"},
		{plain(row.Int8), "18446744073709551617", `value "18446744073709551617" is out of range for type bigint`},
		{plain(row.Numeric), "-0.00", "0.00"},
		{plain(row.Numeric), "+.5e-3", "0.0005"},
		{plain(row.Numeric), "1.50e1", "15.0"},
		{plain(row.Numeric), "-inf", "-Infinity"},
		{plain(row.Numeric), "0e999999999", "0"},
		{plain(row.Numeric), "1e131072", "value overflows numeric format"},
		{plain(row.Numeric), "1e-16384", "value overflows numeric format"},
		{plain(row.Numeric), "1e99999999999999999999", "value overflows numeric format"},
		{plain(row.Numeric), "1_000", `invalid input syntax for type numeric: "1_000"`},
		{numeric(5, 2), "-1.005", "-1.01"},
		{numeric(5, 2), "7", "7.00"},
		{numeric(5, 2), "999.995", "numeric field overflow"},
		{numeric(5, 2), "Infinity", "numeric field overflow"},
		{numeric(5, 2), "nan", "NaN"},
		{numeric(5, 2), "1e999999", "numeric field overflow"},
		{numeric(5, 2), "1e-999999", "0.00"},
		{numeric(2, -3), "12500", "13000"},
		{numeric(2, 4), "0.00994", "0.0099"},
		{numeric(2, 4), "0.01", "numeric field overflow"},
		{plain(row.Float4), "1234567", "1.234567e+06"},
		{plain(row.Float4), "1e39", `"1e39" is out of range for type real`},
		{plain(row.Float8), "1e23", "9.999999999999999e+22"},
		{plain(row.Float8), "-0", "-0"},
		{plain(row.Float8), "0x1A", "26"},
		{plain(row.Float8), "0.00001", "1e-05"},
		{plain(row.Float8), "1e-400", `"1e-400" is out of range for type double precision`},
		{plain(row.Float8), "1e400x", `"1e400" is out of range for type double precision`},
		{plain(row.Text), "", ""},
		{plain(row.Date), "January 8, 1999", "1999-01-08"},
		{plain(row.Date), "19990108", "1999-01-08"},
		{plain(row.Date), "2020-01-01T23:00:00-08", "2020-01-01"},
		{plain(row.Date), "0001-02-29 BC", "0001-02-29 BC"},
		{plain(row.Date), "2023-02-29", `date/time field value out of range: "2023-02-29"`},
		{plain(row.Date), "0000-00-00", `date/time field value out of range: "0000-00-00"`},
		{plain(row.Date), "5874898-01-01", `date out of range: "5874898-01-01"`},
		{plain(row.Timestamp), "2020-01-01 24:00:00+05", "2020-01-02 00:00:00"},
		{plain(row.Timestamp), "2020-01-01 12:00:00.0000025", "2020-01-01 12:00:00.000002"},
		{plain(row.Timestamp), "294277-01-01", `timestamp out of range: "294277-01-01"`},
		{plain(row.Timestamp), "soon", `invalid input syntax for type timestamp: "soon"`},
		{seconds, "1999-12-31 23:59:59.5", "1999-12-31 23:59:59"},
		{seconds, "2000-01-01 00:00:00.5", "2000-01-01 00:00:01"},
		{plain(row.Timestamptz), "Tue, 3 Jun 2008 11:05:30 PM EST", "2008-06-04 04:05:30+00"},
		{plain(row.Timestamptz), "2024-03-10 02:30 America/New_York", "2024-03-10 07:30:00+00"},
		{plain(row.Timestamptz), "2024-11-03 01:30 America/New_York", "2024-11-03 06:30:00+00"},
		{plain(row.Timestamptz), "2024-01-01 00:00 Mars/Olympus", `time zone "mars/olympus" not recognized`},
		{plain(row.Timestamptz), "2024-01-01 00:00+16", `time zone displacement out of range: "2024-01-01 00:00+16"`},
		{plain(row.Timestamptz), "-Infinity", "-infinity"},
		{plain(row.JSONB), ` {"bb":1e2, "c":[ ], "\u0062b":-0.0, "\n":"\/"} `, `{"\n": "/", "c": [], "bb": 0.0}`},
		{plain(row.JSONB), `[1,]`, "invalid input syntax for type json"},
		{plain(row.JSONB), `[1e999999]`, "value overflows numeric format"},
		{plain(row.JSONB), `[1e999999x]`, "invalid input syntax for type json"},
		{plain(row.JSONB), `1e999999-2`, "value overflows numeric format"},
		{plain(row.JSONB), `01`, "invalid input syntax for type json"},
		{plain(row.JSONB), `"\ud83d"`, "invalid input syntax for type json"},
		{plain(row.JSONB), `"\u0000"`, "unsupported Unicode escape sequence"},
		{plain(row.JSONB), strings.Repeat("[", 100000), "stack depth limit exceeded"},
		{plain(row.UUID), "{A0EEBC99-9C0B4EF8-BB6D6BB9-BD38-0A11}", "a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11"},
		{plain(row.UUID), "a0eebc999c0b4ef8bb6d6bb9bd380a11-", `invalid input syntax for type uuid: "a0eebc999c0b4ef8bb6d6bb9bd380a11-"`},
		{plain(row.Bytea), `\x De ad`, `\xdead`},
		{plain(row.Bytea), `a\\\001`, `\x615c01`},
		{plain(row.Bytea), `\400`, "invalid input syntax for type bytea"},
		{plain(row.Bytea), `\xd e`, `invalid hexadecimal digit: " "`},
		{varchar(2), "éé  ", "éé"},
		{varchar(2), "éé .", "value too long for type character varying(2)"},
		{varchar(2).Array(), "{abc}", "value too long for type character varying(2)"},
		{plain(row.Text).Array(), ` { a b , "" ,null,"null",\NULL,"\"",c\ } `, `{"a b","",NULL,"null","NULL","\"","c "}`},
		{plain(row.Text).Array(), "{ }", "{}"},
		{plain(row.Text).Array(), "{a,}", `malformed array literal: "{a,}"`},
		{plain(row.Text).Array(), `{"a"b}`, `malformed array literal: "{"a"b}"`},
		{plain(row.Boolean).Array(), "[1:2]={yes,no}", "{t,f}"},
		{plain(row.Int4).Array(), "[1:3]={1,2}", `malformed array literal: "[1:3]={1,2}"`},
		{plain(row.Int4).Array(), "{x}}", `malformed array literal: "{x}}"`},
		{plain(row.Int4).Array(), "{1,x}", `invalid input syntax for type integer: "x"`},
		{numeric(3, 1).Array(), "{1.25}", "{1.3}"},
	}
}

func TestParse(t *testing.T) {
	refusedHere := []parseCase{
		{plain(row.Date), "today", `invalid input syntax for type date: "today"`},
		{plain(row.Timestamptz), "now", `invalid input syntax for type timestamp with time zone: "now"`},
		{plain(row.Date), "01-02-03", `invalid input syntax for type date: "01-02-03"`},
		{plain(row.Int4).Array(), "{{1},{2}}", "multidimensional arrays are not supported"},
		{plain(row.Int4).Array(), "[1:1][1:1]={{1}}", "multidimensional arrays are not supported"},
		{plain(row.Int4).Array(), "[0:1]={1,2}", "arrays whose lower bound is not 1 are not supported"},
		{plain(row.Text), "a\x00", `invalid byte sequence for encoding "UTF8": 0x00`},
		{plain(row.JSONB), "\"\xc3(\"", `invalid byte sequence for encoding "UTF8": 0xc3 0x28`},
		{plain(row.Int4), "\xff", `invalid byte sequence for encoding "UTF8": 0xff`},
	}
	for _, c := range append(parseCases(), refusedHere...) {
		out, err := row.Parse([]byte("kept"), c.t, []byte(c.text))
		var got string
		if err == nil {
			got = string(row.AppendText(nil, c.t.Kind, out[4:]))
		} else if got = err.Error(); len(out) != 4 {
			t.Errorf("%.40q left %q after an error", c.text, out)
		}
		if got != c.want || string(out[:4]) != "kept" {
			t.Errorf("%.40q as %s: got %q, want %q", c.text, c.t, got, c.want)
		}
	}
}

func TestEmptyValuesAreNotNull(t *testing.T) {
	for k, text := range map[row.Kind]string{row.Text: "", row.Varchar: "", row.Bytea: `\x`, row.ArrayOf(row.Int4): "{}"} {
		if mustParse(t, plain(k), text) == nil {
			t.Errorf("the empty %s was read as NULL", k)
		}
	}
}

func FuzzParse(f *testing.F) {
	kinds := rowtest.Kinds()
	for i, k := range kinds {
		for _, text := range rowtest.Edges(k) {
			f.Add(uint8(i), text)
		}
	}
	for _, c := range parseCases() {
		f.Add(uint8(slices.Index(kinds, c.t.Kind)), c.text[:min(len(c.text), 100)])
	}
	f.Fuzz(func(t *testing.T, kind uint8, text string) {
		k := kinds[int(kind)%len(kinds)]
		if d, err := row.Parse(nil, plain(k), []byte(text)); err == nil {
			checkDatum(t, k, d)
		}
	})
}
