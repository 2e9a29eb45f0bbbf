//go:build integration

package expr

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"viewd/internal/pgtest"
	"viewd/internal/row"
	"viewd/internal/row/datetime"
	"viewd/internal/row/rowtest"
)

// timeTrials gives the date and time functions the units, zones and templates that random text never is.
type timeTrials struct {
	*comparisonRun
	t      *testing.T
	server *pgtest.Server
}

func TestTimeAgainstPostgreSQL(t *testing.T) {
	server := pgtest.Start(t)
	for name, gather := range map[string]func(c timeTrials){
		"intervals": timeTrials.intervalLiterals, "fields": timeTrials.intervalFields, "times": timeTrials.timeLiterals,
		"signatures": timeTrials.everySignature, "zones": timeTrials.everyZone, "changes": timeTrials.changesOfOffset,
		"templates": timeTrials.readByTemplates, "table": timeTrials.table,
	} {
		t.Run(name, func(t *testing.T) {
			c := timeTrials{&comparisonRun{r: rand.New(rand.NewPCG(*seed, 0))}, t, server}
			gather(c)
			c.check()
		})
	}
}

func (c timeTrials) check() {
	answered, refused := 0, 0
	for i, want := range c.server.Evaluate(c.t, c.queries) {
		got := c.answers[i]
		switch want.JSON = ""; {
		case got == want && want.Error == "":
			answered++
		case got == want:
		case refusedOnPurpose(c.queries[i], got, want):
			refused++
		default:
			c.t.Errorf("%s\n got %.200v\nwant %.200v", c.queries[i], got, want)
		}
	}
	c.t.Logf("of %d expressions, %d gave PostgreSQL's value and %d were refused", len(c.queries), answered, refused)
	if answered < len(c.queries)/4 || refused > len(c.queries)/5 {
		c.t.Error("too few values were compared")
	}
}

// refusedOnPurpose covers the errors that docs/types.md owns up to.
func refusedOnPurpose(query string, got, want pgtest.Answer) bool {
	return refusedFairly(got.Error, want.Error) || refusedToWrap(query, got.Error) ||
		want.Null && got.Error == "invalid format specification for an interval value" || // a constant, refused before any row
		strings.HasSuffix(query, mangledMark) && got.Error != ""
}

// refusedToWrap reports whether viewd raised an overflow in one of the places where PostgreSQL 15 wraps around.
func refusedToWrap(query, got string) bool {
	return got == "interval out of range" && (strings.Contains(query, "make_interval") || strings.Contains(query, "::interval("))
}

// mangledMark ends a query whose literal may lie outside the part of the grammar that viewd reads.
const mangledMark = "/* mangled */"

// table holds the cases that run without a server to PostgreSQL's answers.
func (c timeTrials) table() {
	eachTimeCase(func(name string, args []*Expr, _ string) {
		var operands []operand
		for _, arg := range args {
			operands = append(operands, operand{arg, "(" + pgtest.Quote(string(row.AppendText(nil, arg.Type.Kind, arg.Value))) + "::" + arg.Type.String() + ")"})
		}
		c.call(c.t, name, operands...)
	})
}

func (c timeTrials) word(words string) string { return rowtest.Pick(c.r, strings.Split(words, "|")...) }

func (c timeTrials) several(most int, separator string, item func() string) string {
	items := make([]string, 1+c.r.IntN(most))
	for i := range items {
		items[i] = item()
	}
	return strings.Join(items, separator)
}

func (c timeTrials) value(k row.Kind, text string) operand {
	o, ok := c.column(typeOf(k), text)
	if !ok {
		c.t.Fatalf("%q is no %s", text, k)
	}
	return o
}

func (c timeTrials) literal(text string, k row.Kind, mark string) {
	to := rowtest.Pick(c.r, typeOf(k), typeOf(k), rowtest.Modified(c.r, k))
	e, err := Cast(Literal(text), to, Explicit)
	c.record(c.t, pgtest.Quote(text)+"::"+to.String()+mark, e, err)
}

