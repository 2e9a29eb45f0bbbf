package oracle

// kind is the type of a generated expression. A narrower number may stand for a wider one.
type kind string

const (
	integer   kind = "int"
	bigint    kind = "bigint"
	numeric   kind = "numeric"
	float     kind = "float8"
	text      kind = "text"
	boolean   kind = "bool"
	timestamp kind = "timestamptz"
	date      kind = "date"
	interval  kind = "interval"
	integers  kind = "ints"
	jsonb     kind = "jsonb"
)

// weightedKinds repeats the kinds that should come up more often.
var weightedKinds = []kind{
	integer, integer, integer, integer, integer, integer, bigint, bigint, numeric, numeric, text, text, text,
	boolean, boolean, float, timestamp, date, interval, integers, jsonb,
}

func (k kind) sql() string {
	if k == integers {
		return "int[]"
	}
	return string(k)
}

func (k kind) fits(wanted kind) bool {
	return k == wanted || k == integer && wanted == bigint || (k == integer || k == bigint) && wanted == numeric
}

var literals = map[kind][]string{
	integer:   {"1", "0", "2", "3", "(-1)"},
	bigint:    {"1", "0::bigint", "2::bigint"},
	numeric:   {"1.5", "0.0", "2", "1.00"},
	float:     {"0.5::float8", "2::float8"},
	text:      {"'a'", "'b'", "''", "'a,b'", "'É'"},
	boolean:   {"true", "false"},
	timestamp: {"timestamptz '2030-01-01 00:02Z'", "timestamptz '2030-01-01 05:34+05:30'"},
	date:      {"date '2030-01-01'", "date '2029-12-31'"},
	interval:  {"interval '1 minute'", "interval '90 seconds'", "interval '-2 minutes'"},
	integers:  {"ARRAY[1, 2]", "'{}'::int[]", "ARRAY[0, NULL]"},
	jsonb:     {`'{"k": 1}'::jsonb`, `'[1, "a"]'::jsonb`, `'null'::jsonb`},
}

// In a form, $int is an expression of that kind, $T one of the kind wanted, $U one of a
// kind drawn once for the form, and $1 the first of these again. {a|b} is a or b.
//
// No form can fail but on poison, and none shows what PostgreSQL leaves open: which of 1.0 and 1.00
// stands for both, or the order of a float sum. So no form makes text of a numeric,
// quotients are rounded, and floats stay small multiples of a power of two.
var forms = map[kind][]string{
	integer: {
		"($int {+|-} $int)", "($int {+|-|*} {1|2})", "($int % {2|3})", "(- $int)", "abs($int)", "($int {/|%} nullif($int, 0))",
		"($bool)::int", "($bigint % 5)::int", "($numeric % 5)::int", "length($text)", "position('a' IN $text)", "($int & 1)",
		"cardinality($ints)", "($ints)[$int]", "array_position($ints, ($int)::int)", "($date - $date)", "num_nulls($U, $int)",
	},
	bigint: {"($bigint {+|-} $bigint)", "($int)::bigint", "($bigint / 2)", "mod($bigint, 3)", "$int"},
	numeric: {
		"($numeric {+|-|*} $numeric)", "round($numeric / nullif($numeric, 0), 3)", "{round|trunc|ceil|floor|abs|sign}(($numeric)::numeric)",
		"($numeric % 100)::numeric(6,1)", "extract({minute|dow|second} FROM $timestamptz)", "extract(epoch FROM $interval)", "$bigint",
	},
	float: {"($float8 {+|-} $float8)", "($int)::float8", "($float8 * 0.5)", "{abs|round|floor}($float8)", "date_part('minute', $timestamptz)"},
	text: {
		"($text || $text)", "{upper|lower|reverse|initcap|btrim|md5}($text)", "($int)::text", "{left|right}($text, $int)",
		"substr($text, $int, 2)", "concat($text, $int)", "concat_ws('-', $text, $bool)", "replace($text, 'a', 'bb')",
		"split_part($text, ',', {1|2|-1})", "lpad($text, 3, '*')", "regexp_replace($text, '[ab]', 'x', 'g')", "($text)::varchar(1)",
		"substring($text FROM '[a-z]+')", "($jsonb ->> {'k'|0})", "jsonb_typeof($jsonb)", "array_to_string($ints, ',')",
		"to_char($timestamptz, 'HH24:MI')", "md5($text)::uuid::text", "encode(convert_to($text, 'UTF8'), 'hex')", "($timestamptz)::time::text",
	},
	boolean: {
		"($U IS {|NOT }NULL)", "($U IS {|NOT }DISTINCT FROM $U)", "($U {|NOT }IN ($U, $U))", "($int {|NOT }IN (1, 2{|, NULL}))",
		"($U {|NOT }BETWEEN {|SYMMETRIC }$U AND $U)", "($bool IS {TRUE|NOT TRUE|FALSE|NOT FALSE|UNKNOWN})",
		"($text {LIKE|NOT LIKE|ILIKE} {'a%'|'%b'|'_'})", "($text {~|!~|~*} {'^a'|'b+'})", "($int {=|<|<>} {ANY|ALL} (($ints)::int[]))",
		"($ints {@>|<@|&&} $ints)", "($jsonb ? 'k')", "($jsonb @> $jsonb)", "(($int, $U) {=|<>|<|>=} ($int, $U))", "($float8 {=|<} $int)",
	},
	timestamp: {
		"($timestamptz {+|-} $interval)", "date_trunc({'minute'|'hour'}, $timestamptz)", "($date)::timestamptz",
		"date_bin('2 minutes', $timestamptz, timestamptz '2030-01-01')", "($timestamptz AT TIME ZONE 'Asia/Kolkata' AT TIME ZONE 'UTC')",
	},
	date:     {"($timestamptz)::date", "($date {+|-} $int)", "($date + interval '1 month')::date"},
	interval: {"($timestamptz - $timestamptz)", "($int % 9 * interval '1 minute')", "(- $interval)"},
	integers: {"ARRAY[$int, $int]::int[]", "($ints || $ints)", "array_{append|remove}($ints, ($int)::int)", "($ints)[{1:1|2:|:2}]"},
	jsonb: {
		"to_jsonb($int)", "jsonb_build_object('k', $int, 's', $text)", "jsonb_build_array($int, $bool)", "($jsonb -> {'k'|0})",
		"($jsonb || $jsonb)", "to_jsonb($ints)",
	},
}

