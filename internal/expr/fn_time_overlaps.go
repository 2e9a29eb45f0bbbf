package expr

import (
	"viewd/internal/row"
	"viewd/internal/row/datetime"
)

func overlapsSignatures() (list []signature) {
	for _, k := range (kinds{row.Time, row.Timestamp, row.Timestamptz}) {
		later := shiftTimestamp(datetime.Later)
		if k == row.Time {
			later = shiftTime(1)
		}
		for _, ends := range pairs(kinds{k, row.Interval}) {
			form := signature{name: "overlaps", params: kinds{k, ends[0], k, ends[1]}, result: row.Boolean, impl: periodsOverlap(later),
				doc: "`OVERLAPS`: whether two periods, each a start with an end or a length, share an instant. Ends are excluded."}
			if k != row.Time && (ends[0] != k || ends[1] != k) {
				form.fails = always
			}
			list = append(list, form)
		}
	}
	return list
}

// period has its ends in order. If just one is known, that is its start.
type period struct{ start, end row.Datum }

func periodsOverlap(later binaryFunc) implementation {
	return lenient(func(call *Expr) variadicFunc {
		return func(s *scratch, args []row.Datum) (_ row.Datum, err error) {
			var periods [2]period
			for i := range periods {
				a, b := args[2*i], args[2*i+1]
				if isLength := call.Args[2*i+1].Type.Kind == row.Interval; isLength && a == nil {
					b = nil
				} else if isLength && b != nil {
					if b, err = later(s, a, b); err != nil {
						return nil, err
					}
				}
				if a == nil || b != nil && row.Int(a) > row.Int(b) {
					a, b = b, a
				}
				periods[i] = period{a, b}
			}
			return periods[0].overlaps(s, periods[1]), nil
		}
	})
}

func (p period) overlaps(s *scratch, other period) row.Datum {
	if p.start == nil || other.start == nil {
		return nil
	}
	first, second := row.Int(p.start), row.Int(other.start)
	switch {
	case first > second:
		return other.overlaps(s, p)
	case first < second && p.end != nil && second < row.Int(p.end):
		return s.boolean(true)
	case p.end == nil || other.end == nil:
		return nil
	}
	return s.boolean(first == second)
}
