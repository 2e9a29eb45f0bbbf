package expr

import (
	"fmt"
	"math"

	"viewd/internal/row"
	"viewd/internal/row/datetime"
)

func extractSignatures() (list []signature) {
	for _, k := range (kinds{row.Date, row.Time, row.Timestamp, row.Timestamptz, row.Interval}) {
		fails := unlessConstant(func(name []byte) bool { return hasField(k, datetime.FieldOf(name)) })
		part := signature{name: "date_part", params: kinds{row.Text, k}, result: row.Float8, fails: fails,
			impl: extractField(k, false), doc: "The same as `extract`, as a float."}
		if k == row.Date {
			part.fails, part.impl = always, partOfDate
		}
		list = append(list, part, signature{name: "extract", params: kinds{row.Text, k}, result: row.Numeric, fails: fails,
			impl: extractField(k, true), doc: "`EXTRACT(field FROM value)`: a unit of `date_trunc`, `dow`, `isodow`, `doy`, " +
				"`isoyear`, `julian`, `epoch` or `timezone`."})
	}
	return list
}

func hasField(k row.Kind, field datetime.Unit) bool {
	if field == datetime.UnknownUnit || field == datetime.ZoneUnit {
		return field == datetime.ZoneUnit && k == row.Timestamptz
	}
	switch k {
	case row.Date:
		return field >= datetime.Days
	case row.Time:
		return field < datetime.Days || field == datetime.EpochField
	case row.Interval:
		return field <= datetime.Millennia && field != datetime.Weeks || field == datetime.EpochField
	default:
		return true
	}
}

func unitError(name []byte, unit datetime.Unit, k row.Kind) error {
	problem := "supported"
	if unit == datetime.UnknownUnit {
		problem = "recognized"
	}
	return fmt.Errorf(`unit "%s" not %s for type %s`, datetime.FoldUnit(name), problem, k)
}

func extractField(k row.Kind, exact bool) implementation {
	return func(call *Expr, args []eval) eval { return strictBinary(extractor(k, exact))(call, args) }
}

// partOfDate goes by way of a timestamp, so unlike extract it gives a date's hour.
func partOfDate(call *Expr, args []eval) eval {
	part := extractor(row.Timestamp, false)
	return strictBinary(commuted(fromMidnight(commuted(part))))(call, args)
}

func extractor(k row.Kind, exact bool) binaryFunc {
	fieldOf := rememberLatest(func(name []byte) (datetime.Unit, error) {
		field := datetime.FieldOf(name)
		if !hasField(k, field) {
			return field, unitError(name, field, k)
		}
		return field, nil
	})
	return func(s *scratch, name, d row.Datum) (row.Datum, error) {
		field, err := fieldOf(name)
		switch x := (extraction{s, field, exact}); {
		case field == datetime.ZoneUnit && k == row.Timestamp && datetime.IsInfiniteTimestamp(row.Int(d)):
			return nil, nil
		case err != nil:
			return nil, err
		case k == row.Date:
			return x.ofDate(row.Int(d)), nil
		case k == row.Time:
			return x.ofClock(row.Int(d)), nil
		case k == row.Interval:
			return x.ofInterval(row.SpanOf(d))
		default:
			return x.ofTimestamp(row.Int(d))
		}
	}
}

// extraction takes one field, as a numeric if exact and otherwise as a float.
// Floats are summed in PostgreSQL's order, so that they round alike.
type extraction struct {
	s     *scratch
	field datetime.Unit
	exact bool
}

func (x extraction) either(exact row.Decimal, approximate float64) row.Datum {
	if x.exact {
		return x.s.decimal(exact)
	}
	return x.s.float(approximate)
}

func (x extraction) whole(n int64) row.Datum { return x.either(row.Decimal{Small: n}, float64(n)) }

func (x extraction) seconds(microseconds int64) row.Datum {
	return x.either(row.Decimal{Small: microseconds, Scale: 6}, float64(microseconds)/1e6)
}

