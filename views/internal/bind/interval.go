package bind

import (
	pg "github.com/pganalyze/pg_query_go/v6"

	"viewd/internal/expr"
	"viewd/internal/row"
	"viewd/views/internal/catalog"
	"viewd/views/internal/parse"
)

// fieldedInterval binds a cast such as interval '2' hour. The fields say how a literal is
// read, and what lies below the last is dropped.
func (b *block) fieldedInterval(c *pg.TypeCast, fields catalog.IntervalFields) (*expr.Expr, error) {
	arg, err := b.expr(c.Arg)
	if err != nil {
		return nil, err
	}
	var f formula
	switch {
	case arg.Type.Kind == row.Unknown && arg.Value != nil:
		span, err := row.ParseInterval(arg.Value, fields.Mask)
		arg = f.keep(interval(span), err)
	case isOneOf(arg, row.Text, row.Varchar):
		return nil, b.unsupported(c.TypeName.Location, "a cast from text to an interval with fields").Hintf("cast to interval alone")
	case fields.Last != "second":
		arg = f.call("date_trunc", text(fields.Last), f.cast(arg, intervalType))
	}
	return f.cast(arg, fields.Type), b.locate(parse.Location(c.Arg, b.start), f.err)
}
