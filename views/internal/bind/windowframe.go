package bind

import (
	"errors"
	"fmt"
	"math"

	pg "github.com/pganalyze/pg_query_go/v6"

	"viewd/internal/expr"
	"viewd/internal/plan"
	"viewd/internal/row"
	"viewd/views/internal/parse"
)

// The bits of a WindowDef's FrameOptions. Each bit for a frame's end follows that for its start.
const (
	frameWritten    = 0x1
	frameRows       = 0x4
	frameGroups     = 0x8
	frameCurrentRow = 0x200
	framePreceding  = 0x800
	frameFollowing  = 0x2000
	frameExclusions = 0x38000
)

var errRangeOffset = errors.New("invalid preceding or following size in window function")

func (b *block) windowFrame(def *pg.WindowDef, order []plan.SortKey) (plan.Frame, error) {
	var frame plan.Frame
	switch options := def.FrameOptions; {
	case options&frameExclusions != 0:
		return frame, b.unsupported(b.After(def.Location, pg.Token_EXCLUDE), "EXCLUDE")
	case options&frameRows != 0:
		frame.Unit = plan.Rows
	case options&frameGroups != 0 && len(order) == 0:
		return frame, errors.New("GROUPS mode requires an ORDER BY clause")
	case options&frameGroups != 0:
		frame.Unit = plan.Groups
	}
	offsets := []*pg.Node{def.StartOffset, def.EndOffset}
	for i, bound := range []*plan.Bound{&frame.Start, &frame.End} {
		options := def.FrameOptions >> i
		var err error
		switch {
		case options&frameCurrentRow != 0 && (len(order) > 0 || frame.Unit == plan.Rows):
			bound.Kind = plan.CurrentRow
		case options&(framePreceding|frameFollowing) == 0:
		case frame.Unit == plan.Range:
			frame.Key, *bound, err = b.rangeBound(offsets[i], order, options&framePreceding != 0)
		default:
			*bound, err = b.countedBound(offsets[i], [...]string{"starting", "ending"}[i], options&framePreceding != 0)
		}
		if err != nil {
			return frame, b.locate(parse.Location(offsets[i], def.Location), err)
		}
	}
	return frame, nil
}

func (b *block) countedBound(node *pg.Node, end string, preceding bool) (plan.Bound, error) {
	offset, err := b.constantCount(node, "a frame offset")
	switch {
	case err != nil:
		return plan.Bound{}, err
	case offset == nil:
		return plan.Bound{}, fmt.Errorf("frame %s offset must not be null", end)
	case row.Int(offset) < 0:
		return plan.Bound{}, fmt.Errorf("frame %s offset must not be negative", end)
	case preceding:
		return plan.Bound{Kind: plan.Offset, Offset: -min(row.Int(offset), mostRows)}, nil
	}
	return plan.Bound{Kind: plan.Offset, Offset: min(row.Int(offset), mostRows)}, nil
}

// rangeKinds gives, for each kind that RANGE can order by, the kinds of its offsets and of its
// edges. An edge is wide enough that it neither overflows nor rounds where PostgreSQL's would not.
var rangeKinds = map[row.Kind]struct{ offset, edge row.Kind }{
	row.Int2: {row.Int8, row.Int8}, row.Int4: {row.Int8, row.Int8}, row.Int8: {row.Int8, row.Numeric},
	row.Numeric: {row.Numeric, row.Numeric}, row.Float4: {row.Float8, row.Float8}, row.Float8: {row.Float8, row.Float8},
	row.Date: {row.Interval, row.Timestamp}, row.Timestamp: {row.Interval, row.Timestamp}, row.Timestamptz: {row.Interval, row.Timestamptz},
	row.Time: {row.Interval, row.Interval}, row.Interval: {row.Interval, row.Interval},
}

func (b *block) rangeBound(node *pg.Node, order []plan.SortKey, preceding bool) (*expr.Expr, plan.Bound, error) {
	bound := plan.Bound{Kind: plan.Offset}
	if len(order) != 1 {
		return nil, bound, errors.New("RANGE with offset PRECEDING/FOLLOWING requires exactly one ORDER BY column")
	}
	offset, err := b.rangeOffset(node, order[0].Expr.Type.Kind)
	if err != nil {
		return nil, bound, err
	}
	var f formula
	key, operator := f.cast(order[0].Expr, row.Type{Kind: rangeKinds[order[0].Expr.Type.Kind].edge}), "+"
	if preceding != order[0].Descending {
		operator = "-"
	}
	bound.Edge = f.call(operator, key, offset)
	bound.Calendar = isOneOf(key, row.Timestamp, row.Timestamptz) && row.SpanOf(offset.Value).Months != 0
	return key, bound, f.err
}

func (b *block) rangeOffset(node *pg.Node, key row.Kind) (*expr.Expr, error) {
	kinds, ok := rangeKinds[key]
	if !ok {
		return nil, fmt.Errorf("RANGE with offset PRECEDING/FOLLOWING is not supported for column type %s", key)
	}
	written, err := b.constantExpr(node, "a frame offset")
	if err != nil {
		return nil, err
	}
	offset, err := expr.Cast(written, row.Type{Kind: kinds.offset}, expr.Implicit)
	if err != nil && written.Type.Kind != row.Unknown {
		return nil, fmt.Errorf("RANGE with offset PRECEDING/FOLLOWING is not supported for column type %s and offset type %s", key, written.Type.Kind)
	}
	var f formula
	if offset = f.folded(f.keep(offset, err)); f.err != nil {
		return nil, f.err
	}
	switch {
	case offset.Value == nil:
		return nil, errors.New("frame offset must not be null")
	case key == row.Time: // PostgreSQL passes over the months and days
		offset = interval(row.Span{Microseconds: row.SpanOf(offset.Value).Microseconds})
	case key == row.Int2 || key == row.Int4: // any wider frame holds the same rows
		offset = integer(min(row.Int(offset.Value), math.MaxUint32+1), bigintType)
	}
	switch text := string(row.AppendText(nil, kinds.offset, offset.Value)); {
	case text == "NaN" || row.Bool(f.folded(f.call("<", offset, expr.Literal("0"))).Value):
		return nil, errRangeOffset
	case text == "Infinity":
		return nil, b.unsupported(parse.Location(node, b.start), "an infinite frame offset").Hintf("use UNBOUNDED")
	}
	return offset, f.err
}
