package expr

import (
	"viewd/internal/row"
	"viewd/internal/row/datetime"
)

func truncationSignatures() (list []signature) {
	// Weeks begin on the first timestamp, but its month and year begin out of range.
	upToWeeks := unlessConstant(func(name []byte) bool {
		unit := datetime.UnitOf(name)
		return unit >= datetime.Microseconds && unit <= datetime.Weeks
	})
	for _, k := range timestampKinds() {
		list = append(list, signature{
			name: "date_trunc", params: kinds{row.Text, k}, result: k, fails: upToWeeks, impl: truncateTimestamp,
			doc: "The start of the unit, from `microseconds` to `millennium`, that holds the timestamp.",
		}, signature{
			name: "date_bin", params: kinds{row.Interval, k, k}, result: k, fails: always, impl: strict(dateBin),
			doc: "The start of the bin of this width that holds the timestamp. One bin starts at the third argument.",
		})
	}
	return append(list, signature{
		name: "date_trunc", params: kinds{row.Text, row.Timestamptz, row.Text}, result: row.Timestamptz, fails: always,
		impl: truncateInZone, doc: "The start of the unit on the clocks of this zone.",
	}, signature{
		name: "date_trunc", params: kinds{row.Text, row.Interval}, result: row.Interval, impl: truncateInterval,
		fails: unlessConstant(func(name []byte) bool { return truncates(row.Interval, datetime.UnitOf(name)) }),
		doc:   "The interval without the fields that are smaller than the unit.",
	})
}

func truncates(k row.Kind, unit datetime.Unit) bool {
	return unit >= datetime.Microseconds && (unit != datetime.Weeks || k != row.Interval)
}

func truncationUnits(k row.Kind) func(name []byte) (datetime.Unit, error) {
	return rememberLatest(func(name []byte) (datetime.Unit, error) {
		unit := datetime.UnitOf(name)
		if !truncates(k, unit) {
			return unit, unitError(name, unit, k)
		}
		return unit, nil
	})
}

func truncateTimestamp(call *Expr, args []eval) eval {
	unitOf := truncationUnits(call.Type.Kind)
	return strictBinary(func(s *scratch, name, d row.Datum) (row.Datum, error) {
		if datetime.IsInfiniteTimestamp(row.Int(d)) {
			return d, nil
		}
		unit, err := unitOf(name)
		if err != nil {
			return nil, err
		}
		return s.instant(datetime.Truncate(row.Int(d), unit))
	})(call, args)
}

func truncateInZone(call *Expr, args []eval) eval {
	unitOf, zoneOf := truncationUnits(row.Timestamptz), rememberLatest(datetime.ZoneOf)
	return strict(func(s *scratch, args []row.Datum) (row.Datum, error) {
		if datetime.IsInfiniteTimestamp(row.Int(args[1])) {
			return args[1], nil
		}
		zone, err := zoneOf(args[2])
		if err != nil {
			return nil, err
		}
		unit, err := unitOf(args[0])
		if err != nil {
			return nil, err
		}
		return s.instant(zone.Truncate(row.Int(args[1]), unit))
	})(call, args)
}

func truncateInterval(call *Expr, args []eval) eval {
	unitOf := truncationUnits(row.Interval)
	return strictBinary(func(s *scratch, name, d row.Datum) (row.Datum, error) {
		unit, err := unitOf(name)
		if err != nil {
			return nil, err
		}
		return s.interval(row.SpanOf(d).Truncate(unit), nil)
	})(call, args)
}

func dateBin(s *scratch, args []row.Datum) (row.Datum, error) {
	return s.instant(datetime.Bin(row.SpanOf(args[0]), row.Int(args[1]), row.Int(args[2])))
}
