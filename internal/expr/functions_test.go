package expr

import (
	"strings"
	"testing"

	"viewd/internal/row"
)

// on calls a function on string literals, and on numbers where a text begins with =.
func on(name string, texts ...string) string {
	args := make([]*Expr, len(texts))
	for i, text := range texts {
		if args[i] = Literal(text); strings.HasPrefix(text, "=") {
			args[i] = num(text[1:])
		}
	}
	return outcome(Call(name, args...))
}

func TestFunctions(t *testing.T) {
	tooLarge, document := errResultTooLarge.Error(), val(row.JSONB, `{"a": [1, {"b": null}], "c": "x"}`)
	wide := call("repeat", Literal("a"), num("20000"))
	deep := val(row.JSONB, strings.Repeat("[", 10000)+strings.Repeat("]", 10000))
	for _, c := range [][2]string{
		{on("initcap", "éTÉ o'neil 1st"), "text: 'Été O''Neil 1st'"},
		{on("right", "héllo", "=-1"), "text: 'éllo'"},
		{on("lpad", "é", "=4", "ab"), "text: 'abaé'"},
		{on("overlay", "héllo", "xy", "=2", "=1"), "text: 'hxyllo'"},
		{on("split_part", "aaab", "aa", "=-1"), "text: 'ab'"},
		{on("translate", "héllo", "élh", "e€"), "text: 'e€€o'"},
		{on("format", "%2$I|%1$-3s|%1$L|%%", `\`, "user"), `text: '"user"|\  |E''\\''|%'`},
		{on("format", "%s"), "too few arguments for format()"},
		{on("to_hex", "=-1"), "text: 'ffffffff'"},
		{on("repeat", "ab", "=2000000000"), tooLarge},
		{on("rpad", "a", "=2000000000"), tooLarge},
		{on("format", "%2000000000s", "a"), tooLarge},
		{outcome(Call("replace", wide, Literal("a"), wide)), tooLarge},

		{on("regexp_replace", "abc", "(b)*", `[\1]`, "g"), "text: '[]a[b][]c[]'"},
		{on("regexp_substr", "a1b22", `\d+`, "=1", "=2"), "text: '22'"},
		{on("regexp_count", "é", "", "=3"), "integer: 0"},
		{on("regexp_match", "a", "a", "g"), `regexp_match() does not support the "global" option`},
		{on("substring", "foobar", `%#"o_b#"%`, "#"), "text: 'oob'"},

		{on("<<", "=1", "=31"), "integer: -2147483648"},
		{on("gcd", "=-2147483648", "=0"), "integer out of range"},
		{on("sqrt", "=2.0"), "numeric: 1.414213562373095"},
		{on("exp", "=1.0"), "numeric: 2.7182818284590452"},
		{on("ln", "=1.0001"), "numeric: 0.00009999500033330834"},
		{on("log", "=2.0", "=1024"), "numeric: 10.0000000000000000"},
		{on("^", "=-1.5", "=-3"), "numeric: -0.2962962962962963"},
		{on("^", "=2.0", "=0.5"), "numeric: 1.4142135623730950"},
		{on("^", "=10.0", "=2000000000"), "value overflows numeric format"},
		{on("^", "=-8", "=0.5"), "a negative number raised to a non-integer power yields a complex result"},
		{on("lcm", "=1.5", "=0.20"), "numeric: 3.00"},
		{on("width_bucket", "=2.5", "=10", "=0", "=4"), "integer: 4"},

		{outcome(Call("#>>", document, Literal("{a,-2}"))), "text: '1'"},
		{outcome(Call("@>", document, Literal(`{"a": [1.0]}`))), "boolean: true"},
		{outcome(Call("@>", document, Literal(`{"a": 1}`))), "boolean: false"},
		{outcome(Call("?&", document, Literal("{c,NULL}"))), "boolean: true"},
		{outcome(Call("#-", document, Literal("{a,1}"))), `jsonb: '{"a": [1], "c": "x"}'`},
		{outcome(Call("jsonb_strip_nulls", call("-", document, Literal("c")))), `jsonb: '{"a": [1, {}]}'`},
		{on("jsonb_set", `{"b": 1}`, "{a}", "[]"), `jsonb: '{"a": [], "b": 1}'`},
		{on("jsonb_build_object", "bb", "=1", "=2", "x", "bb", "=3"), `jsonb: '{"2": "x", "bb": 3}'`},
		{on("jsonb_pretty", `[{}]`), `text: E'[\n    {\n    }\n]'`},
		{outcome(Call("jsonb_build_array", deep)), "stack depth limit exceeded"},
	} {
		if c[0] != c[1] {
			t.Errorf("got %.200q, want %q", c[0], c[1])
		}
	}
}

func TestConstantPatternsAreCheckedOnce(t *testing.T) {
	text := col(0, row.Text)
	for _, pattern := range []*Expr{Literal(`(a)\1`), Literal("("), call(similarName, Literal("*"))} {
		if _, err := Call("~", text, pattern); err == nil {
			t.Errorf("%s was accepted", pattern)
		}
	}
	for e, want := range map[*Expr]bool{
		call("~", text, call(similarName, Literal("a%"))):                      false,
		call("~", text, text):                                                  true,
		call("regexp_replace", text, Literal("a"), Literal(""), Literal("g")):  false,
		call("regexp_replace", text, Literal("a"), Literal("b"), Literal("g")): true,
		call("regexp_count", text, Literal("a"), col(1, row.Int4)):             true,
	} {
		if e.CanFail() != want {
			t.Errorf("%s: CanFail is not %t", e, want)
		}
	}
}

// everydayCalls reads a URL, a document and a float.
func everydayCalls() (calls []*Expr, input []byte) {
	url, document, x := col(0, row.Text), col(1, row.JSONB), col(2, row.Float8)
	return []*Expr{
			call("~", url, Literal(`id=\d+$`)), call("regexp_match", url, Literal(`\?(\w+)=`)),
			call("regexp_replace", url, Literal("[0-9]+"), Literal("N"), Literal("g")),
			call("split_part", url, Literal("/"), num("2")), call("initcap", url), call("lpad", url, num("50")), call("md5", url),
			call("format", Literal("%I: %5s"), url, x),
			call("#>>", document, Literal("{tags,0}")), call("@>", document, Literal(`{"tags": ["y"]}`)), call("-", document, Literal("id")),
			call("?|", document, Literal("{a,id}")), call("regexp_count", url, Literal("/")), call("regexp_split_to_array", url, Literal("/")),
			call("jsonb_build_object", Literal("url"), url, Literal("x"), x), call("jsonb_set", document, Literal("{id}"), Literal("2")),
			call("exp", x), call("ln", x), call("power", x, x), call("sin", x),
		},
		row.Of(row.Datum("/shop/items/1234?colour=red&id=77"), val(row.JSONB, `{"id": 1, "tags": ["x", "y"]}`).Value, row.AppendFloat(nil, 1.7))
}

func TestEverydayCallsDoNotAllocate(t *testing.T) {
	calls, input := everydayCalls()
	for _, e := range calls {
		program, out := Compile(nil, []*Expr{e}), make([]byte, 0, 256)
		if allocations := testing.AllocsPerRun(10, func() {
			if _, _, err := program.Run(out, input); err != nil {
				t.Fatal(err)
			}
		}); allocations > 0 {
			t.Errorf("%s allocates %v times", e, allocations)
		}
	}
}

func BenchmarkEverydayCalls(b *testing.B) {
	calls, input := everydayCalls()
	for _, e := range calls {
		b.Run(e.Name, func(b *testing.B) {
			program, out := Compile(nil, []*Expr{e}), make([]byte, 0, 256)
			for b.Loop() {
				if _, _, err := program.Run(out, input); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
