package dataflow

import (
	"slices"

	"viewd/internal/expr"
	"viewd/internal/row"
)

// collection is a stream with filters and a projection still to be applied. Putting
// them off lets neighbouring ones run as one operator, and lets a join see that its
// input is an arrangement that exists already.
type collection struct {
	source  *stream
	width   int // the source's fields
	filters []*expr.Expr
	columns []*expr.Expr
}

func collectionOf(source *stream, types []row.Type) collection {
	return collection{source: source, width: len(types), columns: expr.Columns(types)}
}

func anyCanFail(exprs []*expr.Expr) bool { return slices.ContainsFunc(exprs, (*expr.Expr).CanFail) }

// plain reports whether exprs only copy columns and constants.
func plain(exprs []*expr.Expr) bool {
	return !slices.ContainsFunc(exprs, func(e *expr.Expr) bool { return e.Op != expr.OpColumn && e.Op != expr.OpConst })
}

// leading reports whether exprs are the first fields of their input, in order.
func leading(exprs []*expr.Expr) bool {
	for i, e := range exprs {
		if e.Op != expr.OpColumn || e.Index != i {
			return false
		}
	}
	return true
}

func readColumns(exprs ...*expr.Expr) map[int]bool {
	read := map[int]bool{}
	for _, e := range exprs {
		e.EachColumn(func(index int) { read[index] = true })
	}
	return read
}

// inline rewrites exprs over the collection's columns as exprs over its source.
func (c collection) inline(exprs []*expr.Expr) []*expr.Expr {
	inlined := make([]*expr.Expr, len(exprs))
	for i, e := range exprs {
		inlined[i] = e.Substitute(func(column *expr.Expr) *expr.Expr { return c.columns[column.Index] })
	}
	return inlined
}

// stream applies what was put off.
func (b *builder) stream(c collection) *stream {
	if len(c.filters) == 0 && len(c.columns) == c.width && leading(c.columns) {
		return c.source
	}
	return b.evaluate(c.source, c.filters, c.columns)
}

func (b *builder) flatten(c collection) collection {
	return collectionOf(b.stream(c), expr.Types(c.columns))
}

func (b *builder) filter(c collection, conditions []*expr.Expr) collection {
	if !plain(c.columns) {
		c = b.flatten(c)
	}
	c.filters = slices.Concat(c.filters, c.inline(conditions))
	return c
}

// project fuses two projections where that neither repeats work nor loses an error.
func (b *builder) project(c collection, exprs []*expr.Expr) collection {
	read, dropsError := readColumns(exprs...), false
	for i, column := range c.columns {
		dropsError = dropsError || !read[i] && column.CanFail()
	}
	if !plain(c.columns) && (!plain(exprs) || dropsError) {
		c = b.flatten(c)
	}
	c.columns = c.inline(exprs)
	return c
}

func (b *builder) constant(values []*expr.Expr) collection {
	return collection{source: b.unit(), columns: values}
}