// mangledLiteral damages one literal in four.
func (c timeTrials) mangledLiteral(text string, k row.Kind) {
	mark := ""
	for c.r.IntN(4) == 0 {
		text, mark = rowtest.Mangle(c.r, text), mangledMark
	}
	c.literal(text, k, mark)
}

func (c timeTrials) quantity() string {
	return c.word("|||-") + rowtest.Pick(c.r, fmt.Sprint(c.r.IntN(70)), fmt.Sprint(c.r.IntN(70)), fmt.Sprint(c.r.IntN(9000)),
		fmt.Sprintf("%d.%d", c.r.IntN(9), c.r.IntN(1e4)), fmt.Sprintf("%.9f", c.r.Float64()),
		c.word("0|.5|1.|0.0000005|1.0000015|2147483647|2147483648|178956970|2562047788|9223372036854775807|9223372036854775808"))
}

func (c timeTrials) intervalText() string {
	clock := func() string {
		return fmt.Sprintf("%s%d:%02d%s", c.word("||-|+"), c.r.IntN(70), c.r.IntN(62), c.word("|:05|:59.9999995|:60|.25|:61"))
	}
	designated := func(designators string) string {
		return c.several(3, "", func() string { return c.quantity() + c.word(designators) })
	}
	switch c.r.IntN(6) {
	case 0:
		return "P" + rowtest.Pick(c.r, "", designated("Y|M|W|D"), designated("Y|M|W|D"), c.several(3, "-", c.quantity), "00010203", "1e2D") +
			rowtest.Pick(c.r, "", "T"+designated("H|M|S"), "T"+c.several(3, ":", c.quantity), "T040506.5")
	case 1:
		return c.several(3, " ", func() string {
			return rowtest.Pick(c.r, clock(), c.quantity(), fmt.Sprintf("%s%d-%d", c.word("|-|+"), c.r.IntN(30), c.r.IntN(13)))
		})
	}
	return c.word("|||@ ") + c.several(3, c.word(" | |, |"), func() string {
		return c.quantity() + c.word(" | |") + c.word("us|microseconds|ms|msec|s|Seconds|m|min|minute|h|hours|hr|d|DAY|days|w|weeks|"+
			"mon|months|y|years|dec|decade|c|centuries|mil|millennium|quarter")
	}) + rowtest.Pick(c.r, "", "", " "+clock()) + c.word("||| ago")
}

func (c timeTrials) intervalLiterals() {
	for range 100 * *rounds {
		c.mangledLiteral(c.intervalText(), row.Interval)
	}
}

func (c timeTrials) intervalFields() {
	const month, year, day, hour, minute, second = 1 << 1, 1 << 2, 1 << 3, 1 << 10, 1 << 11, 1 << 12
	masks := map[string]int{
		"year": year, "month": month, "day": day, "hour": hour, "minute": minute, "second": second, "year to month": year | month,
		"day to hour": day | hour, "day to minute": day | hour | minute, "day to second": day | hour | minute | second,
		"hour to minute": hour | minute, "hour to second": hour | minute | second, "minute to second": minute | second, "": 0x7fff,
	}
	for _, fields := range slices.Sorted(maps.Keys(masks)) {
		for range 3 * *rounds {
			text := rowtest.Pick(c.r, c.intervalText(), c.quantity(), c.word("1:30|-1:30|1 2|1 2:03|1:02:03.5|1-2|100:30"))
			v, err := row.ParseInterval([]byte(text), masks[fields])
			c.record(c.t, "INTERVAL "+pgtest.Quote(text)+" "+fields, Const(row.AppendSpan(nil, v), typeOf(row.Interval)), err)
		}
	}
}

