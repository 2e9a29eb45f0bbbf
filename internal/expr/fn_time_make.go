package expr

import (
	"slices"

	"viewd/internal/row"
	"viewd/internal/row/datetime"
)

func timeMakerSignatures() (list []signature) {
	define := func(name string, params kinds, result row.Kind, impl implementation, doc string) {
		list = append(list, signature{name: name, params: params, result: result, fails: always, impl: impl, doc: doc})
	}
	const integer, timestampDoc = row.Int4, "From year, month, day, hour, minute and second."
	fields := kinds{integer, integer, integer, integer, integer, row.Float8}
	define("make_date", fields[:3], row.Date, strict(makeDate), "From year, month and day. A negative year is BC.")
	define("make_time", fields[3:], row.Time, strict(makeTime), "From hour, minute and second.")
	define("make_timestamp", fields, row.Timestamp, strict(makeTimestamp), timestampDoc)
	define("make_timestamptz", fields, row.Timestamptz, strict(makeTimestamp), timestampDoc)
	define("make_timestamptz", slices.Concat(fields, kinds{row.Text}), row.Timestamptz, makeTimestampInZone, "The same, in this zone.")
	counts := slices.Concat(kinds{integer}, fields)
	for n := range counts {
		define("make_interval", counts[:n+1], row.Interval, strict(makeInterval), "From years, months, weeks, days, hours, minutes and seconds.")
	}
	define("to_timestamp", kinds{row.Float8}, row.Timestamptz, strictUnary(func(s *scratch, d row.Datum) (row.Datum, error) {
		return s.instant(datetime.FromUnixSeconds(row.Float(d)))
	}), "From seconds since 1970.")
	return list
}

func makeDate(s *scratch, args []row.Datum) (row.Datum, error) {
	return s.instant(datetime.MakeDate(row.Int(args[0]), row.Int(args[1]), row.Int(args[2])))
}

func makeTime(s *scratch, args []row.Datum) (row.Datum, error) {
	return s.instant(datetime.MakeTime(row.Int(args[0]), row.Int(args[1]), row.Float(args[2])))
}

func makeTimestamp(s *scratch, args []row.Datum) (row.Datum, error) {
	return s.instant(datetime.MakeTimestamp(
		row.Int(args[0]), row.Int(args[1]), row.Int(args[2]), row.Int(args[3]), row.Int(args[4]), row.Float(args[5])))
}

func makeTimestampInZone(call *Expr, args []eval) eval {
	zoneOf := rememberLatest(datetime.ISOZoneOf)
	return strict(func(s *scratch, args []row.Datum) (row.Datum, error) {
		local, err := makeTimestamp(s, args)
		if err != nil {
			return nil, err
		}
		zone, err := zoneOf(args[len(args)-1])
		if err != nil {
			return nil, err
		}
		return s.instant(zone.Instant(row.Int(local)))
	})(call, args)
}

func makeInterval(s *scratch, args []row.Datum) (row.Datum, error) {
	var counts [6]int64
	var seconds float64
	for i, arg := range args {
		if i < len(counts) {
			counts[i] = row.Int(arg)
		} else {
			seconds = row.Float(arg)
		}
	}
	return s.interval(datetime.MakeSpan(counts, seconds))
}