var formsOfAnyKind = []string{
	"coalesce($T, $T)", "nullif($T, $T)", "{greatest|least}($T, $T)", "CASE WHEN $bool THEN $T ELSE $T END",
	"CASE WHEN $bool THEN $T END", "CASE $int WHEN 1 THEN $T WHEN $int THEN $T END",
}

type typedForm struct {
	kind kind
	form string
}

// plainAggregates do not depend on the order of their rows. In an aggregate's form, @ is
// where FILTER and OVER go, and ? is where DISTINCT may.
var plainAggregates = []typedForm{
	{bigint, "count(*)@"}, {bigint, "count(*)@"}, {bigint, "count(?$U)@"}, {bigint, "sum(?$int)@"}, {bigint, "sum(?$int)@"},
	{integer, "{min|max}(?$int)@"}, {integer, "{min|max}($int)@"}, {integer, "(count(*)@)::int"}, {numeric, "{sum|min|max}(?$numeric)@"},
	{numeric, "round(avg(?$numeric)@, 3)"}, {float, "{sum|min|max}($float8)@"}, {text, "{min|max}($text)@"},
	{timestamp, "{min|max}($timestamptz)@"}, {date, "{min|max}($date)@"}, {interval, "{min|max}($interval)@"},
	{boolean, "{bool_and|bool_or|every}($bool)@"}, {integer, "{bit_and|bit_or}($int)@"},
	{numeric, "round({var_pop|var_samp|stddev_pop|stddev_samp}(?$numeric)@, 3)"},
}

var orderedAggregates = []typedForm{
	{text, "string_agg($text, ',' ORDER BY {|$U, }$1{| DESC})@"}, {text, "string_agg(DISTINCT ($text)::text, '' ORDER BY ($1)::text{| DESC})@"},
	{integers, "array_agg(($int)::int ORDER BY $U{| DESC| NULLS FIRST}, $1)@"}, {integers, "array_agg(DISTINCT ($int)::int ORDER BY ($1)::int)@"},
	{jsonb, "jsonb_agg($int ORDER BY $U, $1 DESC)@"}, {jsonb, "jsonb_object_agg(coalesce($text, 'k'), length($1))@"},
	{integer, "{percentile_disc(0.5)|percentile_disc(0)|percentile_disc(0.75)|mode()} WITHIN GROUP (ORDER BY $int{| DESC})@"},
	{float, "percentile_cont({0.5|0.25|1}) WITHIN GROUP (ORDER BY $int{| DESC})@"},
}

// rankings give peers the same value.
var rankings = []typedForm{
	{bigint, "{rank|dense_rank}()@"}, {bigint, "{rank|dense_rank}()@"}, {numeric, "round(({percent_rank|cume_dist}()@)::numeric, 3)"},
}

// positionals are defined only under a total order.
var positionals = []typedForm{
	{bigint, "row_number()@"}, {bigint, "row_number()@"}, {integer, "ntile({2|1|3|7})@"}, {integer, "{lag|lead}($int)@"},
	{integer, "{lag|lead}($int, {2|0|1|-1}{|, $int})@"}, {integer, "{lag|lead}($int, $int)@"}, {text, "{lag|lead}(($text)::text)@"},
	{integer, "{first_value|last_value}($int)@"}, {numeric, "{first_value|last_value}($numeric)@"}, {integer, "nth_value($int, {1|2|3})@"},
	{integers, "array_agg(($int)::int)@"}, {text, "string_agg($text, ',')@"}, {jsonb, "jsonb_agg($int)@"},
}

var setFunctions = []struct {
	kinds []kind
	form  string
}{
	{[]kind{integer}, "generate_series({1|0}, ($int % 4)::int)"},
	{[]kind{integer}, "generate_series(($int % 4)::int, 0, {-1|-2})"},
	{[]kind{integer}, "unnest($ints)"},
	{[]kind{integer, bigint}, "unnest($ints) WITH ORDINALITY"},
	{[]kind{text}, "{unnest(string_to_array($text, ','))|regexp_split_to_table($text, ',')}"},
	{[]kind{jsonb}, "jsonb_array_elements(CASE jsonb_typeof($jsonb) WHEN 'array' THEN $1 END)"},
	{[]kind{text, text}, "jsonb_each_text(CASE jsonb_typeof($jsonb) WHEN 'object' THEN $1 END)"},
	{[]kind{timestamp}, "generate_series($timestamptz, $1 + interval '2 minutes', interval '1 minute')"},
}

var clockFilters = []string{
	"$timestamptz {>|>=|<|<=} now(){| - interval '2 minutes'| + interval '1 minute'}",
	"$timestamptz + interval '3 minutes' {>|>=} now()",
	"now() {|NOT }BETWEEN $timestamptz AND $1 + interval '3 minutes'",
	"$timestamptz {=|<>|>=|<} date_trunc('minute', now())",
	"now() - $timestamptz {<|<=|>} interval '90 seconds'",
}
