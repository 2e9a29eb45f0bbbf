package bind

import (
	"slices"

	pg "github.com/pganalyze/pg_query_go/v6"

	"viewd/internal/expr"
	"viewd/internal/plan"
	"viewd/views/internal/logical"
	"viewd/views/internal/parse"
)

// pairing is two items of FROM, side by side.
type pairing struct {
	fromItem            // their product, as yet without a node
	left, right         *fromItem
	via                 *correlation // through which the right side reads the left
	keepLeft, keepRight bool
}

// pair binds the item that follows left, and which may read it.
func (b *block) pair(left *fromItem, node *pg.Node, padded bool) (*pairing, error) {
	p := &pairing{left: left, via: &correlation{name: b.newName(), scope: &left.scope}}
	before := b.laterals
	b.laterals = append(slices.Clip(before), p.via)
	var err error
	p.right, err = b.joinSide(node, padded)
	if b.laterals = before; err != nil {
		return nil, err
	}
	moved := p.right.scope.shifted(len(left.origins))
	p.scope = scope{tables: slices.Clone(left.scope.tables), columns: slices.Concat(left.scope.columns, moved.columns)}
	p.origins = slices.Concat(left.origins, p.right.origins)
	return p, b.addTables(&p.scope, moved.tables...)
}

func (b *block) joinSide(node *pg.Node, padded bool) (*fromItem, error) {
	defer func(f *frame) { b.frame = f }(b.frame)
	b.frame = &frame{parent: b.frame, extended: padded}
	return b.fromItem(node)
}

func (p *pairing) product() plan.Node {
	if p.via.read {
		return lateral(p.left.node, p.right.node, p.via.name)
	}
	return &plan.Join{Left: p.left.node, Right: p.right.node}
}

func (b *block) addTables(sc *scope, tables ...namedTable) error {
	for _, t := range tables {
		if sc.table(t.name) != nil {
			return b.mistakef(t.at, "table name %q specified more than once", t.name).Hintf("give one of them an alias")
		}
		sc.tables = append(sc.tables, t)
	}
	return nil
}

func (b *block) join(j *pg.JoinExpr) (*fromItem, error) {
	keepLeft := j.Jointype == pg.JoinType_JOIN_LEFT || j.Jointype == pg.JoinType_JOIN_FULL
	keepRight := j.Jointype == pg.JoinType_JOIN_RIGHT || j.Jointype == pg.JoinType_JOIN_FULL
	left, err := b.joinSide(j.Larg, keepRight)
	if err != nil {
		return nil, err
	}
	at := parse.Location(j.Rarg, b.start)
	err = b.Only(j, at, "jointype", "is_natural", "larg", "rarg", "using_clause", "join_using_alias", "quals", "alias")
	if err != nil {
		return nil, err
	}
	p, err := b.pair(left, j.Rarg, keepLeft)
	if err != nil {
		return nil, err
	}
	if p.keepLeft, p.keepRight = keepLeft, keepRight; keepRight && p.via.read {
		return nil, b.mistakef(p.via.at, "the combining JOIN type must be INNER or LEFT for a LATERAL reference")
	}
	on := &block{statement: b.statement, frame: b.frame, scope: &p.scope, tables: b.tables}
	var condition *expr.Expr
	switch {
	case j.IsNatural:
		condition, err = b.joinUsing(p, commonNames(left, p.right), nil, b.Before(at, pg.Token_NATURAL))
	case len(j.UsingClause) > 0:
		condition, err = b.joinUsing(p, parse.Names(j.UsingClause), j.JoinUsingAlias, b.After(at, pg.Token_USING))
	default:
		condition, err = on.condition(j.Quals, "JOIN/ON", onClause)
	}
	if err == nil {
		p.node, err = on.joinOn(p, condition)
	}
	if err != nil {
		return nil, b.locate(at, err)
	}
	for i := range len(left.scope.tables) + len(p.right.scope.tables) {
		if onLeft := i < len(left.scope.tables); onLeft && keepRight || !onLeft && keepLeft {
			p.scope.tables[i].padded = true
		}
	}
	if j.Alias != nil {
		p.scope.columns = slices.Clone(p.scope.columns)
		for i := range p.scope.columns {
			p.scope.columns[i].notNull = false
		}
	}
	return &p.fromItem, b.applyAlias(&p.scope, "", j.Alias, at)
}

// joinOn joins a pair on a condition of this block, which is nil for a cross join.
func (b *block) joinOn(p *pairing, condition *expr.Expr) (plan.Node, error) {
	if !p.keepLeft && !p.keepRight {
		st := b.newStage(p.product())
		st.filter(condition)
		return st.truncated(len(p.origins)), st.err
	}
	left, right := joinInput{p.left.node, 0}, joinInput{p.right.node, len(p.left.origins)}
	on := conjunctsOf(condition)
	var err error
	if b.clocked && !p.keepLeft {
		left.node, on, err = b.filterSide(left, on)
	} else if b.clocked && !p.keepRight {
		right.node, on, err = b.filterSide(right, on)
	}
	if err != nil {
		return nil, err
	}
	if len(on) == 0 {
		on = []*expr.Expr{expr.Bool(true)}
	}
	if _, slotted := b.find(func(s slot) bool { return s.clock || s.isSubquery() }, on...); !slotted && !p.via.read {
		return &logical.OuterJoin{Left: left.node, Right: right.node, On: on, KeepLeft: p.keepLeft, KeepRight: p.keepRight}, nil
	}
	if condition, err = expr.And(on...); err != nil {
		return nil, err
	}
	if !p.keepRight {
		return b.leftLateral(left, right, condition, p.via.name)
	}
	return b.rightLateral(left, right, condition, p.keepLeft)
}

