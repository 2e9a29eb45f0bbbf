package bind

import (
	"viewd/internal/expr"
	"viewd/internal/row"
)

var (
	booleanType = row.Type{Kind: row.Boolean}
	bigintType  = row.Type{Kind: row.Int8}
	textType    = row.Type{Kind: row.Text}
)

// formula builds an expression in several steps and keeps the first error. After
// one, what it returns is only a stand-in.
type formula struct{ err error }

func (f *formula) keep(e *expr.Expr, err error) *expr.Expr {
	if err == nil {
		return e
	}
	if f.err == nil {
		f.err = err
	}
	return expr.Const(nil, booleanType)
}

func (f *formula) call(name string, args ...*expr.Expr) *expr.Expr {
	return f.keep(expr.Call(name, args...))
}

func (f *formula) not(e *expr.Expr) *expr.Expr { return f.keep(expr.Not(e)) }

func (f *formula) and(args ...*expr.Expr) *expr.Expr { return f.keep(expr.And(args...)) }

func (f *formula) or(args ...*expr.Expr) *expr.Expr { return f.keep(expr.Or(args...)) }

func (f *formula) isTrue(e *expr.Expr) *expr.Expr { return f.keep(expr.Coalesce(e, expr.Bool(false))) }

// positive tests a column that holds a count.
func (f *formula) positive(column int) *expr.Expr {
	return f.call(">", expr.Column(column, bigintType), expr.Const(row.AppendInt(nil, 0), bigintType))
}

// typed reads a literal that has met no type as text.
func typed(e *expr.Expr) *expr.Expr {
	if e.Type.Kind == row.Unknown {
		return expr.Const(e.Value, textType)
	}
	return e
}
