package expr

import (
	"strings"
	"testing"

	"viewd/internal/row"
)

// timeCases has a call on each line: the name, its arguments and what PostgreSQL answers.
// An argument is text unless it begins with a prefix that timeArgument knows.
const timeCases = `
+ | ts:2024-01-31 10:00 | iv:1 mon 1 day 2 hours | 2024-03-01 12:00:00
+ | iv:1 year | d:2024-02-29 | 2025-02-28 00:00:00
+ | d:2024-02-29 | t:24:00 | 2024-03-01 00:00:00
+ | tz:infinity | iv:1 day | infinity
+ | ts:294276-12-31 | iv:1 mon -31 days | timestamp out of range
+ | t:23:00 | iv:3 days 2 hours | 01:00:00
+ | iv:2147483647 days | iv:1 day | interval out of range
- | tz:2024-01-01 | tz:2024-03-01 06:00 | -60 days -06:00:00
- | ts:infinity | ts:epoch | cannot subtract infinite timestamps
- | t:01:00 | t:02:30 | -01:30:00
- | iv:1 mon -2 days | -1 mons +2 days
* | iv:1 mon 1 day | f:0.55 | 17 days 01:12:00
* | f:NaN | iv:1 day | interval out of range
/ | iv:1 year | f:7 | 1 mon 21 days 10:17:08.5344
/ | iv:1 day | f:0 | division by zero
= | iv:1 mon | iv:720 hours | true
age | ts:2024-03-01 | ts:2023-01-31 12:00 | 1 year 1 mon 12:00:00
age | ts:2023-02-28 | ts:2024-03-01 | -1 years -1 days
justify_hours | iv:1 day -1 hour | 23:00:00
justify_days | iv:-1 mon 65 days | 1 mon 5 days
justify_interval | iv:1 mon -1 hour | 29 days 23:00:00
extract | second | ts:2024-02-29 10:20:30.5 | 30.500000
extract | milliseconds | t:10:20:30.5 | 30500.000
extract | epoch | tz:1969-12-31 23:59:59.25 | -0.750000
extract | epoch | ts:294276-12-31 23:59:59.999999 | 9224318016000.000000
extract | epoch | d:1970-01-02 | 86400
extract | epoch | iv:1 year 1 mon | 34149600.000000
extract | julian | ts:2000-01-01 06:00 | 2451545.25000000000000000000
extract | isoyear | d:2021-01-03 | 2020
extract | century | d:0001-01-01 BC | -1
extract | hour | iv:2 days 30 hours | 30
extract | year | ts:-infinity | -Infinity
extract | month | ts:infinity | NULL
extract | hour | d:2024-01-01 | unit "hour" not supported for type date
extract | Moon | iv:1 day | unit "moon" not recognized for type interval
date_part | hour | d:2024-01-01 | 0
date_part | dow | tz:2024-03-03 | 0
date_trunc | quarter | iv:1 year 5 mons 3 days | 1 year 3 mons
date_trunc | day | tz:2024-03-10 12:00 | America/New_York | 2024-03-10 05:00:00+00
date_trunc | hour | tz:2024-11-03 05:30 | America/New_York | 2024-11-03 05:00:00+00
date_bin | iv:90 seconds | ts:1999-12-31 23:59 | ts:2000-01-01 | 1999-12-31 23:58:30
date_bin | iv:1 mon | ts:epoch | ts:epoch | timestamps cannot be binned into intervals containing months or years
date_bin | iv:0 | ts:epoch | ts:epoch | stride must be greater than zero
timezone | america/new_york | ts:2024-03-10 02:30 | 2024-03-10 07:30:00+00
timezone | America/New_York | ts:2024-11-03 01:30 | 2024-11-03 06:30:00+00
timezone | CET | tz:2024-07-01 12:00 | 2024-07-01 13:00:00
timezone | MSK | tz:2010-07-01 12:00 | 2010-07-01 15:00:00
timezone | UTC+3 | tz:2024-07-01 12:00 | 2024-07-01 09:00:00
timezone | iv:+03:00 | tz:2024-07-01 12:00 | 2024-07-01 15:00:00
timezone | iv:1 day | tz:epoch | interval time zone "1 day" must not include months or days
timezone | Mars/Olympus | tz:epoch | time zone "Mars/Olympus" not recognized
make_date | i:-44 | i:3 | i:15 | 0044-03-15 BC
make_date | i:2023 | i:2 | i:29 | date field value out of range: 2023-02-29
make_time | i:23 | i:59 | f:60 | 24:00:00
make_timestamp | i:-1 | i:13 | i:1 | i:0 | i:0 | f:0 | date field value out of range: -1-13-01
make_timestamptz | i:2024 | i:1 | i:1 | i:0 | i:0 | f:0.5 | +05:30 | 2023-12-31 18:30:00.5+00
make_interval | i:1 | i:2 | i:3 | i:4 | 1 year 2 mons 25 days
to_timestamp | f:1700000000.25 | 2023-11-14 22:13:20.25+00
to_timestamp | f:1e20 | timestamp out of range: "1e+20"
to_char | ts:2024-03-02 15:04:05.678 | Day, FMMonth FMDDth YYYY HH:MI:SS.MS pm | Saturday , March 2nd 2024 03:04:05.678 pm
to_char | d:2021-01-03 | IYYY-"W"IW-ID Q MON TZ | 2020-W53-7 1 JAN UTC
to_char | iv:3 days -26:05:00 | DD HH24:MI | 03 -26:-05
to_char | iv:1 day | Month | invalid format specification for an interval value
to_char | ts:infinity | YYYY | NULL
to_date | 5 dec 69 | DD Mon YY | 2069-12-05
to_date | 2020-53-7 | IYYY-IW-ID | 2021-01-03
to_date | 20230229 | YYYYMMDD | date/time field value out of range: "20230229"
to_date | 2023-xx | YYYY-MM | invalid value "xx" for "MM"
to_timestamp | 2024/3/2  3:04 PM -05 | YYYY-MM-DD HH:MI AM TZH | 2024-03-02 20:04:00+00
to_timestamp | 2024-01-01 292 | YYYY-MM-DD MIFF1 | 2024-01-01 00:29:00.2+00
overlaps | t:01:00 | t:02:00 | t:02:00 | t:03:00 | false
overlaps | d:2024-01-01 | iv:2 days | d:2024-01-03 | iv:-1 day | true
isfinite | d:-infinity | false
date | tz:2024-02-29 23:00-08 | 2024-03-01
`

