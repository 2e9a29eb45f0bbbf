package standin

import (
	"bytes"
	"slices"
	"unicode/utf8"

	"viewd/internal/expr"
	"viewd/internal/row"
	"viewd/views/internal/catalog"
	"viewd/views/internal/logical"
)

// byOrder lists the operators and functions whose results depend on the order of their arguments' type.
var byOrder = []string{"<", "<=", ">", ">=", "greatest", "least", "width_bucket"}

func (t *tracer) exprs(in origins, exprs []*expr.Expr) origins {
	return logical.Each(exprs, func(e *expr.Expr) *catalog.StandIn { return t.expr(in, e) })
}

// expr checks an expression, which may be nil, and returns its origin.
func (t *tracer) expr(in origins, e *expr.Expr) *catalog.StandIn {
	switch {
	case e == nil:
		return nil
	case e.Op == expr.OpColumn:
		return in[e.Index]
	case e.Op == expr.OpOuter:
		return t.outer[e.Name][e.Index]
	case e.Op == expr.OpCoalesce:
		return t.choice(in, e.Args)
	case e.Op == expr.OpCase:
		var results []*expr.Expr
		for pair := range slices.Chunk(e.Args, 2) {
			if results = append(results, pair[len(pair)-1]); len(pair) == 2 {
				t.expr(in, pair[0])
			}
		}
		return t.choice(in, results)
	case e.Name == expr.IsNullName:
		t.expr(in, e.Args[0])
		return nil
	case e.Name == "=" || e.Name == "<>" || e.Name == expr.NotDistinctName:
		t.equality(in, e.Args[0], e.Args[1])
		return nil
	}
	return t.call(e, t.exprs(in, e.Args))
}

func (t *tracer) call(e *expr.Expr, args origins) *catalog.StandIn {
	from := t.computed(args)
	if slices.Contains(byOrder, e.Operator()) {
		t.need(from, ordered, "compares the order of")
	}
	// Text that is made of single labels, as by || or upper, is text to PostgreSQL too.
	// Whatever goes into an array or comes out of one may still be a label.
	isArray := func(e *expr.Expr) bool { return e.Type.Kind.IsArray() }
	if e.Name == "nullif" || isArray(e) || slices.ContainsFunc(e.Args, isArray) {
		return ifText(from, e.Type)
	}
	return nil
}

func ifText(s *catalog.StandIn, t row.Type) *catalog.StandIn {
	if kind := t.Kind.Element(); kind == row.Text || kind == row.Varchar {
		return s
	}
	return nil
}

// computed checks the arguments of any function, and returns one of their origins.
func (t *tracer) computed(args origins) (from *catalog.StandIn) {
	for _, s := range args {
		if t.need(s, catalog.Unordered, "computes with"); s != nil {
			from = s
		}
	}
	return from
}

// choice is the origin of a value that is one of some expressions, unchanged.
func (t *tracer) choice(in origins, values []*expr.Expr) *catalog.StandIn {
	isNull := func(e *expr.Expr) bool { return e.Op == expr.OpConst && e.Value == nil }
	return t.merge(t.exprs(in, slices.DeleteFunc(slices.Clone(values), isNull)))
}

// merge is the origin of a value that may have any of these. Only labels mix with other text.
func (t *tracer) merge(all origins) *catalog.StandIn {
	if len(all) > 0 && !slices.ContainsFunc(all, func(s *catalog.StandIn) bool { return !alike(s, all[0]) }) {
		return all[0]
	}
	return t.computed(all)
}

func alike(a, b *catalog.StandIn) bool {
	return a != nil && b != nil && a.What == b.What && a.Type() == b.Type()
}

func (t *tracer) equality(in origins, left, right *expr.Expr) {
	a, b := t.expr(in, beforeTextCast(left)), t.expr(in, beforeTextCast(right))
	if alike(a, b) || fills(a, right) || fills(b, left) {
		t.need(a, catalog.Equated, "compares")
		t.need(b, catalog.Equated, "compares")
		return
	}
	t.need(a, catalog.Unordered, "compares a value of another type or length with")
	t.need(b, catalog.Unordered, "compares a value of another type or length with")
}

// beforeTextCast undoes the cast with which = takes a varchar.
func beforeTextCast(e *expr.Expr) *expr.Expr {
	if e.Op == expr.OpCast && e.Type.Kind == row.Text && e.Args[0].Type.Kind == row.Varchar {
		return e.Args[0]
	}
	return e
}

// fills reports whether a constant is so long that the padding of a char(n) cannot bear on their equality.
func fills(s *catalog.StandIn, constant *expr.Expr) bool {
	return s != nil && s.Type().Padded && constant.Op == expr.OpConst &&
		utf8.RuneCount(constant.Value) >= int(s.Type().Precision) && !bytes.HasSuffix(constant.Value, []byte(" "))
}
