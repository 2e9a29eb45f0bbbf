package pipeline

import (
	"io"
	"strings"
	"testing"
)

func TestAMessagePastALimitIsBad(t *testing.T) {
	const sql = `CREATE TABLE a (i bigint, f float8, n numeric, ns numeric[], j jsonb, js jsonb[]);
		CREATE TABLE c (id int PRIMARY KEY, n numeric) WITH (envelope = 'canal');
		CREATE MATERIALIZED VIEW v AS SELECT count(i) i, count(f) f, count(n) n, count(ns) ns, count(j) j, count(js) js FROM a;
		CREATE MATERIALIZED VIEW w AS SELECT count(n) FROM c`
	planned := compile(t, "p", sql)
	field := func(name, value string) string { return `{"topic":"a","payload":{"` + name + `":` + value + `}}` }
	nested := func(depth int) string { return strings.Repeat("[", depth) + strings.Repeat("]", depth) }
	nines, exponents := strings.Repeat("9", 1<<20), strings.Repeat("1e9999,", 2000)+"0"
	const grows = "with its exponents written out"
	for name, test := range map[string]struct{ line, want string }{
		"deepest":         {field("j", nested(999)), ""},
		"too deep":        {field("unknown", nested(1000)), "1000"},
		"deep in a text":  {field("j", `"`+nested(10_001)+`"`), "stack depth"},
		"most digits":     {field("n", nines[:131072]+"."+nines[:16383]), ""},
		"whole digits":    {field("n", nines[:131073]), "overflows"},
		"fraction digits": {field("n", "0."+nines[:16384]), "overflows"},
		"exponent":        {field("n", "1e"+nines), "overflows"},
		"base64 digits":   {field("n", `{"scale":0,"value":"`+nines+`"}`), "overflows"},
		"long integer":    {field("i", nines), "out of range"},
		"long float":      {field("f", nines), "out of range"},
		"some exponents":  {field("ns", "[1e131071,1e-16383]"), ""},
		"array":           {field("ns", "["+exponents+"]"), grows},
		"array literal":   {field("ns", `"{`+exponents+`}"`), grows},
		"jsonb":           {field("j", "["+exponents+"]"), grows},
		"jsonb array":     {field("js", "["+exponents+"]"), grows},
		"rows":            {`{"topic":"c","payload":{"type":"INSERT","data":[` + strings.Repeat(`{"id":1,"n":"1e9999"},`, 2000) + `{"id":2}]}}`, grows},
	} {
		err := Replay(t.Context(), planned, nil, strings.NewReader(test.line), io.Discard, 1, quiet())
		if test.want == "" && err != nil || test.want != "" && (err == nil || !strings.Contains(err.Error(), test.want)) {
			t.Errorf("%s: got %.500v, want %q", name, err, test.want)
		}
	}
}