func (c timeTrials) timeLiterals() {
	for range 50 * *rounds {
		hour, minute, second := c.r.IntN(25), rowtest.Pick(c.r, 0, 59, c.r.IntN(61)), rowtest.Pick(c.r, 0, 60, c.r.IntN(60))
		full := fmt.Sprintf("%02d:%02d:%02d%s", hour, minute, second, c.word("||.5|.9999995|.000123"))
		text := rowtest.Pick(c.r, full, "T"+full, "2024-02-29 "+full, fmt.Sprintf("%d:%02d%s", hour, minute, c.word("|.5| AM| pm|pm")),
			fmt.Sprintf("%02d%02d%s", hour, minute, c.word("|07"))) + c.word("||| Z|+02| -08:00| PST")
		c.mangledLiteral(text, row.Time)
	}
	for _, text := range []string{"allballs", "12:00Z", "12:00+16", "12:00 Europe/Berlin", "2024-02-29 12:00 Europe/Berlin"} {
		c.literal(text, row.Time, "")
	}
}

const (
	someFields = "microseconds|MS|second|min|hour|Day|week|month|quarter|year|decade|century|millennium|millenniums|timezone|" +
		"timezone_hour|timezone_minute|epoch|dow|isodow|doy|isoyear|julian|mm|Fortnight"
	someZones = "UTC|utc|America/New_York|europe/BERLIN|Australia/Lord_Howe|Asia/Kolkata|Japan|EST|cest|MSK|SGT|" +
		"UTC+3|utc-03:30|+05|-8|5|<+04>-4|GMT+167:59:60|X168|Etc/GMT+5|+0530|Mars/Olympus|nowhere|"
	printPatterns = "HH|HH12|HH24|MI|SS|MS|US|FF1|FF2|FF3|FF4|FF5|FF6|SSSS|SSSSS|AM|pm|A.M.|p.m.|Y,YYY|YYYY|yyyy|YYY|YY|Y|MM|DDD|DD|" +
		"dd|W|WW|CC|Q|RM|rm|FX"
	calendarPatterns = "IYYY|IYY|IY|I|BC|ad|B.C.|a.d.|MONTH|Month|month|MON|Mon|mon|DAY|Day|day|DY|Dy|dy|IDDD|D|ID|IW|J|TZ|tz|TZH|TZM|OF"
)

func (c timeTrials) template() string {
	return c.several(4, "", func() string {
		return c.word("|||FM|fm|TM") + c.word(rowtest.Pick(c.r, printPatterns, printPatterns, calendarPatterns)) +
			c.word("||||TH|th|SP") + c.word(`|-| |:|T|"Day \"1\""|\"|\|é|"`)
	})
}

// argument makes up the i-th argument of a call.
func (c timeTrials) argument(s *signature, i int) operand {
	var text string
	switch k := s.params[i]; {
	case k == row.Text && s.name == "to_char":
		text = c.template()
	case k == row.Text && s.name == "date":
		text = c.word("2024-02-29|2023-02-29|2024-02-29 23:00-08|infinity")
	case k == row.Text && i == 0 && s.name != "timezone":
		text = c.word(someFields)
	case k == row.Text:
		text = c.word(someZones)
	case c.r.IntN(8) == 0:
		return c.operand(k)
	case k == row.Interval && (s.name == "timezone" || s.name == "date_bin"):
		return c.value(k, c.word("90 s|1 hour|-05:30|7 days|1 day -1 s|00:00:01.5|1 us|0"))
	case k == row.Int4 && i == 0 && s.name != "make_time":
		return c.value(k, c.word("2024|2023|1|-1|0|-44|-4714|294276|294277|5874897|5874898"))
	case k == row.Int4:
		return c.value(k, fmt.Sprint(c.r.IntN(rowtest.Pick(c.r, 13, 13, 32, 62))))
	case k == row.Float8:
		return c.value(k, rowtest.Pick(c.r, c.word("0|60|0.1|-2.5|3|7|59.9999995"), fmt.Sprint(c.r.Float64()*60), fmt.Sprint(c.r.NormFloat64()*1e9)))
	case s.name == "overlaps" && k != row.Interval:
		return c.value(k, fmt.Sprintf("2024-01-01 %d:00", c.r.IntN(4)))
	default:
		return c.operand(k)
	}
	return c.value(row.Text, text)
}