func (x extraction) ofInfinity(negative bool) row.Datum {
	switch {
	case !x.field.Grows():
		return nil
	case negative:
		return x.either(row.Decimal{Form: row.NegativeInfinity}, math.Inf(-1))
	}
	return x.either(row.Decimal{Form: row.Infinity}, math.Inf(1))
}

func (x extraction) ofDate(date int64) row.Datum {
	switch {
	case datetime.IsInfiniteDate(date):
		return x.ofInfinity(date < 0)
	case x.field == datetime.EpochField:
		return x.whole(date * (datetime.Day / datetime.Second))
	}
	return x.whole(datetime.DateField(date, x.field))
}

func (x extraction) ofClock(clock int64) row.Datum {
	pastMinute := clock % datetime.Minute
	second, fraction := float64(pastMinute/datetime.Second), float64(clock%datetime.Second)
	switch x.field {
	case datetime.Microseconds:
		return x.whole(pastMinute)
	case datetime.Milliseconds:
		return x.either(row.Decimal{Small: pastMinute, Scale: 3}, second*1e3+fraction/1e3)
	case datetime.Seconds:
		return x.either(row.Decimal{Small: pastMinute, Scale: 6}, second+fraction/1e6)
	case datetime.Minutes:
		return x.whole(clock / datetime.Minute % 60)
	case datetime.Hours:
		return x.whole(clock / datetime.Hour)
	default:
		return x.seconds(clock)
	}
}

func (x extraction) ofTimestamp(v int64) (row.Datum, error) {
	switch date, clock := datetime.Split(v); {
	case datetime.IsInfiniteDate(date):
		return x.ofInfinity(v < 0), nil
	case x.field == datetime.ZoneUnit:
		return x.whole(0), nil
	case x.field < datetime.Days:
		return x.ofClock(clock), nil
	case x.field == datetime.JulianField:
		return x.julian(datetime.JulianDay(date), clock)
	case x.field != datetime.EpochField:
		return x.ofDate(date), nil
	case v < math.MaxInt64-datetime.UnixOffset:
		return x.seconds(v + datetime.UnixOffset), nil
	}
	// In the last thirty years the microseconds overflow, and PostgreSQL divides with fewer digits.
	microseconds, _ := row.Decimal{Small: v}.Add(row.Decimal{Small: datetime.UnixOffset})
	seconds, err := microseconds.Div(row.Decimal{Small: datetime.Second})
	return x.either(seconds.Round(6, row.HalfAway), (float64(v)+float64(datetime.UnixOffset))/1e6), err
}

func (x extraction) julian(day, clock int64) (row.Datum, error) {
	if !x.exact {
		seconds := float64(clock/datetime.Second) + float64(clock%datetime.Second)/1e6
		return x.s.float(float64(day) + seconds/float64(datetime.Day/datetime.Second)), nil
	}
	v, err := row.Decimal{Small: clock}.Div(row.Decimal{Small: datetime.Day})
	if err == nil {
		v, err = v.Add(row.Decimal{Small: day})
	}
	return x.s.decimal(v), err
}

func (x extraction) ofInterval(v row.Span) (row.Datum, error) {
	if x.field < datetime.Days {
		return x.ofClock(v.Microseconds), nil
	}
	if x.field != datetime.EpochField {
		return x.whole(v.Field(x.field)), nil
	}
	const day = datetime.Day / datetime.Second
	years, months, days := int64(v.Months/12)*(365*day+day/4), int64(v.Months%12)*30*day, int64(v.Days)*day
	if !x.exact {
		return x.s.float(float64(v.Microseconds)/1e6 + float64(years) + float64(months) + float64(days)), nil
	}
	seconds, err := row.Decimal{Small: v.Microseconds, Scale: 6}.Add(row.Decimal{Small: years + months + days})
	return x.s.decimal(seconds), err
}
