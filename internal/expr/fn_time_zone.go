package expr

import (
	"viewd/internal/row"
	"viewd/internal/row/datetime"
)

func zoneSignatures() (list []signature) {
	define := func(zone row.Kind, zoneOf func([]byte) (datetime.Zone, error)) {
		fails := unlessConstant(func(name []byte) bool {
			z, err := zoneOf(name)
			return err == nil && z == datetime.Zone{} // any other can move a timestamp out of range
		})
		list = append(list, rival("timezone", zone, row.Time), signature{
			name: "timezone", params: kinds{zone, row.Timestamptz}, result: row.Timestamp, fails: fails,
			impl: atTimeZone(zoneOf, datetime.Zone.Local), doc: "`AT TIME ZONE`: what the zone's clocks show at the instant.",
		}, signature{
			name: "timezone", params: kinds{zone, row.Timestamp}, result: row.Timestamptz, fails: fails,
			impl: atTimeZone(zoneOf, datetime.Zone.Instant), doc: "`AT TIME ZONE`: the instant at which the zone's clocks show this.",
		})
	}
	define(row.Text, datetime.ZoneOf)
	define(row.Interval, func(d []byte) (datetime.Zone, error) { return row.SpanOf(d).Zone() })
	return list
}

func atTimeZone(resolve func([]byte) (datetime.Zone, error), convert func(datetime.Zone, int64) (int64, error)) implementation {
	return func(call *Expr, args []eval) eval {
		zoneOf := rememberLatest(resolve)
		return strictBinary(func(s *scratch, name, d row.Datum) (row.Datum, error) {
			if datetime.IsInfiniteTimestamp(row.Int(d)) {
				return d, nil
			}
			zone, err := zoneOf(name)
			if err != nil {
				return nil, err
			}
			return s.instant(convert(zone, row.Int(d)))
		})(call, args)
	}
}
