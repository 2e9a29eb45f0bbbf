package row_test

import (
	"bytes"
	"encoding/json"
	"math"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"viewd/internal/row"
	"viewd/internal/row/rowtest"
)

// checkDatum holds a datum to what is true of them all.
func checkDatum(t *testing.T, k row.Kind, d row.Datum) {
	t.Helper()
	text := string(row.AppendText(nil, k, d))
	if back := mustParse(t, plain(k), text); !bytes.Equal(back, d) {
		t.Errorf("%s %q came back as %x, not %x", k, text, back, d)
	}
	if asJSON := row.AppendJSON(nil, k, d); !json.Valid(asJSON) {
		t.Errorf("%s %q gave the JSON %s", k, text, asJSON)
	}
	canonical := row.AppendCanonical([]byte{}, k, d)
	if row.Compare(k, d, canonical) != 0 || !bytes.Equal(row.AppendCanonical(nil, k, canonical), canonical) {
		t.Errorf("%s %q has the canonical form %x", k, text, canonical)
	}
}

func checkSortKeys(t *testing.T, k row.Kind, a, b row.Datum) {
	t.Helper()
	x, y := row.AppendSortKey([]byte("kept"), k, a), row.AppendSortKey([]byte("kept"), k, b)
	if order := row.Compare(k, a, b); bytes.Compare(x, y) != order || order != 0 && bytes.HasPrefix(y, x) {
		t.Fatalf("%s and %s: order %d, sort keys %x and %x", row.AppendText(nil, k, a), row.AppendText(nil, k, b), order, x, y)
	}
}

func TestValuesRoundTripAndAreOrdered(t *testing.T) {
	for _, k := range rowtest.Kinds() {
		r := rand.New(rand.NewPCG(1, uint64(k)))
		var values []row.Datum
		for _, text := range rowtest.Edges(k) {
			values = append(values, mustParse(t, plain(k), text))
		}
		for len(values) < 200 && (!k.IsArray() || len(values) < 80) {
			if d, err := row.Parse(nil, plain(k), []byte(rowtest.Literal(r, k))); err == nil {
				values = append(values, d)
			}
		}
		slices.SortFunc(values, func(a, b row.Datum) int { return row.Compare(k, a, b) })
		for i, a := range values {
			checkDatum(t, k, a)
			for _, b := range values[i:] {
				order, same := row.Compare(k, a, b), bytes.Equal(row.AppendCanonical(nil, k, a), row.AppendCanonical(nil, k, b))
				if order > 0 || order != -row.Compare(k, b, a) || same != (order == 0) {
					t.Fatalf("%s and %s: order %d, same canonical form %t", row.AppendText(nil, k, a), row.AppendText(nil, k, b), order, same)
				}
				checkSortKeys(t, k, a, b)
			}
		}
	}
}

func TestOrder(t *testing.T) {
	for k, ascending := range map[row.Kind][]string{
		row.Numeric: {"-Infinity", "-1e30", "-0.1", "0", "0.09", "0.1", "1e30", "Infinity", "NaN"},
		row.Float8:  {"-Infinity", "-1", "0", "Infinity", "NaN"},
		row.Date:    {"-infinity", "0044-03-15 BC", "epoch", "infinity"},
		row.JSONB:   {`[]`, `null`, `"\n"`, `"A"`, `2`, `10`, `false`, `true`, `[9]`, `[[]]`, `[1,1]`, `[[2],0]`, `[[1,1],0]`, `[[],0,0]`, `{}`, `{"aa":1}`, `{"b":1}`},
	} {
		for i, text := range ascending[1:] {
			if row.Compare(k, mustParse(t, plain(k), ascending[i]), mustParse(t, plain(k), text)) != -1 {
				t.Errorf("%s: %s should precede %s", k, ascending[i], text)
			}
		}
	}
}

func TestAppendJSON(t *testing.T) {
	for _, c := range []parseCase{
		{plain(row.Float8), "1.5e20", "150000000000000000000"},
		{plain(row.Float8), "-0", "0"},
		{plain(row.Float4), "1e-7", "0.0000001"},
		{plain(row.Float4), "-inf", `"-Infinity"`},
		{plain(row.Numeric), "NaN", `"NaN"`},
		{plain(row.Text), "<\"\x1f\t\x7f", `"<\"\u001f\t` + "\x7f\""},
		{plain(row.Timestamptz), "0044-03-15 12:00:00.25 BC", `"0044-03-15T12:00:00.25+00:00 BC"`},
		{plain(row.JSONB), `{"a": [1, ", "]}`, `{"a":[1,", "]}`},
	} {
		if got := row.AppendJSON(nil, c.t.Kind, mustParse(t, c.t, c.text)); string(got) != c.want {
			t.Errorf("%s %q: got %s, want %s", c.t, c.text, got, c.want)
		}
	}
	if got := row.AppendJSON(nil, row.Text, nil); string(got) != "null" {
		t.Errorf("NULL: got %s", got)
	}
}

