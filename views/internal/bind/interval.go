package bind

import (
	"regexp"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v6"

	"viewd/internal/expr"
	"viewd/views/internal/catalog"
	"viewd/views/internal/parse"
)

var (
	trailingNumber = regexp.MustCompile(`(^|\s)[-+]?(\d+\.?\d*|\.\d+)\s*$`)
	twoFieldClock  = regexp.MustCompile(`(^|\s)([-+]?)(\d+:\d+(\.\d*)?)(\s|$)`)
)

// fieldedInterval binds a cast such as interval '2' hour. The last field is the unit of a
// bare number, and what lies below it is dropped.
func (b *block) fieldedInterval(c *pg.TypeCast, fields catalog.IntervalFields) (*expr.Expr, error) {
	arg, err := b.expr(c.Arg)
	if err != nil {
		return nil, err
	}
	if literal := c.Arg.GetAConst().GetSval(); literal != nil {
		written := literal.Sval
		if fields.First == "minute" && fields.Last == "second" {
			written = twoFieldClock.ReplaceAllString(written, "${1}${2}0:${3}${5}")
		}
		if trailingNumber.MatchString(written) {
			written = strings.TrimSpace(written) + " " + fields.Last
		}
		arg = expr.Literal(written)
	}
	var f formula
	e := f.cast(arg, intervalType)
	if fields.Last != "second" {
		e = f.call("date_trunc", text(fields.Last), e)
	}
	return e, b.locate(parse.Location(c.Arg, b.start), f.err)
}
