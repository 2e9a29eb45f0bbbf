package logical

import (
	"slices"

	"viewd/internal/expr"
	"viewd/internal/plan"
	"viewd/internal/row"
)

// The bounds of a During are mostly a row's time plus a constant, which fails only at the
// ends of the calendar. Times that far from the clock are as good as infinite, so a bound
// saturates, or with a date or date_trunc in it is clamped:
// CASE WHEN t < early THEN '-infinity' WHEN t > late THEN 'infinity' ELSE shifted t END.

const (
	earlyTime, lateTime = "2300-01-01 BC", "20200-01-01"
	// maxShiftDays keeps a time beyond those out of the clock's reach, and one between them in the calendar.
	maxShiftDays       = 100 * 365
	microsecondsPerDay = 24 * 3600e6
)

// WithoutOverflow clamps the bounds of a During that only move a row's time by constants.
func WithoutOverflow(n *plan.During) *plan.During {
	return WithExprs(n, func(bound *expr.Expr) *expr.Expr {
		if !boundCanFail(bound) {
			return bound
		}
		if sum := saturated(bound, maxShiftDays); !sum.CanFail() {
			return sum
		}
		value := bound
		if isClamped(bound) {
			value = bound.Args[0].Args[0]
		}
		for days := int64(0); value != nil && days <= maxShiftDays; {
			if !value.CanFail() {
				return clamp(value, bound)
			}
			var step int64
			value, step = unshifted(value)
			days += step
		}
		return bound
	}).(*plan.During)
}

// saturated makes the additions of constant intervals at the top of e saturate, for up to so many days.
func saturated(e *expr.Expr, days int64) *expr.Expr {
	moved, step := unshifted(e)
	if moved == nil || step > days || moved.Type.Kind == row.Date || e.Type.Kind == row.Date || e.Name == "date_trunc" {
		return e
	}
	inner := saturated(moved, days-step)
	if e.Op == expr.OpCast {
		return &expr.Expr{Op: expr.OpCast, Type: e.Type, Args: []*expr.Expr{inner}}
	}
	by := row.SpanOf(e.Args[1-slices.Index(e.Args, moved)].Value)
	if e.Name == "-" {
		by = row.Span{Months: -by.Months, Days: -by.Days, Microseconds: -by.Microseconds}
	}
	return expr.SaturatingAdd(inner, by)
}

func clamp(value, bound *expr.Expr) *expr.Expr {
	early, earlyErr := expr.Call("<", value, expr.Literal(earlyTime))
	late, lateErr := expr.Call(">", value, expr.Literal(lateTime))
	if earlyErr != nil || lateErr != nil {
		return bound
	}
	return &expr.Expr{Op: expr.OpCase, Type: bound.Type, Args: []*expr.Expr{early, infinite(-1), late, infinite(1), bound}}
}

func infinite(sign int) *expr.Expr {
	instant := row.Type{Kind: row.Timestamptz}
	value, _ := row.Parse(nil, instant, []byte(map[int]string{-1: "-infinity", 1: "infinity"}[sign]))
	return expr.Const(value, instant)
}

func isClamped(e *expr.Expr) bool {
	if e.Op != expr.OpCase || len(e.Args) != 5 || !e.Args[1].Equal(infinite(-1)) || !e.Args[3].Equal(infinite(1)) {
		return false
	}
	early, late, rest := e.Args[0], e.Args[2], e.Args[4]
	if early.Name != "<" || late.Name != ">" || early.Args[1].Op != expr.OpConst || late.Args[1].Op != expr.OpConst || !early.Args[0].Equal(late.Args[0]) {
		return false
	}
	if isClamped(rest) {
		rest = rest.Args[0].Args[0]
	}
	for rest != nil && rest.CanFail() && !rest.Equal(early.Args[0]) {
		rest, _ = unshifted(rest)
	}
	return rest != nil
}

func boundCanFail(bound *expr.Expr) bool {
	if isClamped(bound) {
		return bound.Args[0].Args[0].CanFail()
	}
	return bound.CanFail()
}

// unshifted gives the time that e moves by a constant, if it does, and by at most how many days.
func unshifted(e *expr.Expr) (*expr.Expr, int64) {
	isTime := func(e *expr.Expr) bool {
		return slices.Contains([]row.Kind{row.Date, row.Timestamp, row.Timestamptz}, e.Type.Kind)
	}
	moved := slices.IndexFunc(e.Args, isTime)
	switch {
	case moved < 0 || !isTime(e):
		return nil, 0
	case e.IsSaturatingAdd(): // the clock's own shift, for which earlyTime and lateTime leave room
		return e.Args[0], 0
	case e.Op == expr.OpCast:
		return e.Args[0], 1
	case e.Op != expr.OpCall || len(e.Args) != 2 || e.Args[1-moved].Op != expr.OpConst || e.Args[1-moved].Value == nil:
		return nil, 0
	}
	length := func(n int64) int64 { return max(n, -n) }
	switch by := e.Args[1-moved]; {
	case e.Name == "date_trunc" && slices.Contains([]string{"second", "minute", "hour", "day", "week", "month", "quarter", "year"}, string(by.Value)):
		return e.Args[moved], 366
	case e.Name != "+" && e.Name != "-":
	case by.Type.Kind == row.Int4:
		return e.Args[moved], length(row.Int(by.Value))
	case by.Type.Kind == row.Interval:
		span := row.SpanOf(by.Value)
		return e.Args[moved], 31*length(int64(span.Months)) + length(int64(span.Days)) + length(span.Microseconds/microsecondsPerDay) + 1
	}
	return nil, 0
}