// Checkpoints hold these bytes.
func TestEncodingsAreStable(t *testing.T) {
	for _, c := range []parseCase{
		{plain(row.Numeric), "-1.29", "\x02\x7f\xff"},
		{plain(row.Numeric), "9223372036854775808", "\x00\x00\x00\x00\x00\x00\x00\x00\x80\x00"},
		{plain(row.Numeric), "NaN", "\x01"},
		{plain(row.Date), "1970-01-03", "\x02"},
		{plain(row.Date), "infinity", "\xff\xff\xff\x7f"},
		{plain(row.Timestamp), "2000-01-01 00:00:00.000001", "\x01"},
		{plain(row.Int4).Array(), "{1,NULL}", "\x02\x01\x00"},
	} {
		if got := mustParse(t, c.t, c.text); string(got) != c.want {
			t.Errorf("%s %s: got %x, want %x", c.t, c.text, got, c.want)
		}
	}
}

func TestTimestampFromUnixAgreesWithLiterals(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	for range 5000 {
		perSecond := rowtest.Pick[int64](r, 1, 1e3, 1e6, 1e9)
		count := (r.Int64N(8e9)-4e9)*perSecond + r.Int64N(perSecond)/500*500
		to := row.Type{Kind: row.Timestamptz, Modified: r.IntN(2) == 0, Precision: r.Int32N(7)}
		text := time.Unix(count/perSecond, count%perSecond*(1e9/perSecond)).UTC().Format(time.RFC3339Nano)
		if got, err := row.TimestampFromUnix(count, perSecond, to); err != nil || got != row.Int(mustParse(t, to, text)) {
			t.Fatalf("%d/%d as %s: got %d, %v; want %s", count, perSecond, to, got, err, text)
		}
	}
}

func TestCountsOutOfRangeAreRefused(t *testing.T) {
	for _, count := range []int64{math.MinInt64, math.MaxInt64, 9224318016000, -210866803201} {
		if v, err := row.TimestampFromUnix(count, 1, plain(row.Timestamp)); err == nil {
			t.Errorf("%d seconds gave %d", count, v)
		}
	}
	for _, days := range []int64{-2440589, 2145042906, math.MaxInt32} {
		if v, err := row.DateFromDays(days); err == nil {
			t.Errorf("%d days gave %d", days, v)
		}
	}
}

func commonValues() []parseCase {
	return []parseCase{
		{t: plain(row.Boolean), text: "true"},
		{t: plain(row.Int8), text: "-1234567890123"},
		{t: numeric(12, 2), text: "12345.675"},
		{t: plain(row.Float8), text: "-1234.5678e-9"},
		{t: plain(row.Float4), text: "1e10"},
		{t: plain(row.Text), text: "naïve \"text\""},
		{t: plain(row.Date), text: "2024-02-29"},
		{t: plain(row.Timestamp), text: "2024-02-29 12:34:56.123456789"},
		{t: plain(row.Timestamptz), text: "2024-02-29T12:34:56.789Z"},
		{t: plain(row.Timestamptz), text: "2024-02-29 12:34:56 Europe/Paris"},
		{t: plain(row.JSONB), text: `{"name": "a\tb", "id": 1.50, "tags": [{"z": null, "y": true}]}`},
		{t: plain(row.UUID), text: "a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11"},
		{t: plain(row.Bytea), text: `\x00ff`},
		{t: varchar(5).Array(), text: `{a,"b c",NULL}`},
		{t: numeric(5, 2).Array(), text: `{1.5,NULL}`},
	}
}

func TestCommonValuesDoNotAllocate(t *testing.T) {
	for _, c := range commonValues() {
		k, text, d, buf := c.t.Kind, []byte(c.text), mustParse(t, c.t, c.text), make([]byte, 0, 1024)
		allocations := testing.AllocsPerRun(20, func() {
			out, err := row.Parse(buf, c.t, text)
			if err != nil || row.Compare(k, d, row.AppendCanonical(buf[512:512], k, out)) != 0 {
				t.Fatalf("%s: %v", c.text, err)
			}
			row.AppendSortKey(row.AppendJSON(row.AppendText(buf, k, d), k, d), k, d)
		})
		if allocations != 0 {
			t.Errorf("%s %s: %v allocations", c.t, c.text, allocations)
		}
	}
}

func BenchmarkParse(b *testing.B) {
	for _, c := range commonValues() {
		b.Run(c.t.String(), func(b *testing.B) {
			text, buf := []byte(c.text), make([]byte, 0, 1024)
			for b.Loop() {
				if _, err := row.Parse(buf, c.t, text); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
