package expr

import (
	"strings"
	"testing"

	"viewd/internal/row"
)

// rowsOf runs a call on an input row, and spells each row that it emits.
func rowsOf(call *SetCall, input []byte, withTypes bool) (rows []string, err error) {
	args, _, err := Compile(nil, call.Args).Run(nil, input)
	if err != nil {
		return nil, err
	}
	err = call.Compile()(row.Split(nil, args), func(fields []byte) {
		var texts []string
		for i, d := range row.Split(nil, fields) {
			k, text := call.Columns[i].Type.Kind, "NULL"
			if d != nil {
				text = string(row.AppendText(nil, k, d))
			}
			if withTypes {
				text = k.String() + " " + text
			}
			texts = append(texts, text)
		}
		rows = append(rows, strings.Join(texts, ","))
	})
	return rows, err
}

// setOutcome is the rows of a call on constants, and then its error.
func setOutcome(t *testing.T, name string, args ...*Expr) string {
	call, err := CallSet(name, args...)
	if err != nil {
		return err.Error()
	}
	rows, err := rowsOf(call, nil, false)
	if call.CanFail() != (err != nil) {
		t.Errorf("%s%v: CanFail is %t, and the error %v", name, args, call.CanFail(), err)
	}
	if err != nil {
		rows = append(rows, err.Error())
	}
	return strings.Join(rows, ";")
}

func TestSets(t *testing.T) {
	tooMany, january := errTooManyRows.Error(), val(row.Timestamp, "2024-01-31")
	for _, c := range [][2]string{
		{setOutcome(t, "generate_series", num("5"), num("0"), num("-2")), "5;3;1"},
		{setOutcome(t, "generate_series", num("1"), Null()), ""},
		{setOutcome(t, "generate_series", num("1"), num("2"), num("0")), "step size cannot equal zero"},
		{setOutcome(t, "generate_series", num("9223372036854775806"), num("9223372036854775807")), "9223372036854775806;9223372036854775807"},
		{setOutcome(t, "generate_series", num("1"), num("2"), num("0.5")), "1;1.5;2.0"},
		{setOutcome(t, "generate_series", january, Literal("2024-03-30"), Literal("1 month")), "2024-01-31 00:00:00;2024-02-29 00:00:00;2024-03-29 00:00:00"},
		{setOutcome(t, "generate_series", num("0"), num("10000000")), tooMany},
		{setOutcome(t, "generate_series", num("0"), num("1"), num("0.0000001")), tooMany},
		{setOutcome(t, "generate_series", val(row.Timestamp, "-infinity"), january, Literal("1 day")), tooMany},
		{setOutcome(t, "generate_series", january, Literal("infinity"), Literal("100000 years")), "timestamp out of range"},
		{setOutcome(t, "unnest", Const(make(row.Datum, maxSetRows+1), typeOf(row.ArrayOf(row.Int4)))), tooMany},
		{setOutcome(t, "unnest", val(row.ArrayOf(row.Int4), "{1,NULL}"), val(row.ArrayOf(row.Text), `{""}`)), "1,;NULL,NULL"},
		{setOutcome(t, "unnest", num("1")), "function unnest(integer) does not exist"},
		{setOutcome(t, "generate_subscripts", val(row.ArrayOf(row.Text), "{a,b}"), num("1"), Bool(true)), "2;1"},
		{setOutcome(t, "jsonb_each_text", Literal(`{"b": null, "a": "x", "": [1,2]}`)), ",[1, 2];a,x;b,NULL"},
		{setOutcome(t, "jsonb_array_elements", Literal(`{}`)), "cannot extract elements from an object"},
		{setOutcome(t, "string_to_table", Literal("a,,b"), Literal(","), Literal("")), "a;NULL;b"},
		{setOutcome(t, "regexp_split_to_table", Literal("a b"), Literal(`\s*`)), "a;b"},
		{setOutcome(t, "regexp_matches", Literal("ab"), Literal("(a)|(b)"), Literal("g")), "{a,NULL};{NULL,b}"},
	} {
		if c[0] != c[1] {
			t.Errorf("got %q, want %q", c[0], c[1])
		}
	}
}

// spreadOf sums the moments of a constant array, as an aggregate would.
func spreadOf(name string, array *Expr) (*Expr, error) {
	k, count, sum, squares := array.Type.Kind.Element(), 0, num("0"), num("0")
	for d := range row.Elements(array.Value) {
		moment := must(Moment(Const(d, typeOf(k))))
		count, sum, squares = count+1, call("+", sum, moment), call("+", squares, call("*", moment, moment))
	}
	return Spread(name, k, integerConst(int64(count)), sum, squares)
}

func TestAggregateResults(t *testing.T) {
	array := func(k row.Kind, text string) *Expr { return val(row.ArrayOf(k), text) }
	for _, c := range [][2]string{
		{outcome(Moment(val(row.Float4, "0.1"))), "numeric: 0.100000001490116119384765625"},
		{outcome(spreadOf("var_samp", array(row.Int4, "{1,2,4}"))), "numeric: 2.3333333333333333"},
		{outcome(spreadOf("stddev_pop", array(row.Numeric, "{1.0,1.0}"))), "numeric: 0"},
		{outcome(spreadOf("stddev_samp", array(row.Float8, "{NaN}"))), "double precision: NULL"},
		{outcome(spreadOf("var_pop", array(row.Float8, "{1,Infinity}"))), "double precision: NaN"},
		{outcome(spreadOf("stddev_samp", array(row.Float8, "{1e15,1000000000000002}"))), "double precision: 1.4142135623730951"},
		{outcome(spreadOf("var_pop", array(row.Float8, "{1e300,-1e300}"))), "value out of range: overflow"},
		{outcome(Finish("string_agg", array(row.Text, "{NULL,a,b,c}"), array(row.Text, "{1,2,3,NULL}"))), "text: 'a3bc'"},
		{outcome(Finish("string_agg", array(row.Text, "{NULL}"), Literal(","))), "text: NULL"},
		{outcome(Finish("jsonb_object_agg", array(row.Text, "{bb,a,bb}"), array(row.JSONB, "{1,NULL,3}"))), `jsonb: '{"a": null, "bb": 3}'`},
		{outcome(Finish("percentile_cont", array(row.Int4, "{1,2,10}"), num("0.75"))), "double precision: 6"},
		{outcome(Finish("percentile_disc", array(row.Text, "{a,b}"), array(row.Numeric, "{0,NULL,0.51}"))), "text[]: '{a,NULL,b}'"},
		{outcome(Finish("mode", array(row.Int4, "{1,2,2,3,3}"))), "integer: 2"},
		{outcome(Finish("bit_and", array(row.Int2, "{6,NULL,3}"))), "smallint: 2"},
		{outcome(Finish("bit_or", array(row.Text, "{}"))), "function bit_or(text) does not exist"},
	} {
		if c[0] != c[1] {
			t.Errorf("got %q, want %q", c[0], c[1])
		}
	}
}