func timeArgument(text string) *Expr {
	prefix, value, _ := strings.Cut(text, ":")
	k, ok := map[string]row.Kind{
		"d": row.Date, "t": row.Time, "ts": row.Timestamp, "tz": row.Timestamptz, "iv": row.Interval, "i": row.Int4, "f": row.Float8,
	}[prefix]
	if !ok {
		return val(row.Text, text)
	}
	return val(k, value)
}

func eachTimeCase(visit func(name string, args []*Expr, want string)) {
	for line := range strings.SplitSeq(strings.TrimSpace(timeCases), "\n") {
		fields := strings.Split(line, " | ")
		var args []*Expr
		for _, text := range fields[1 : len(fields)-1] {
			args = append(args, timeArgument(text))
		}
		visit(fields[0], args, fields[len(fields)-1])
	}
}

// overColumns moves the arguments into a row, so that nothing is folded.
func overColumns(args []*Expr) (columns []*Expr, input []byte) {
	for i, arg := range args {
		columns, input = append(columns, Column(i, arg.Type)), row.Append(input, arg.Value)
	}
	return columns, input
}

func TestTimeFunctions(t *testing.T) {
	eachTimeCase(func(name string, args []*Expr, want string) {
		columns, input := overColumns(args)
		e, got := call(name, columns...), "NULL"
		if d, err := evaluate(e, input); err != nil {
			got = err.Error()
		} else if d != nil {
			got = string(row.AppendText(nil, e.Type.Kind, d))
		}
		if got != want {
			t.Errorf("%s%v: got %q, want %q", name, args, got, want)
		}
	})
}