func conjunctsOf(condition *expr.Expr) []*expr.Expr {
	if condition.Op != expr.OpAnd {
		return []*expr.Expr{condition}
	}
	var conjuncts []*expr.Expr
	for _, arg := range condition.Args {
		conjuncts = append(conjuncts, conjunctsOf(arg)...)
	}
	return conjuncts
}

// joinInput is one side of a join, and where its columns start in the join's condition.
type joinInput struct {
	node  plan.Node
	start int
}

// leftLateral follows each kept row with the other side's rows that meet a condition, or else with NULLs.
func (b *block) leftLateral(kept, other joinInput, condition *expr.Expr, name string) (plan.Node, error) {
	st := b.newStage(other.node)
	for i, t := range kept.node.Types() {
		st.bind(expr.Column(kept.start+i, t), expr.Outer(name, i, t))
	}
	for i, t := range other.node.Types() {
		st.bind(expr.Column(other.start+i, t), expr.Column(i, t))
	}
	st.filter(condition)
	return &logical.Apply{Input: kept.node, Sub: logical.Truncate(st.node, len(other.node.Types())), Kind: logical.LeftLateral, Name: name}, st.err
}

// rightLateral is a right or full join whose condition holds a subquery or the clock.
func (b *block) rightLateral(left, right joinInput, condition *expr.Expr, full bool) (plan.Node, error) {
	left.node, right.node = logical.Extend(left.node), logical.Extend(right.node)
	marked := joinInput{node: left.node}
	if full { // a last column tells a row from its absence
		marked.node = logical.Extend(left.node, expr.Bool(true))
	}
	swapped, err := b.leftLateral(right, marked, condition, b.newName())
	if err != nil {
		return nil, err
	}
	columns, split := expr.Columns(swapped.Types()), len(right.node.Types())
	rights := &plan.Project{Input: swapped, Exprs: slices.Concat(columns[split:split+right.start], columns[:split])}
	if !full {
		return rights, nil
	}
	rights.Input = logical.Where(swapped, expr.IsNull(columns[len(columns)-1]))
	lefts, err := b.leftLateral(left, right, condition, b.newName())
	return &plan.Union{Columns: rights.Types(), Parts: []plan.Node{lefts, rights}}, err
}

func commonNames(left, right *fromItem) []string {
	return slices.DeleteFunc(namesOf(left.scope.columns), func(name string) bool { return named(right.scope.columns, name) == nil })
}

// joinUsing lists the named columns of a pair's two sides once and first, and returns the condition that equates them.
func (b *block) joinUsing(p *pairing, names []string, alias *pg.Alias, at int32) (*expr.Expr, error) {
	left, right := p.scope.columns[:len(p.left.scope.columns)], p.scope.columns[len(p.left.scope.columns):]
	var f formula
	var merged []column
	var equalities []*expr.Expr
	for i, name := range names {
		l := f.keep(b.usingColumn(left, name, "left", at))
		r := f.keep(b.usingColumn(right, name, "right", at))
		if slices.Index(names, name) < i {
			f.keep(nil, b.mistakef(at, "column name %q appears more than once in USING clause", name))
		}
		merged = append(merged, column{name: name, value: f.keep(p.merge(l, r))})
		equalities = append(equalities, f.call("=", l, r))
	}
	rest := slices.DeleteFunc(p.scope.columns, func(c column) bool { return slices.Contains(names, c.name) })
	if p.scope.columns = slices.Concat(merged, rest); alias != nil && f.err == nil {
		f.err = b.addTables(&p.scope, namedTable{name: alias.Aliasname, columns: merged, at: at})
	}
	return f.and(equalities...), b.locate(at, f.err)
}

func (b *block) usingColumn(columns []column, name, side string, at int32) (*expr.Expr, error) {
	switch found := named(columns, name); len(found) {
	case 0:
		return nil, b.mistakef(at, "column %q specified in USING clause does not exist in %s table", name, side).
			Suggest(name, namesOf(columns))
	case 1:
		return found[0].value, nil
	}
	return nil, b.mistakef(at, "common column name %q appears more than once in %s table", name, side)
}

// merge is the value of a USING column: the kept side's, or in an inner join
// that of the side that already has the common type, as in PostgreSQL.
func (p *pairing) merge(left, right *expr.Expr) (*expr.Expr, error) {
	unified, common, err := expr.Unify("JOIN/USING", []*expr.Expr{left, right})
	switch {
	case err != nil:
		return nil, err
	case p.keepLeft && p.keepRight:
		return expr.Coalesce(unified...)
	case p.keepRight || !p.keepLeft && left.Type != common && right.Type == common:
		return unified[1], nil
	}
	return unified[0], nil
}
