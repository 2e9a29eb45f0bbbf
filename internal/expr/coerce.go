package expr

import (
	"fmt"

	"viewd/internal/row"
)

// Coercion is how firmly a cast is asked for. Each allows all that those before it do.
type Coercion uint8

// The coercions.
const (
	Implicit   Coercion = iota // to fit an operator or function
	Assignment                 // to fit a column or clause
	Explicit                   // by CAST or ::
	never
)

// category groups the kinds that may stand in for each other.
type category uint8

const (
	uncategorised category = iota
	booleans
	numbers
	texts
	times
	documents
)

func categoryOf(k row.Kind) category {
	switch k {
	case row.Boolean:
		return booleans
	case row.Int2, row.Int4, row.Int8, row.Numeric, row.Float4, row.Float8:
		return numbers
	case row.Text:
		return texts
	case row.Date, row.Timestamp, row.Timestamptz:
		return times
	case row.JSONB:
		return documents
	default:
		return uncategorised
	}
}

// preferred reports whether k wins ties within its category.
func preferred(k row.Kind) bool {
	return k == row.Boolean || k == row.Float8 || k == row.Text || k == row.Timestamptz
}

func coerces(from, to row.Kind, how Coercion) bool { return conversionOf(from, to).needs <= how }

// Cast converts e to a type. An unknown literal is read at once, so its error comes from here.
func Cast(e *Expr, to row.Type, how Coercion) (*Expr, error) {
	if e.Type == to {
		return e, nil
	}
	if !coerces(e.Type.Kind, to.Kind, how) {
		return nil, fmt.Errorf("cannot cast type %s to %s", e.Type.Kind, to.Kind)
	}
	cast := &Expr{Op: OpCast, Type: to, Args: []*Expr{e}}
	if e.Op != OpConst {
		return cast, nil
	}
	value, err := cast.constantValue()
	switch {
	case err == nil:
		return Const(value, to), nil
	case e.Type.Kind == row.Unknown:
		return nil, err
	}
	return cast, nil // it fails only for a row that needs it
}

// Unify casts exprs to their common type, by PostgreSQL's rule for CASE, UNION and
// their like, which context names. The type keeps a modifier only if all have it.
func Unify(context string, exprs []*Expr) ([]*Expr, row.Type, error) {
	kind, agree := row.Unknown, true
	for _, e := range exprs {
		agree = agree && e.Type == exprs[0].Type
		switch next := e.Type.Kind; {
		case next == row.Unknown:
		case kind == row.Unknown:
			kind = next
		case categoryOf(next) != categoryOf(kind):
			return nil, row.Type{}, fmt.Errorf("%s types %s and %s cannot be matched", context, kind, next)
		case !preferred(kind) && coerces(kind, next, Implicit) && !coerces(next, kind, Implicit):
			kind = next
		}
	}
	common := typeOf(kind)
	if kind == row.Unknown {
		common.Kind = row.Text
	} else if agree {
		common = exprs[0].Type
	}
	unified := make([]*Expr, len(exprs))
	for i, e := range exprs {
		var err error
		if unified[i], err = Cast(e, common, Implicit); err != nil {
			return nil, row.Type{}, err
		}
	}
	return unified, common, nil
}