func TestTimeFunctionsDoNotAllocate(t *testing.T) {
	eachTimeCase(func(name string, args []*Expr, want string) {
		columns, input := overColumns(args)
		p := Compile(nil, []*Expr{call(name, columns...)})
		out, _, err := p.Run(nil, input)
		if err != nil || name == "extract" && len(want) > len("9223372036854775807") { // a numeric too wide for an integer
			return
		}
		if n := testing.AllocsPerRun(10, func() { _, _, _ = p.Run(out[:0], input) }); n > 0 {
			t.Errorf("%s%v allocates %v times a row", name, args, n)
		}
	})
}

func TestZonesMayDifferFromRowToRow(t *testing.T) {
	p := Compile(nil, []*Expr{cast(call("timezone", col(0, row.Text), val(row.Timestamptz, "epoch")), typeOf(row.Text))})
	for _, c := range [][2]string{
		{"", ""}, {"JST", "1970-01-01 09:00:00"}, {"JST", "1970-01-01 09:00:00"}, {"JSX", ""}, {"UTC", "1970-01-01 00:00:00"},
	} {
		out, _, err := p.Run(nil, row.Of(row.Datum(c[0])))
		if (err != nil) != (c[1] == "") || err == nil && string(out[1:]) != c[1] {
			t.Errorf("zone %q: got %q and %v, want %q", c[0], out, err, c[1])
		}
	}
}

func TestConstantTemplatesAreCheckedWhenBound(t *testing.T) {
	for _, c := range []struct {
		name           string
		from           row.Kind
		template, want string
	}{
		{"to_date", row.Text, "YYYY WW", `formatting field "WW" is not supported in to_date and to_timestamp`},
		{"to_timestamp", row.Text, "HH24 tz", `formatting field "tz" is only supported in to_char`},
		{"to_char", row.Interval, "IW", `formatting field "IW" is not supported for an interval`},
	} {
		if _, err := Call(c.name, col(0, c.from), Literal(c.template)); err == nil || err.Error() != c.want {
			t.Errorf("%s by %s: got %v, want %s", c.name, c.template, err, c.want)
		}
	}
}

func TestWhichTimeFunctionsCanFail(t *testing.T) {
	instant, span, name := col(0, row.Timestamptz), col(1, row.Interval), col(2, row.Text)
	for want, calls := range map[bool][]*Expr{
		false: {
			call("extract", Literal("epoch"), instant), call("date_trunc", Literal("week"), instant),
			call("date_trunc", Literal("year"), span), call("timezone", Literal("UTC"), instant), call("to_char", instant, name),
			call("to_char", span, Literal("HH24")), call("+", col(3, row.Time), span), cast(span, typeOf(row.Time)),
		},
		true: {
			call("extract", name, instant), call("extract", Literal("dow"), span), call("date_trunc", Literal("month"), instant),
			call("timezone", Literal("JST"), instant), call("to_char", span, name), call("+", instant, span),
			cast(span, row.Type{Kind: row.Interval, Modified: true}),
		},
	} {
		for _, e := range calls {
			if e.CanFail() != want {
				t.Errorf("%s: CanFail is not %v", e, want)
			}
		}
	}
}

func BenchmarkTimeFunctions(b *testing.B) {
	instant, input := col(0, row.Timestamptz), row.Of(val(row.Timestamptz, "2024-07-01 12:34:56").Value)
	for _, e := range []*Expr{
		call("+", instant, Literal("5 minutes")), call("date_bin", Literal("90 seconds"), instant, val(row.Timestamptz, "epoch")),
		call("extract", Literal("year"), instant), call("timezone", Literal("Europe/Berlin"), instant),
		call("to_char", instant, Literal("YYYY-MM-DD HH24:MI")),
	} {
		b.Run(e.Name, func(b *testing.B) {
			p, out := Compile(nil, []*Expr{e}), make([]byte, 0, 64)
			for b.Loop() {
				if _, _, err := p.Run(out, input); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
