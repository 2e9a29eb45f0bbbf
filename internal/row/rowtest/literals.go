// Package rowtest makes up literals of every kind, for tests.
package rowtest

import (
	"fmt"
	"math"
	"math/rand/v2"
	"strconv"
	"strings"

	"viewd/internal/row"
)

// Kinds lists the kinds that a column can have.
func Kinds() []row.Kind {
	kinds := Scalars()
	for _, k := range Scalars() {
		kinds = append(kinds, row.ArrayOf(k))
	}
	return kinds
}

// Scalars lists the kinds that are not arrays.
func Scalars() []row.Kind {
	return []row.Kind{
		row.Boolean, row.Int2, row.Int4, row.Int8, row.Numeric, row.Float4, row.Float8,
		row.Text, row.Date, row.Timestamp, row.Timestamptz, row.JSONB,
		row.Time, row.Interval, row.UUID, row.Bytea, row.Varchar,
	}
}

// Edges lists valid literals at the limits of a kind, and its special values.
func Edges(k row.Kind) []string {
	if k.IsArray() {
		return arrayEdges(k.Element())
	}
	if k == row.Varchar {
		k = row.Text
	}
	small := "0|1|-1|2|-3|"
	times := "infinity|-infinity|epoch|4714-11-24 BC|2000-01-01|0001-01-01|0001-12-31 BC|2024-02-29|"
	clocks := times + "294276-12-31 23:59:59.999999|1999-12-31 23:59:59.5|2000-01-01 00:00:00.5"
	return strings.Split(map[row.Kind]string{
		row.Boolean: "true|false",
		row.Int2:    small + "32767|-32768",
		row.Int4:    small + "2147483647|-2147483648|32768",
		row.Int8:    small + "9223372036854775807|-9223372036854775808|2147483648|16777217",
		row.Numeric: small + "NaN|Infinity|-Infinity|0.00|1.0|2.5|-0.5|9999.9999|10000|1e-30|1e40|1e400|1e-1200|" +
			"9223372036854775807|-9223372036854775808|9223372036854775808|-92233720368547758.08|2147483647.5",
		row.Float4: small + "NaN|Infinity|-Infinity|-0|0.1|2.5|3.4028235e38|1e-45|2147483648|32767.5|1e6",
		row.Float8: small + "NaN|Infinity|-Infinity|-0|0.1|2.5|-0.5|1.7976931348623157e308|5e-324|1e23|1e15|" +
			"9223372036854775808|-9223372036854775808",
		row.Text:        `|a|A| a |ab|%|_|\|a\|%_\|é|ßİǅſ|1|true|2000-01-01|"|😀|NULL|{a,b}`,
		row.Date:        times + "5874897-12-31|294277-01-01|294276-12-31",
		row.Timestamp:   clocks,
		row.Timestamptz: clocks,
		row.JSONB:       `null|true|false|0|1.0|1|2.5|1e30|""|"a"|"a\nb"|[]|{}|[[]]|[null]|[1,"a"]|{"a":null}|{"a":1.0,"\"":[2]}`,
		row.Time:        "00:00|12:00|24:00|23:59:59.999999|00:00:00.000001|12:34:56.5",
		row.Interval: "0|1 day|24:00|1 mon|30 days|-1 day|1 day -24:00|1 year 2 mons 3 days 04:05:06.5|-00:00:00.000001|-1 mon 1 day|" +
			"2147483647 mons|-2147483647 days|2562047788:00:54|-2562047700:00:00",
		row.UUID:  "00000000-0000-0000-0000-000000000000|ffffffff-ffff-ffff-ffff-ffffffffffff|a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11",
		row.Bytea: `|a|ab|\x00|\x01|\x0000|\x0001|\x0100|\x02|\xff|\\|é|\xc3|` + strings.Repeat("abc", 19) + "|" + strings.Repeat("abc", 43),
	}[k], "|")
}

