package bind

import (
	"cmp"

	pg "github.com/pganalyze/pg_query_go/v6"

	"viewd/internal/expr"
	"viewd/internal/row"
	"viewd/views/internal/parse"
)

// array binds ARRAY[...]. Under a cast to an array, wanted is that type, and each element is cast.
func (b *block) array(written *pg.A_ArrayExpr, wanted row.Type) (*expr.Expr, error) {
	elements, err := b.exprs(written.Elements)
	switch {
	case err != nil:
		return nil, err
	case len(elements) == 0 && !wanted.Kind.IsArray():
		return nil, b.mistakef(written.Location, "cannot determine type of empty array").Hintf("cast it, as in ARRAY[]::integer[]")
	case len(elements) == 0:
		return expr.Literal("{}"), nil
	}
	for i, element := range elements {
		if element.Type.Kind.IsArray() {
			err = errDimensions
		} else if wanted.Kind.IsArray() {
			elements[i], err = expr.Cast(element, wanted.Element(), expr.Explicit)
		}
		if err != nil {
			return nil, b.locate(parse.Location(written.Elements[i], written.Location), err)
		}
	}
	return expr.Array(elements...)
}

func (b *block) indirection(written *pg.A_Indirection) (*expr.Expr, error) {
	e, err := b.expr(written.Arg)
	if err != nil {
		return nil, err
	}
	at := parse.Location(written, b.start)
	if e.Type.Kind.IsArray() && len(written.Indirection) > 1 {
		return nil, b.locate(at, errDimensions)
	}
	for _, step := range written.Indirection {
		if step.GetAIndices() == nil {
			return nil, b.unsupported(at, "field selection").Hintf("call a function that gives rows in FROM")
		}
		if e, err = b.subscript(e, step.GetAIndices()); err != nil {
			return nil, b.locate(at, err)
		}
	}
	return e, nil
}

func (b *block) subscript(e *expr.Expr, indices *pg.A_Indices) (*expr.Expr, error) {
	from, fromErr := b.optional(indices.Lidx)
	to, toErr := b.optional(indices.Uidx)
	switch err := cmp.Or(fromErr, toErr); {
	case err != nil:
		return nil, err
	case indices.IsSlice:
		return expr.Slice(e, from, to)
	}
	return expr.Subscript(e, to)
}

// optional binds an expression that may be absent.
func (b *block) optional(node *pg.Node) (*expr.Expr, error) {
	if node == nil {
		return nil, nil
	}
	return b.expr(node)
}
