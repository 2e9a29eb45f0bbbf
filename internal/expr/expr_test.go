package expr

import (
	"bytes"
	"errors"
	"slices"
	"strings"
	"testing"

	"viewd/internal/row"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func call(name string, args ...*Expr) *Expr { return must(Call(name, args...)) }
func col(index int, k row.Kind) *Expr       { return Column(index, typeOf(k)) }
func num(text string) *Expr                 { return must(Number(text)) }
func val(k row.Kind, text string) *Expr     { return must(Cast(Literal(text), typeOf(k), Explicit)) }
func cast(e *Expr, to row.Type) *Expr       { return must(Cast(e, to, Explicit)) }

func numeric(precision, scale int32) row.Type {
	return row.Type{Kind: row.Numeric, Modified: true, Precision: precision, Scale: scale}
}

func evaluate(e *Expr, input []byte) (row.Datum, error) {
	out, _, err := Compile(nil, []*Expr{e}).Run(nil, input)
	if err != nil {
		return nil, err
	}
	d, _ := row.Next(out)
	return d, nil
}

// outcome is "type: value" of a constant expression, or the error of building or running it.
func outcome(e *Expr, err error) string {
	var d row.Datum
	if err == nil {
		d, err = evaluate(e, nil)
	}
	if err != nil {
		return err.Error()
	}
	return e.Type.String() + ": " + constantString(e.Type.Kind, d)
}

func TestOutcomes(t *testing.T) {
	failing, money := call("/", num("1"), num("0")), cast(num("1.5"), numeric(10, 2))
	document := val(row.JSONB, `{"a": [1, "x\n", null]}`)
	for _, c := range [][2]string{
		{outcome(Number("2147483648")), "bigint: 2147483648"},
		{outcome(Number("1e3")), "numeric: 1000"},
		{outcome(Call("+", num("2147483647"), num("1"))), "integer out of range"},
		{outcome(Call("+", val(row.Int2, "1"), Literal("2"))), "smallint: 3"},
		{outcome(Call("*", val(row.Float4, "1.5"), num("2"))), "double precision: 3"},
		{outcome(Call("*", val(row.Float4, "1e30"), val(row.Float4, "1e30"))), "value out of range: overflow"},
		{outcome(Call("/", num("-9223372036854775808"), num("-1"))), "bigint out of range"},
		{outcome(Call("/", num("7"), num("2.0"))), "numeric: 3.5000000000000000"},
		{outcome(Call("+", val(row.Text, "1"), num("1"))), "operator does not exist: text + integer"},
		{outcome(Call("+", Literal("1"), Literal("1"))), "operator is not unique: unknown + unknown"},
		{outcome(Call("+", num("1"), Literal("x"))), `invalid input syntax for type integer: "x"`},
		{outcome(Call("+", val(row.Timestamp, "epoch"), Literal("1 day"))), "timestamp: '1970-01-02 00:00:00'"},
		{outcome(Call("-", val(row.Date, "2024-03-01"), Literal("2024-02-01"))), "integer: 29"},
		{outcome(Call("=", val(row.Float4, "0.1"), num("0.1"))), "boolean: false"},
		{outcome(Call("<", val(row.Date, "300000-01-01"), val(row.Timestamp, "infinity"))), "boolean: true"},
		{outcome(Call("||", Literal("a"), Bool(true))), "text: 'atrue'"},
		{outcome(Call("||", Literal(""), Literal(""))), "text: ''"},
		{outcome(Call("||", num("1"), num("2"))), "operator does not exist: integer || integer"},
		{outcome(Call("||", document, Literal(`{"": 2, "a": 3}`))), `jsonb: '{"": 2, "a": 3}'`},
		{outcome(Call("concat", Bool(true), Null(), num("1.50"))), "text: 't1.50'"},
		{outcome(Call("~~*", Literal("xÉaab"), Literal("%é%a_"))), "boolean: true"},
		{outcome(Call("~~", Literal("a"), Literal(`a\`))), "boolean: false"},
		{outcome(Call("~~", Literal("ab"), Literal(`a\`))), "LIKE pattern must not end with escape character"},
		{outcome(Call("substr", Literal("héllo"), num("-1"), num("4"))), "text: 'hé'"},
		{outcome(Call("btrim", Literal("éaé"), Literal("é"))), "text: 'a'"},
		{outcome(Call("round", num("2"))), "double precision: 2"},
		{outcome(Call("round", num("1250.5"), num("-2"))), "numeric: 1300"},
		{outcome(Call("floor", num("-0.1"))), "numeric: -1"},
		{outcome(Call("abs", Bool(true))), "function abs(boolean) does not exist"},
		{outcome(Call("nullif", num("1"), num("2.0"))), "numeric: 1"},
		{outcome(Call("greatest", num("1"), Null(), num("2.0"))), "numeric: 2.0"},
		{outcome(Call("date_trunc", Literal("week"), val(row.Date, "2024-02-29"))), "timestamptz: '2024-02-26 00:00:00+00'"},
		{outcome(Call("->>", call("->", document, Literal("a")), num("-2"))), `text: E'x\n'`},
		{outcome(Call("->>", call("->", document, Literal("a")), num("2"))), "text: NULL"},
		{outcome(Cast(num("2.5"), typeOf(row.Int4), Assignment)), "integer: 3"},
		{outcome(Cast(num("2.5"), typeOf(row.Int4), Implicit)), "cannot cast type numeric to integer"},
		{outcome(Cast(val(row.Float8, "2.5"), typeOf(row.Int4), Explicit)), "integer: 2"},
		{outcome(Cast(Bool(true), typeOf(row.Int4), Explicit)), "integer: 1"},
		{outcome(Cast(document, typeOf(row.Int4), Explicit)), "cannot cast jsonb object to type integer"},
		{outcome(Coalesce(money, money)), "numeric(10,2): 1.50"},
		{outcome(Coalesce(Null(), num("1"), money)), "numeric: 1"},
		{outcome(Coalesce(num("1"), failing)), "integer: 1"},
		{outcome(Coalesce(Null(), Literal("a"))), "text: 'a'"},
		{outcome(Case(Null(), failing, num("2"))), "integer: 2"},
		{outcome(Case(Bool(true), Bool(true), num("2"))), "CASE types integer and boolean cannot be matched"},
		{outcome(And(Null(), Bool(false), IsNull(failing))), "boolean: false"},
		{outcome(Or(Null(), Bool(false))), "boolean: NULL"},
		{outcome(And()), "boolean: true"},
		{outcome(Not(Literal("no"))), "boolean: true"},
		{outcome(NotDistinct(Null(), Null())), "boolean: true"},
		{outcome(NotDistinct(num("1"), num("1.00"))), "boolean: true"},
		{outcome(Condition("WHERE", num("1"))), "argument of WHERE must be type boolean, not type integer"},
		{outcome(Canonical(money), nil), "numeric: 1.5"},
		{outcome(Published(val(row.Float8, "-0")), nil), "double precision: 0"},
		{outcome(Published(val(row.JSONB, "null")), nil), "jsonb: NULL"},
	} {
		if c[0] != c[1] {
			t.Errorf("got %s, want %s", c[0], c[1])
		}
	}
}

func TestComparedArgumentsShareAnEncoding(t *testing.T) {
	for _, s := range keep(signatures["="], func(s *signature) bool { return s.params[0] != anyArray }) {
		e := call("=", col(0, s.params[0]), col(1, s.params[1]))
		if a, b := e.Args[0].Type.Kind, e.Args[1].Type.Kind; a != b && (!a.IsInteger() || !b.IsInteger()) || e.CanFail() {
			t.Errorf("%v: compares %s with %s, can fail: %t", s.params, a, b, e.CanFail())
		}
	}
}

func TestUnknownFunctions(t *testing.T) {
	for name, unknown := range map[string]bool{"size": true, canonicalName: true, "length": false, "@@": false} {
		if _, err := Call(name, num("1")); err == nil || errors.Is(err, ErrUnknownFunction) != unknown {
			t.Errorf("%s: %v", name, err)
		}
	}
	if names := Functions(); !slices.Contains(names, "nullif") || slices.Contains(names, "+") || slices.Contains(names, NotName) {
		t.Errorf("functions: %v", names)
	}
}

func TestCanFail(t *testing.T) {
	n, text := col(0, row.Int4), col(1, row.Text)
	for e, want := range map[*Expr]bool{
		call("+", n, n): true, call("+", num("1"), num("2")): false, IsNull(call("/", num("1"), num("0"))): true,
		call("%", n, num("2")): false, call("%", n, num("0")): true, call("<", n, num("1.5")): false,
		call("~~", text, Literal("a%")): false, call("~~", text, text): true,
		cast(n, typeOf(row.Int8)): false, cast(n, typeOf(row.Int2)): true, cast(n, numeric(3, 0)): true,
		cast(Column(0, numeric(3, 1)), numeric(5, 1)): false, cast(text, typeOf(row.Date)): true,
	} {
		if e.CanFail() != want {
			t.Errorf("%s: want %t", e, want)
		}
	}
}

func TestString(t *testing.T) {
	condition := must(And(call(">", col(0, row.Int4), num("1.5")), must(Not(IsNull(col(1, row.Text))))))
	got := must(Case(condition, call("lower", col(1, row.Text)), Literal("it's\x1b"))).String()
	if want := `CASE WHEN ((#0::numeric > 1.5) AND (NOT (#1 IS NULL))) THEN lower(#1) ELSE E'it''s\x1b' END`; got != want {
		t.Errorf("got %s", got)
	}
}

func TestFiltersRunInOrder(t *testing.T) {
	n := col(0, row.Int4)
	p := Compile([]*Expr{call("<>", n, num("0")), call(">", call("/", num("6"), n), num("1"))}, []*Expr{n, call("/", n, call("-", n, num("1")))})
	for _, c := range []struct {
		n          row.Datum
		keep, fail bool
		out        string
	}{{nil, false, false, ""}, {row.Datum{0}, false, false, ""}, {row.Datum{1}, false, true, ""}, {row.Datum{2}, true, false, "\x02\x02\x02\x02"}} {
		out, keep, err := p.Run([]byte("kept"), row.Of(c.n))
		if string(out) != "kept"+c.out || keep != c.keep || (err != nil) != c.fail {
			t.Errorf("%v: got %q, %t, %v", c.n, out, keep, err)
		}
	}
}

func TestOutputsCopyAndCompute(t *testing.T) {
	long := row.Datum(strings.Repeat("x", 2*largestArena))
	fields := []row.Datum{{7}, nil, long, {}, row.Datum("z")}
	text := func(i int) *Expr { return col(i, row.Text) }
	p := Compile(nil, []*Expr{
		cast(col(0, row.Int2), typeOf(row.Int8)), text(1), text(2), call("||", text(2), text(4)), text(4), text(3), call("lower", text(3)),
	})
	if len(p.outputs) != 5 {
		t.Errorf("the first three columns should be one copy, but there are %d steps", len(p.outputs))
	}
	want := row.Of(fields[0], nil, long, append(slices.Clone(long), 'z'), fields[4], fields[3], fields[3])
	for range 2 {
		// The last byte promises a field that is not there, so reading too far would panic.
		if out, _, err := p.Run(nil, append(row.Of(fields...), 0xff)); err != nil || !bytes.Equal(out, want) {
			t.Fatalf("got %d bytes and %v, want %d bytes", len(out), err, len(want))
		}
	}
}

// typicalProgram filters and maps an order: id, quantity, price, status, time and attributes.
func typicalProgram() (*Program, []byte) {
	values := []*Expr{
		num("12345678901"), num("3"), cast(num("19.99"), numeric(10, 2)), val(row.Text, "Shipped"),
		val(row.Timestamptz, "2024-02-29 12:00Z"), val(row.JSONB, `{"size": "XL"}`),
	}
	var input []byte
	for _, v := range values {
		input = row.Append(input, v.Value)
	}
	c := Columns(Types(values))
	total := call("*", c[1], c[2])
	return Compile(
		[]*Expr{call(">", c[2], num("10")), call("~~*", c[3], Literal("ship%"))},
		[]*Expr{
			c[0], c[1], Canonical(total), call("round", call("/", c[2], num("70")), num("1")), cast(total, typeOf(row.Float8)),
			call("date_trunc", Literal("month"), c[4]), call("||", call("->>", c[5], Literal("size")), c[0]),
		}), input
}

func TestRunDoesNotAllocate(t *testing.T) {
	p, input := typicalProgram()
	dst := make([]byte, 0, 256)
	allocations := testing.AllocsPerRun(20, func() {
		if _, keep, err := p.Run(dst, input); !keep {
			t.Fatal("rejected: ", err)
		}
	})
	if allocations != 0 {
		t.Errorf("%v allocations a row", allocations)
	}
}

func BenchmarkRun(b *testing.B) {
	typical, input := typicalProgram()
	price := Column(2, numeric(10, 2))
	for name, p := range map[string]*Program{
		"typical": typical,
		"project": Compile(nil, []*Expr{col(1, row.Int4), price, col(0, row.Int8)}),
		"filter":  Compile([]*Expr{call(">", price, num("10"))}, []*Expr{call("*", col(1, row.Int4), price)}),
	} {
		b.Run(name, func(b *testing.B) {
			dst := make([]byte, 0, 256)
			for b.Loop() {
				if _, keep, err := p.Run(dst, input); !keep {
					b.Fatal("rejected: ", err)
				}
			}
		})
	}
}