// Literal makes up a literal of kind k. Most are valid.
func Literal(r *rand.Rand, k row.Kind) string {
	if r.IntN(8) == 0 {
		return Pick(r, Edges(k)...)
	}
	if k.IsArray() {
		return arrayLiteral(r, k.Element())
	}
	switch k {
	case row.Boolean:
		return Pick(r, "t", "TRUE", "ye", "on", "1", "f", "No", "of", "OFF", "0", " fal ", "o")
	case row.Int2, row.Int4, row.Int8:
		return strconv.FormatInt((r.Int64N(k.MaxInt())>>r.IntN(len(strconv.FormatInt(k.MaxInt(), 2))))*Pick[int64](r, 1, -1), 10)
	case row.Numeric:
		return number(r)
	case row.Float4:
		return Pick(r, number(r), fmt.Sprint(math.Float32frombits(r.Uint32())), fmt.Sprintf("%de%d", r.IntN(99999), r.IntN(12)))
	case row.Float8:
		return Pick(r, number(r), fmt.Sprint(math.Float64frombits(r.Uint64())), fmt.Sprintf("%de%d", r.IntN(9999), r.IntN(24)),
			strconv.FormatFloat(math.Ldexp(1, r.IntN(2098)-1074), 'g', -1, 64))
	case row.Date, row.Timestamp, row.Timestamptz:
		return instant(r)
	case row.JSONB:
		return document(r, 3)
	case row.Time:
		return fmt.Sprintf("%02d:%02d:%02d", r.IntN(24), r.IntN(60), r.IntN(60)) + Pick(r, "", "."+digits(r, 7)+"5")
	case row.Interval:
		return fmt.Sprintf("%d mons %d days %+d:%02d:%02d%s", Pick(r, 0, r.IntN(61)-30), Pick(r, 0, r.IntN(121)-60), r.IntN(101)-50,
			Pick(r, 0, r.IntN(60)), Pick(r, 0, r.IntN(60)), Pick(r, "", "."+digits(r, 5)+"5"))
	case row.UUID:
		return uuid(r)
	case row.Bytea:
		return Pick(r, `\x`+repeat(r, 5, Pick(r, "", " "), func() string { return fmt.Sprintf("%02X", Pick(r, 0, 1, 'a', r.IntN(256))) }),
			repeat(r, 5, "", func() string { return Pick(r, "a", "b", "é", `\\`, `\000`, `\377`, "'") }))
	default:
		return repeat(r, 6, "", func() string { return Pick(r, "a", "a", "b", "B", " ", "%", "_", `\`, "é", "É", "\n", "\x01", "'") })
	}
}

// Mangle deletes, inserts or replaces one character.
func Mangle(r *rand.Rand, literal string) string {
	characters := []rune(literal)
	at := r.IntN(len(characters) + 1)
	inserted := Pick(r, "", "", " ", "\t", "0", "1", "9", "-", "+", ".", ":", ",", "/", "e", "T", "Z", "x", "_", `"`, `\`, "]", "}")
	return string(characters[:at]) + inserted + string(characters[min(at+r.IntN(2), len(characters)):])
}

// Pick chooses one of the options.
func Pick[T any](r *rand.Rand, options ...T) T { return options[r.IntN(len(options))] }

func repeat(r *rand.Rand, most int, separator string, item func() string) string {
	items := make([]string, r.IntN(most+1))
	for i := range items {
		items[i] = item()
	}
	return strings.Join(items, separator)
}

func digits(r *rand.Rand, most int) string {
	return repeat(r, most, "", func() string { return Pick(r, "0", "9", "5", strconv.Itoa(r.IntN(10))) })
}

func uuid(r *rand.Rand) string {
	groups := make([]string, 8)
	for i := range groups {
		groups[i] = fmt.Sprintf(Pick(r, "%04x", "%04X"), r.IntN(1<<16))
	}
	return fmt.Sprintf(Pick(r, "%s", "{%s}"), strings.Join(groups, Pick(r, "", "-")))
}

// Modified gives k random modifiers, if it takes any.
func Modified(r *rand.Rand, k row.Kind) row.Type {
	switch k.Element() {
	case row.Numeric:
		return row.Type{Kind: k, Modified: true, Precision: 1 + r.Int32N(30), Scale: r.Int32N(20) - 4}
	case row.Time, row.Timestamp, row.Timestamptz, row.Interval:
		return row.Type{Kind: k, Modified: true, Precision: r.Int32N(7)}
	case row.Varchar:
		return row.Type{Kind: k, Modified: true, Precision: 1 + r.Int32N(5)}
	default:
		return row.Type{Kind: k}
	}
}

func number(r *rand.Rand) string {
	most := Pick(r, 2, 4, 10, 24)
	return Pick(r, "", "-") + Pick(r, "0", strconv.Itoa(1+r.IntN(9))+digits(r, most)) +
		Pick(r, "", "."+digits(r, most)+strconv.Itoa(r.IntN(10))) + Pick(r, "", "", "", fmt.Sprintf("e%d", r.IntN(60)-30))
}

func instant(r *rand.Rand) string {
	year := fmt.Sprintf("%04d", Pick(r, 1970+r.IntN(70), 1970+r.IntN(70), 1+r.IntN(4000), 1+r.IntN(99999)))
	month, day := 1+r.IntN(12), 1+r.IntN(Pick(r, 28, 31))
	name := strings.Fields("Jan february MAR Apr May June jul Aug Sept October Nov Dec")[month-1]
	iso := fmt.Sprintf("%s-%02d-%02d", year, month, day)
	date := Pick(r, iso, iso, iso, Pick(r,
		fmt.Sprintf("%s/%d/%d", year, month, day), fmt.Sprintf("%s.%02d.%02d", year, month, day),
		fmt.Sprintf("%d/%d/%s", month, day, year), fmt.Sprintf("%s%02d%02d", year, month, day),
		fmt.Sprintf("%s %d, %s", name, day, year), fmt.Sprintf("Tue, %d %s %s", day, name, year),
		fmt.Sprintf("%02d-%s-%s", day, name, year), fmt.Sprintf("%s-%s-%d", year, name, day),
		fmt.Sprintf("%s %s %d", year, name, day), fmt.Sprintf("%s-%d-%s", name, day, year)))
	hour, minute, second := r.IntN(25), Pick(r, 0, 59, r.IntN(60)), Pick(r, 0, 60, r.IntN(60))
	full := fmt.Sprintf("%02d:%02d:%02d", hour, minute, second)
	clock := Pick(r, " ", "T") + Pick(r, full, full+"."+digits(r, 8)+"5", Pick(r, fmt.Sprintf("%d:%02d", hour, minute),
		fmt.Sprintf("%02d%02d%02d", hour, minute, second), fmt.Sprintf("%d:%02d %s", hour/2, minute, Pick(r, "AM", "pm"))))
	zone := Pick(r, "", "Z", Pick(r, "+00", "-08", " +05:30", "-0330", "+1", "+15:59:59", "+16"), " "+Pick(r,
		"UTC", "gmt", "EST", "PDT", "CEST", "JST", "Europe/Berlin", "America/New_York", "Australia/Lord_Howe", "Etc/GMT+5"))
	return date + Pick(r, "", clock, clock+zone, clock+zone, clock+zone, zone) + Pick(r, "", "", "", "", "", " BC", " ad")
}

func document(r *rand.Rand, depth int) string {
	text := func() string {
		return `"` + repeat(r, 2, "", func() string {
			return Pick(r, "a", "a", "b", "é", `\n`, `\"`, `\\`, `\/`, `\u0061`, `\u001F`, `\ud83d\ude00`, ", ", "1.0", "]")
		}) + `"`
	}
	switch choice := r.IntN(3 + min(depth, 1)*3); choice {
	case 0:
		return Pick(r, "null", "true", "false", "1", "1.0", "-0.0")
	case 1:
		return number(r)
	case 2:
		return text()
	case 3:
		return "[" + repeat(r, 3, " , ", func() string { return document(r, depth-1) }) + "]"
	default:
		return "{ " + repeat(r, 4, ",", func() string { return text() + ":\n" + document(r, depth-1) }) + "}"
	}
}
