package bind

import (
	"cmp"
	"slices"

	pg "github.com/pganalyze/pg_query_go/v6"

	"viewd/internal/expr"
	"viewd/internal/plan"
	"viewd/views/internal/logical"
	"viewd/views/internal/outer"
	"viewd/views/internal/parse"
)

const functionsInFrom = "functions in FROM"

// setFunction binds a set-returning function in an expression.
func (b *block) setFunction(name string, args []*expr.Expr, at int32) (*expr.Expr, error) {
	if b.clause == functionsInFrom {
		return nil, b.mistakef(at, "set-returning functions must appear at top level of FROM")
	} else if b.clause != selectList && b.clause != groupByClause {
		return nil, b.mistakef(at, "set-returning functions are not allowed in %s", b.clause).Hintf("call it in FROM")
	}
	call, err := expr.CallSet(name, args...)
	if err != nil {
		return nil, err
	}
	s := slot{at: at, set: call, operands: call.Args}
	switch {
	case len(call.Columns) != 1:
		return nil, b.unsupported(at, name+" outside FROM").Hintf("call it in FROM, where it gives %d columns", len(call.Columns))
	case slices.ContainsFunc(b.slots, func(other slot) bool { return other.isSet() && !other.same(s) }):
		return nil, b.unsupported(at, "a second set-returning function in a select list").Hintf("call it in FROM")
	}
	return b.addSlot(s, call.Columns[0].Type), nil
}

// rangeFunction binds a function in FROM, which sees the items before it.
func (b *block) rangeFunction(written *pg.RangeFunction) (*fromItem, error) {
	at := parse.Location(written, b.start)
	function := written.Functions[0].GetList().Items
	switch {
	case len(written.Functions) > 1:
		return nil, b.unsupported(at, "ROWS FROM with several functions").Hintf("join them WITH ORDINALITY")
	case len(written.Coldeflist) > 0 || function[1].GetNode() != nil:
		return nil, b.unsupported(at, "a column definition list")
	}
	inner := &block{statement: b.statement, frame: b.itemFrame(true), scope: &scope{}, clause: functionsInFrom}
	name, _ := b.defaultName(function[0])
	r, err := inner.functionRows(function[0], name, written.Ordinality)
	if err != nil {
		return nil, b.locate(at, err)
	}
	scalar := len(r.names) == 1
	if scalar && r.names[0] == name {
		r.names[0] = cmp.Or(written.Alias.GetAliasname(), name)
	}
	if written.Ordinality {
		r.names = append(r.names, "ordinality")
	}
	item, err := b.aliased(r, name, written.Alias, at)
	if err == nil {
		item.scope.tables[0].scalar = scalar && !written.Ordinality
	}
	return item, err
}

// functionRows gives a function's rows, and the names of their columns but for the ordinality.
func (b *block) functionRows(node *pg.Node, name string, ordinality bool) (*relation, error) {
	st, written := b.newStage(logical.OneRow()), node.GetFuncCall()
	if written == nil || !expr.IsSetFunction(parse.BuiltinName(written.Funcname)) {
		value, err := b.expr(node)
		if err != nil {
			return nil, err
		}
		exprs := []*expr.Expr{typed(st.fill(value))}
		if ordinality {
			exprs = append(exprs, integer(1, bigintType))
		}
		return &relation{node: &plan.Project{Input: st.node, Exprs: exprs}, names: []string{name}}, st.err
	}
	args, err := b.exprs(written.Args)
	if err = cmp.Or(b.Only(written, written.Location, "funcname", "args", "funcformat"), err); err != nil {
		return nil, err
	}
	call, err := expr.CallSet(name, args...)
	if err != nil {
		return nil, err
	}
	call.Args = st.fillAll(call.Args, nil)
	r := &relation{node: &plan.Expand{Input: st.node, Call: call, Ordinality: ordinality}}
	if st.width() > 0 {
		r.node = &plan.Project{Input: r.node, Exprs: expr.Columns(r.node.Types())[st.width():]}
	}
	for _, c := range call.Columns {
		r.names = append(r.names, c.Name)
	}
	return r, st.err
}

// lateral follows each row of left with the rows of a right side that reads it under a name.
func lateral(left, right plan.Node, name string) plan.Node {
	expand, ok := right.(*plan.Expand)
	if !ok || len(expand.Input.Types()) > 0 {
		return &logical.Apply{Input: left, Sub: right, Kind: logical.Lateral, Name: name}
	}
	call := *expand.Call
	call.Args = slices.Clone(call.Args)
	for i, arg := range call.Args {
		call.Args[i] = outer.ReplaceIn(arg, name, func(read *expr.Expr) *expr.Expr { return expr.Column(read.Index, read.Type) })
	}
	return &plan.Expand{Input: left, Call: &call, Ordinality: expand.Ordinality}
}
