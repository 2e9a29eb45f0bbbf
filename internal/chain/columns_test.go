//go:build integration

package chain

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"

	"viewd/internal/pgtest"
)

// column is a column of the table things. Its values are PostgreSQL's literals.
type column struct {
	name, typ string
	ordinary  []string // that every output format can hold
	extreme   []string
	needs     ability // of the connector, without which Debezium itself loses the values
}

type values = []string

func scalarColumns() []column {
	return []column{
		{"flag", "boolean", values{"t", "f"}, nil, 0},
		{"small", "smallint", values{"0", "7", "-32768", "32767"}, nil, 0},
		{"medium", "integer", values{"0", "95", "-2147483648", "2147483647"}, nil, 0},
		{"big", "bigint", values{"0", "9007199254740993", "-9223372036854775808", "9223372036854775807"}, nil, 0},
		{"price", "numeric(12,2)", values{"0", "1.28", "-1.28", "120.50", "9999999999.99", "-0.01"}, nil, 0},
		{"wide", "numeric(38,10)", values{"0", "-0.0000000001", "1234567890123456789012345678.0123456789"}, nil, 0},
		{"amount", "numeric", values{"0", "1.5", "-12345678901234567890.123456789", "1e3"}, values{"1e300", "-1e-300"}, 0},
		{"odd_price", "numeric(12,2)", values{"1"}, values{"NaN"}, exactNumerics},
		{"odd_amount", "numeric", values{"0.000", "1.50"}, values{"NaN", "Infinity", "-Infinity"}, exactNumerics},
		{"single", "real", values{"0", "0.1", "-1.5", "16777216", "3.4028235e38", "1e-45"}, values{"NaN", "Infinity", "-Infinity", "-0"}, 0},
		{"twice", "float8", values{"0", "0.1", "-1e23", "1.7976931348623157e308", "5e-324"}, values{"NaN", "Infinity", "-Infinity", "-0"}, 0},
		{"words", "text", values{"", "plain", `a "b" \c, {d}`, "line\nbreak\t\x01", "é 漢 😀", "NULL", `{"a":1}`, " 12 "}, nil, 0},
		{"code", "varchar(5)", values{"", "ab ", "ééééé"}, nil, 0},
		{"bytes", "bytea", values{`\x`, `\x00`, `\x00ff10`, `\x5c7841`}, nil, 0},
		{"token", "uuid", values{"a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11", "00000000-0000-0000-0000-000000000000"}, nil, 0},
		{"day", "date", values{"1970-01-01", "1969-12-31", "2024-02-29", "9999-12-31"},
			values{"0001-01-01", "1582-10-10", "0044-03-15 BC", "12345-06-07", "infinity", "-infinity"}, 0},
		{"stamp", "timestamp", values{"1970-01-01", "1969-12-31 23:59:59.999999", "2024-02-29 12:00:00.000001"},
			values{"0001-01-01", "1582-10-10 01:02:03", "0044-03-15 12:00 BC", "12345-06-07 01:02:03.5", "infinity", "-infinity"}, 0},
		{"stamp_ms", "timestamp(3)", values{"1969-12-31 23:59:59.999", "2024-02-29 12:00:00.5"}, values{"0001-01-01", "infinity", "-infinity"}, 0},
		{"instant", "timestamptz", values{"1969-12-31 23:59:59.999999+00", "2024-02-29 23:00:00.25-05:30"},
			values{"0001-01-01 00:00+00", "1582-10-10 01:02:03+00", "0044-03-15 12:00+00 BC", "12345-06-07 01:02:03.5+00", "infinity", "-infinity"}, 0},
		{"clock", "time", values{"00:00", "12:34:56.789012", "23:59:59.5"}, values{"23:59:59.999999", "24:00"}, 0},
		{"clock_ms", "time(3)", values{"00:00", "12:34:56.789"}, values{"24:00"}, 0},
		{"span", "interval", values{"0", "01:02:03.000004", "-00:00:01.5", "100:00:00"}, nil, 0},
		{"period", "interval", values{"1 year 2 mons 3 days 04:05:06.7", "-1 mon 2 days -00:00:00.5"}, nil, exactIntervals},
		{"doc", "jsonb", values{`{"a":[1,2.50,null],"b":{"c":"é\""}}`, `[]`, `"word"`, `"123"`, `1e30`, `true`}, values{`null`}, 0},
	}
}

// allColumns is a column and an array of every type that viewd has.
func allColumns() []column {
	columns := scalarColumns()
	for _, c := range scalarColumns() {
		c.name, c.typ = c.name+"_list", c.typ+"[]"
		if c.typ == "interval[]" {
			c.needs = unknownTypes
		} else if c.needs == exactNumerics {
			c.extreme = nil // Debezium sends null for an array that has one
		}
		columns = append(columns, c)
	}
	return columns
}

func (c column) isArray() bool { return strings.HasSuffix(c.typ, "[]") }

// inMilliseconds is the column as an expression that Connect's time types can hold.
func (c column) inMilliseconds() string {
	element := strings.TrimSuffix(c.typ, "[]")
	if element != "time" && element != "timestamp" && element != "timestamptz" {
		return c.name
	}
	return fmt.Sprintf("%[1]s::%s(3)%s AS %[1]s", c.name, element, c.typ[len(element):])
}

// draw returns an expression for a random value. Now and then it is so large that
// PostgreSQL stores it outside its row, and leaves it out of the log until it changes.
func (c column) draw(random *rand.Rand, extremes bool) string {
	pool := c.ordinary
	if extremes && len(c.extreme) > 0 && random.IntN(2) == 0 {
		pool = c.extreme
	}
	one := func() string {
		if random.IntN(8) == 0 {
			return "NULL"
		}
		return pgtest.Quote(pool[random.IntN(len(pool))])
	}
	switch large := random.IntN(largeOneIn) == 0; {
	case large && c.largeValue() != "":
		return c.largeValue()
	case !c.isArray():
		return one()
	case random.IntN(3) == 0:
		return "NULL"
	}
	elements := make([]string, random.IntN(4))
	for i := range elements {
		elements[i] = one()
	}
	return fmt.Sprintf("ARRAY[%s]::%s", strings.Join(elements, ","), c.typ)
}

const largeOneIn = 12

// typesWithPlaceholder is those whose unchanged large values Debezium marks. For the others it sends null.
func typesWithPlaceholder() []string {
	return []string{"text", "bytea", "jsonb", "text[]", "varchar(5)[]", "bytea[]", "jsonb[]", "uuid[]", "integer[]", "bigint[]", "date[]"}
}

// largeValue is an expression of more than 2 kB, or "" if the column is to have none.
func (c column) largeValue() string {
	switch {
	case !*fullIdentity && !slices.Contains(typesWithPlaceholder(), c.typ):
		return ""
	case c.isArray():
		element := strings.TrimSuffix(c.typ, "[]")
		value := pgtest.Quote(c.ordinary[1%len(c.ordinary)]) + "::" + element
		return fmt.Sprintf("array_fill(%s, ARRAY[2100 / pg_column_size(%[1]s)])", value)
	case c.typ == "text":
		return "repeat('large é', 400)"
	case c.typ == "bytea":
		return "decode(repeat('00ff', 1500), 'hex')"
	case c.typ == "jsonb":
		return "jsonb_build_object('large', repeat('x', 3000))"
	case c.typ == "numeric":
		return "repeat('1234567890', 450)::numeric"
	}
	return ""
}
