package parse

import pg "github.com/pganalyze/pg_query_go/v6"

// Both parsers recurse without a check when they hand a tree over, and crash on a
// deep one. The scanner does not, so the depth is bounded from the tokens first.
const (
	maxStatementBytes = 1 << 20
	maxDepth          = 500
)

func (s *Script) checkBounds() error {
	var gauge depthGauge
	for i, t := range s.tokens {
		if t.Token == pg.Token_ASCII_59 && len(gauge.levels) <= 1 {
			gauge = depthGauge{}
			continue
		}
		if gauge.levels == nil {
			gauge = depthGauge{levels: []level{{}}, start: t.Start}
		}
		if t.End-gauge.start > maxStatementBytes {
			return s.Place(gauge.start).Mistakef("the statement is longer than %d MiB", maxStatementBytes>>20).
				Hintf("move parts of it into views, or its rows into a table")
		}
		// After a dot, any keyword is a name.
		if i == 0 || s.tokens[i-1].Token != pg.Token_ASCII_46 {
			gauge.take(t.Token)
		}
		if gauge.depth() > maxDepth {
			return s.Place(t.Start).Mistakef("the statement nests more than %d levels deep", maxDepth).
				Hintf("each bracket, chained operator, join and UNION is a level; move parts of it into views")
		}
	}
	return nil
}

// depthGauge estimates from above how deep a statement's tree is.
type depthGauge struct {
	start  int32
	levels []level // one for the statement, and one per open bracket or CASE
}

// level is a list of terms. The grammar keeps lists flat, AND and OR among them,
// and nests everything else.
type level struct {
	isCase    bool
	outside   int // the depth at which the level opened
	chained   int // joins and set operations, which nest across terms
	deepest   int // of the finished terms
	operators int // in the current term
	operand   int // the depth of the current term's deepest bracket
	betweens  int // that still await their AND
}

func (l *level) depth() int { return 1 + l.chained + max(l.deepest, l.operators+l.operand) }

func (l *level) endTerm() {
	l.deepest, l.operators, l.operand = max(l.deepest, l.operators+l.operand), 0, 0
}

func (g *depthGauge) top() *level { return &g.levels[len(g.levels)-1] }

func (g *depthGauge) depth() int { return g.top().outside + g.top().depth() }

func (g *depthGauge) take(token pg.Token) {
	top := g.top()
	switch token {
	case pg.Token_IDENT, pg.Token_ICONST, pg.Token_FCONST, pg.Token_SCONST, pg.Token_ASCII_46:
	case pg.Token_ASCII_40, pg.Token_ASCII_91, pg.Token_CASE:
		g.levels = append(g.levels, level{isCase: token == pg.Token_CASE, outside: top.outside + 1 + top.chained + top.operators})
	case pg.Token_ASCII_41, pg.Token_ASCII_93:
		for g.top().isCase {
			g.close()
		}
		g.close()
	case pg.Token_END_P:
		if top.isCase {
			g.close()
		}
	case pg.Token_JOIN, pg.Token_UNION, pg.Token_INTERSECT, pg.Token_EXCEPT:
		top.chained++
		top.endTerm()
	case pg.Token_ASCII_44, pg.Token_OR, pg.Token_WHEN:
		top.endTerm()
	case pg.Token_BETWEEN:
		top.betweens++
		top.operators++
	case pg.Token_AND:
		if top.betweens == 0 {
			top.endTerm()
		} else {
			top.betweens--
		}
	default:
		top.operators++
	}
}

func (g *depthGauge) close() {
	if len(g.levels) > 1 {
		inner := g.top().depth()
		g.levels = g.levels[:len(g.levels)-1]
		g.top().operand = max(g.top().operand, inner)
	}
}
