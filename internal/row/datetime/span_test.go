package datetime

import (
	"math"
	"math/rand/v2"
	"testing"
)

func TestParseSpan(t *testing.T) {
	for _, c := range []struct {
		text string
		mask int
		want string
	}{
		{"@ 1 Year, 2 mons 3 days 4 hours ago", 0, "-1 years -2 mons -3 days -04:00:00"},
		{"1-2 3 4:05:06.5", 0, "1 year 2 mons 3 days 04:05:06.5"},
		{"-1 2:03", 0, "-1 days +02:03:00"},
		{"1h30m", 0, "01:30:00"},
		{"1.75 months", 0, "1 mon 22 days 12:00:00"},
		{"1.5 weeks 1.3 years", 0, "1 year 4 mons 10 days 12:00:00"},
		{"1:30.5", 0, "00:01:30.5"},
		{"0", 0, "00:00:00"},
		{"-9223372036854775808 us", 0, "-2562047788:00:54.775808"},
		{"P1Y2M3W-1DT0.5H", 0, "1 year 2 mons 20 days 00:30:00"},
		{"P0001-02-03T04:05:06", 0, "1 year 2 mons 3 days 04:05:06"},
		{"P00010203T040506", 0, "1 year 2 mons 3 days 04:05:06"},
		{"5.9", minuteField, "00:05:00"},
		{"1:30", hourField | minuteField, "01:30:00"},
		{"1:30", minuteField | secondField, "00:01:30"},
		{"1 2", dayField | hourField, "1 day 02:00:00"},
		{"1-11", yearField, "1 year"},
		{"", 0, `invalid input syntax for type interval: ""`},
		{"1 day 2 days", 0, `invalid input syntax for type interval: "1 day 2 days"`},
		{"1hr30min", 0, `invalid input syntax for type interval: "1hr30min"`},
		{"PT1e-999S", 0, `invalid input syntax for type interval: "PT1e-999S"`},
		{"1-12", 0, `interval field value out of range: "1-12"`},
		{"2147483648 days", 0, `interval field value out of range: "2147483648 days"`},
		{"178956971 years", 0, "interval out of range"},
	} {
		v, err := ParseSpan([]byte(c.text), c.mask)
		got := string(AppendSpan(nil, v))
		if err != nil {
			got = err.Error()
		}
		if got != c.want {
			t.Errorf("%q with mask %#x: got %s, want %s", c.text, c.mask, got, c.want)
		}
	}
}

func TestParseTime(t *testing.T) {
	for text, want := range map[string]string{
		"4:05 PM": "16:05:00", "9:00pm+02": "21:00:00", "T040506": "04:05:06", "0405": "04:05:00", "04:05.5": "00:04:05.5",
		"23:59:60": "24:00:00", "allballs": "00:00:00", "2003-04-12 04:05:06 America/New_York": "04:05:06",
		"24:00:01":            `date/time field value out of range: "24:00:01"`,
		"04:05 Europe/Berlin": `invalid input syntax for type time: "04:05 Europe/Berlin"`,
		"now":                 `invalid input syntax for type time: "now"`,
	} {
		v, err := ParseTime([]byte(text))
		got := string(AppendTime(nil, v))
		if err != nil {
			got = err.Error()
		}
		if got != want {
			t.Errorf("%q: got %s, want %s", text, got, want)
		}
	}
}

func TestEqualSpansShareACanonicalForm(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 0))
	part := func(limit int64) int64 {
		return [...]int64{0, r.Int64N(100), r.Int64N(limit), limit}[r.IntN(4)] * int64(1-2*r.IntN(2))
	}
	for range 20000 {
		v := Span{int32(part(math.MaxInt32)), int32(part(math.MaxInt32)), part(math.MaxInt64)}
		canonical := v.Canonical()
		if canonical.Compare(v) != 0 {
			t.Fatalf("%+v is not as long as its canonical form %+v", v, canonical)
		}
		if equal, err := v.Add(Span{1, -31, Day}); err == nil && equal.Canonical() != canonical {
			t.Fatalf("%+v and %+v have different canonical forms", v, equal)
		}
	}
}

func TestEveryZoneLoads(t *testing.T) {
	for name := range zoneLoaders() {
		if zone, ok := namedZone([]byte(name)); !ok || zone.location == nil {
			t.Errorf("%s does not load", name)
		}
	}
	for place := range movingAbbreviations() {
		if _, ok := namedZone([]byte(place)); !ok {
			t.Errorf("an abbreviation follows %s, which the database lacks", place)
		}
	}
}

// FuzzText feeds one text to every reader. What is read as an interval must print as a text that reads the same.
func FuzzText(f *testing.F) {
	f.Add("1-2 3 4:05:06.5 ago", `FMDDth "of" Month Y,YYY RM`)
	f.Add("P1Y2M3WT0.5H", "HH24:MI:SS.FF3 TZH")
	f.Add("2003-04-12 04:05:06 UTC+3", "YYYY-MM-DD HH:MI:SS")
	f.Fuzz(func(t *testing.T, text, template string) {
		format := ParseFormat(template)
		_, _ = ParseTime([]byte(text))
		_, _ = ISOZoneOf([]byte(text))
		if format.CheckForInput() == nil {
			v, _ := format.ReadTimestamp([]byte(text))
			format.AppendTimestamp(nil, v, "UTC")
		}
		v, err := ParseSpan([]byte(text), 0)
		if err != nil || v.Microseconds == math.MinInt64 { // which PostgreSQL cannot read back either
			return
		}
		if format.CheckForSpan() == nil {
			format.AppendSpan(nil, v)
		}
		if again, err := ParseSpan(AppendSpan(nil, v), 0); err != nil || again != v {
			t.Errorf("%+v came back as %+v, %v", v, again, err)
		}
	})
}