func (c timeTrials) everySignature() {
	for _, s := range timeSignatures() {
		n := 3 * *rounds
		if slices.Contains(s.params, row.Text) {
			n *= 6
		}
		for ; n > 0 && s.impl != nil && !slices.Equal(s.params, kinds{row.Text, row.Text}); n-- {
			operands := make([]operand, len(s.params))
			for i := range operands {
				operands[i] = c.argument(&s, i)
			}
			c.call(c.t, s.name, operands...)
		}
	}
}

// everyZone keeps to past years, on which the server's database and the built-in one are likely to agree.
func (c timeTrials) everyZone() {
	names := c.server.Run(c.t, `SELECT abbrev FROM pg_timezone_abbrevs UNION
		SELECT name FROM pg_timezone_names WHERE name !~ '^(posix|right|localtime|America/Coyhaique)' ORDER BY 1;`)
	for _, name := range names {
		for range max(1, *rounds/20) {
			when := fmt.Sprintf("%d-%d-15 12:00", 1980+c.r.IntN(43), 1+c.r.IntN(12))
			c.call(c.t, "timezone", c.value(row.Text, name), c.value(rowtest.Pick(c.r, timestampKinds()...), when))
		}
	}
}

func (c timeTrials) changesOfOffset() {
	for _, change := range []string{
		"America/New_York 2024-03-10", "America/New_York 2024-11-03", "America/New_York 2400-11-05", "America/New_York 1883-11-18",
		"Europe/Dublin 2024-03-31", "Europe/Dublin 2024-10-27", "Pacific/Apia 2011-12-30", "America/Sao_Paulo 2018-11-04",
		"America/Havana 2023-11-05", "Australia/Lord_Howe 2024-04-07", "MSK 2011-03-27", "MSK 2014-10-26", "MSK 2010-10-31",
		"Australia/Sydney 2040-12-31",
	} {
		zone, day, _ := strings.Cut(change, " ")
		start, _ := time.Parse(time.DateOnly, day)
		for minutes := -12 * 60; minutes < 30*60; minutes += 30 {
			when := start.Add(time.Duration(minutes) * time.Minute).Format(time.DateTime)
			c.call(c.t, "timezone", c.value(row.Text, zone), c.value(row.Timestamp, when))
			c.call(c.t, "timezone", c.value(row.Text, zone), c.value(row.Timestamptz, when))
			c.call(c.t, "date_trunc", c.value(row.Text, c.word("hour|day|week")), c.value(row.Timestamptz, when), c.value(row.Text, zone))
		}
	}
}

// readByTemplates reads back what a template printed, sometimes damaged.
func (c timeTrials) readByTemplates() {
	for range 150 * *rounds {
		template := rowtest.Pick(c.r, c.word(`YYYY-MM-DD|YYYYMMDD|DD Mon YYYY|MM/DD/YY HH:MI AM|YYYY-MM-DD"T"HH24:MI:SS.US|IYYY-IW-ID|`+
			`Day, FMMonth DDth YYYY|YYYY-MM-DD HH24:MI:SS.MS TZH:TZM|YYYYMMDDHH24MISS|YYYY DDD|FXYYYY MM  DD BC`),
			c.several(5, "", func() string {
				return c.word("|||||FM") + c.word("YYYY|yyyy|YYY|YY|Y|MM|MM|Mon|MONTH|DD|DD|DDD|D|Dy|Day|HH|HH24|MI|SS|MS|US|FF1|FF4|SSSS|"+
					"AM|p.m.|BC|TZH|TZM|Q|IYYY|IW|ID") + c.word("||||||th") + c.word(`|-| |  |:|T|"at "|0`)
			}))
		v, _ := datetime.Timestamp(c.r.Int64N(40000)-10000, c.r.Int64N(datetime.Day))
		text := strings.Replace(string(datetime.ParseFormat(template).AppendTimestamp(nil, v, "")), "+00", c.word("+00|-08|05"), 1)
		for c.r.IntN(3) == 0 {
			text = rowtest.Mangle(c.r, text)
		}
		c.call(c.t, c.word("to_date|to_timestamp"), c.value(row.Text, text), c.value(row.Text, template))
	}
}
