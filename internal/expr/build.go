package expr

import (
	"fmt"
	"slices"

	"viewd/internal/row"
)

// Names of calls that SQL spells with keywords.
const (
	NotDistinctName = "IS NOT DISTINCT FROM"
	NotName         = "NOT"
	IsNullName      = "IS NULL"
)

// Names of calls that SQL cannot spell.
const (
	canonicalName = "$canonical"
	publishedName = "$published"
	midnightName  = "$midnight"
	laterName     = "$later"
	raiseName     = "$raise"
	fitName       = "$fit"
)

func typeOf(k row.Kind) row.Type { return row.Type{Kind: k} }

func newCall(name string, result row.Kind, args ...*Expr) *Expr {
	return &Expr{Op: OpCall, Type: typeOf(result), Name: name, Args: args}
}

// Literal is a string literal, which takes its type from where it is used.
func Literal(text string) *Expr { return Const(append(row.Datum{}, text...), typeOf(row.Unknown)) }

// Null is the NULL literal, which takes its type from where it is used.
func Null() *Expr { return Const(nil, typeOf(row.Unknown)) }

// Bool is TRUE or FALSE.
func Bool(v bool) *Expr { return Const(row.AppendBool(nil, v), typeOf(row.Boolean)) }

// Raise fails with this message whenever it is evaluated.
func Raise(message string, t row.Type) *Expr {
	return &Expr{Op: OpCall, Type: t, Name: raiseName, Args: []*Expr{Const(append(row.Datum{}, message...), typeOf(row.Text))}}
}

// Number is a numeric literal: an integer if it can be, else a bigint, else a numeric.
func Number(text string) (*Expr, error) {
	for _, k := range [...]row.Kind{row.Int4, row.Int8} {
		if value, err := row.Parse(nil, typeOf(k), []byte(text)); err == nil {
			return Const(value, typeOf(k)), nil
		}
	}
	return Cast(Literal(text), typeOf(row.Numeric), Implicit)
}

// Condition makes e a boolean, as the clause or keyword named by context needs.
func Condition(context string, e *Expr) (*Expr, error) {
	if !coerces(e.Type.Kind, row.Boolean, Assignment) {
		return nil, fmt.Errorf("argument of %s must be type boolean, not type %s", context, e.Type.Kind)
	}
	return Cast(e, typeOf(row.Boolean), Assignment)
}

// And is true if all of args are. It stops at the first that is false.
func And(args ...*Expr) (*Expr, error) { return connect(OpAnd, "AND", args) }

// Or is true if one of args is. It stops at the first that is true.
func Or(args ...*Expr) (*Expr, error) { return connect(OpOr, "OR", args) }

func connect(op Op, keyword string, args []*Expr) (*Expr, error) {
	var flat []*Expr
	for _, arg := range args {
		condition, err := Condition(keyword, arg)
		switch {
		case err != nil:
			return nil, err
		case condition.Op == op:
			flat = append(flat, condition.Args...)
		default:
			flat = append(flat, condition)
		}
	}
	switch len(flat) {
	case 0:
		return Bool(op == OpAnd), nil
	case 1:
		return flat[0], nil
	}
	return &Expr{Op: op, Type: typeOf(row.Boolean), Args: flat}, nil
}

// Not is NOT e.
func Not(e *Expr) (*Expr, error) {
	condition, err := Condition(NotName, e)
	if err != nil {
		return nil, err
	}
	return newCall(NotName, row.Boolean, condition), nil
}

// IsNull is e IS NULL.
func IsNull(e *Expr) *Expr { return newCall(IsNullName, row.Boolean, e) }

// NotDistinct is a IS NOT DISTINCT FROM b. Its arguments are coerced as those of = are.
func NotDistinct(a, b *Expr) (*Expr, error) {
	equal, err := Call("=", a, b)
	if err != nil {
		return nil, err
	}
	return newCall(NotDistinctName, row.Boolean, equal.Args...), nil
}

// Case is a searched CASE over condition, result, ..., else. Pass Null() for a missing ELSE.
func Case(args ...*Expr) (*Expr, error) {
	if len(args)%2 == 0 {
		return nil, fmt.Errorf("CASE needs an odd number of arguments, not %d", len(args))
	}
	args = slices.Clone(args)
	last := len(args) - 1
	results := []*Expr{args[last]} // PostgreSQL weighs ELSE first
	for i := 0; i < last; i += 2 {
		var err error
		if args[i], err = Condition("CASE/WHEN", args[i]); err != nil {
			return nil, err
		}
		results = append(results, args[i+1])
	}
	results, t, err := Unify("CASE", results)
	if err != nil {
		return nil, err
	}
	args[last] = results[0]
	for i, result := range results[1:] {
		args[2*i+1] = result
	}
	return &Expr{Op: OpCase, Type: t, Args: args}, nil
}

// Coalesce is the first of args that is not NULL.
func Coalesce(args ...*Expr) (*Expr, error) {
	args, t, err := Unify("COALESCE", args)
	if err != nil {
		return nil, err
	}
	return &Expr{Op: OpCoalesce, Type: t, Args: args}, nil
}

// Canonical gives equal values of e equal bytes, as a key needs.
func Canonical(e *Expr) *Expr {
	if e.Type.Kind.Canonical() || e.Op == OpCall && e.Name == canonicalName {
		return e
	}
	return newCall(canonicalName, e.Type.Kind, e)
}

// Published gives values of e that have the same JSON the same bytes: a float's
// -0 becomes 0, and jsonb's null becomes NULL, in arrays too.
func Published(e *Expr) *Expr {
	switch k := e.Type.Kind.Element(); {
	case k == row.Float4 || k == row.Float8:
		return Canonical(e)
	case k == row.JSONB && (e.Op != OpCall || e.Name != publishedName):
		return newCall(publishedName, e.Type.Kind, e)
	}
	return e
}
