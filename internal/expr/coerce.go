package expr

import (
	"fmt"
	"slices"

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
	timespans
	arrays
	userDefined // PostgreSQL's name for the kinds that fit nowhere else
	wildcards
)

func categoryOf(k row.Kind) category {
	switch k {
	case row.Boolean:
		return booleans
	case row.Int2, row.Int4, row.Int8, row.Numeric, row.Float4, row.Float8:
		return numbers
	case row.Text, row.Varchar:
		return texts
	case row.Date, row.Time, row.Timestamp, row.Timestamptz:
		return times
	case row.Interval:
		return timespans
	case row.JSONB, row.UUID, row.Bytea:
		return userDefined
	case anyKind, anyAsText, anyElement, anyArray, anyCompatible, anyCompatibleArray:
		return wildcards
	default:
		if k.IsArray() {
			return arrays
		}
		return uncategorised
	}
}

// preferred reports whether k wins ties within its category.
func preferred(k row.Kind) bool {
	return k == row.Boolean || k == row.Float8 || k == row.Text || k == row.Timestamptz || k == row.Interval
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
	if how != Explicit && to.Kind.Element() == row.Varchar && needsModifier(e.Type, to) {
		return assignVarchar(e, to)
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

// assignVarchar fails for a text that an explicit cast would cut short.
func assignVarchar(e *Expr, to row.Type) (*Expr, error) {
	unlimited, err := Cast(e, typeOf(to.Kind), Explicit)
	if err != nil {
		return nil, err
	}
	return &Expr{Op: OpCall, Type: to, Name: fitName, Args: []*Expr{unlimited}}, nil
}

// commonKind picks the kind that the others are to be cast to, which is Unknown if
// all are. If it meets one of another category, it stops there and gives that too.
func commonKind(list kinds) (common, clash row.Kind) {
	for _, next := range list {
		switch {
		case next == row.Unknown:
		case common == row.Unknown:
			common = next
		case categoryOf(next) != categoryOf(common):
			return common, next
		case !preferred(common) && coerces(common, next, Implicit) && !coerces(next, common, Implicit):
			common = next
		}
	}
	return common, row.Unknown
}

// Unify casts exprs to their common type, by PostgreSQL's rule for CASE, UNION and
// their like, which context names. The type keeps a modifier only if all have it.
func Unify(context string, exprs []*Expr) ([]*Expr, row.Type, error) {
	kind, clash := commonKind(kindsOf(exprs))
	if clash != row.Unknown {
		return nil, row.Type{}, fmt.Errorf("%s types %s and %s cannot be matched", context, kind, clash)
	}
	common := typeOf(kind)
	if kind == row.Unknown {
		common.Kind = row.Text
	} else if !slices.ContainsFunc(exprs, func(e *Expr) bool { return e.Type != exprs[0].Type }) {
		common = exprs[0].Type
	}
	unified := make([]*Expr, len(exprs))
	for i, e := range exprs {
		if !coerces(e.Type.Kind, common.Kind, Implicit) {
			return nil, row.Type{}, fmt.Errorf("%s could not convert type %s to %s", branchName(context, i), e.Type.Kind, kind)
		}
		var err error
		if unified[i], err = Cast(e, common, Implicit); err != nil {
			return nil, row.Type{}, err
		}
	}
	return unified, common, nil
}

// branchName is how PostgreSQL's messages call the i-th of what Unify is given.
func branchName(context string, i int) string {
	switch {
	case context != "CASE":
		return context
	case i == 0:
		return "CASE/ELSE"
	}
	return "CASE/WHEN"
}
