//go:build integration

package expr

import (
	"flag"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"viewd/internal/pgtest"
	"viewd/internal/row"
	"viewd/internal/row/rowtest"
)

var (
	seed   = flag.Uint64("seed", 1, "seed of the values that are compared with PostgreSQL")
	rounds = flag.Int("rounds", 60, "how many sets of values to try on each signature and cast")
)

// comparisonRun gathers expressions over columns, each with viewd's answer and its SQL over the same values.
type comparisonRun struct {
	r       *rand.Rand
	input   []byte
	columns int
	queries []string
	answers []pgtest.Answer
}

type operand struct {
	e   *Expr
	sql string
}

func TestAgainstPostgreSQL(t *testing.T) {
	server := pgtest.Start(t)
	for name, gather := range map[string]func(c *comparisonRun, t *testing.T){
		"signatures": (*comparisonRun).signatures,
		"resolution": (*comparisonRun).resolution,
		"casts":      (*comparisonRun).casts,
		"letters":    (*comparisonRun).letters,
		"documents":  (*comparisonRun).documentOrder,
		"unify":      (*comparisonRun).unify,
	} {
		t.Run(name, func(t *testing.T) {
			c := &comparisonRun{r: rand.New(rand.NewPCG(*seed, 0))}
			gather(c, t)
			for i, want := range server.Evaluate(t, c.queries) {
				if want.JSON = ""; c.answers[i] != want && !notYetSupported(c.answers[i], want) {
					t.Errorf("%s\n got %.200v\nwant %.200v", c.queries[i], c.answers[i], want)
				}
			}
			t.Logf("compared %d expressions", len(c.queries))
		})
	}
}

// notYetSupported reports whether viewd refused a form that PostgreSQL resolves to something that viewd lacks.
func notYetSupported(got, want pgtest.Answer) bool {
	unresolved := strings.Contains(want.Error, "does not exist") || strings.Contains(want.Error, "is not unique")
	return strings.Contains(got.Error, "is not supported") && !unresolved
}

// column adds a value to the input row.
func (c *comparisonRun) column(t row.Type, text string) (operand, bool) {
	d, err := row.Parse(nil, t, []byte(text))
	if err != nil {
		return operand{}, false
	}
	sql := pgtest.Quote(string(row.AppendText(nil, t.Kind, d)))
	if c.r.IntN(25) == 0 {
		d, sql = nil, "NULL"
	}
	c.input = row.Append(c.input, d)
	c.columns++
	return operand{Column(c.columns-1, t), "(" + sql + "::" + t.String() + ")"}, true
}

func (c *comparisonRun) operand(k row.Kind) operand {
	switch k {
	case row.Unknown:
		return rowtest.Pick(c.r, operand{Null(), "NULL"}, operand{Literal("1"), "'1'"})
	case anyKind, anyAsText:
		k = rowtest.Pick(c.r, rowtest.Kinds()...)
	}
	for {
		if o, ok := c.column(typeOf(k), rowtest.Pick(c.r, rowtest.Pick(c.r, rowtest.Edges(k)...), rowtest.Literal(c.r, k))); ok {
			return o
		}
	}
}

// record evaluates e on the input row, and begins a new one.
func (c *comparisonRun) record(t *testing.T, sql string, e *Expr, err error) {
	var answer pgtest.Answer
	var d row.Datum
	if err == nil {
		if d, err = evaluate(e, c.input); err != nil && !e.CanFail() {
			t.Errorf("%s raised %q, but claims that it cannot fail", sql, err)
		}
	}
	switch {
	case err != nil:
		answer.Error = err.Error()
	case d == nil:
		answer = pgtest.Answer{Type: e.Type.Kind.String(), Null: true}
	default:
		answer = pgtest.Answer{Type: e.Type.Kind.String(), Text: string(row.AppendText(nil, e.Type.Kind, d))}
	}
	c.queries, c.answers, c.input, c.columns = append(c.queries, sql), append(c.answers, answer), nil, 0
}

func unzip(operands []operand) (args []*Expr, sql []string) {
	for _, o := range operands {
		args, sql = append(args, o.e), append(sql, o.sql)
	}
	return args, sql
}

func (c *comparisonRun) call(t *testing.T, name string, operands ...operand) {
	args, sql := unzip(operands)
	e, err := Call(name, args...)
	c.record(t, callString(name, sql), e, err)
}

func (c *comparisonRun) operands(params kinds) []operand {
	operands := make([]operand, len(params))
	for i, k := range params {
		operands[i] = c.operand(k)
	}
	return operands
}

func (c *comparisonRun) signatures(t *testing.T) {
	for _, s := range documented() {
		n := *rounds
		if s.params[0] == row.Text || s.params[0] == row.Numeric || s.params[0] >= row.JSONB {
			n *= 5
		}
		for range n {
			params := s.params
			if s.variadic || s.bind != nil {
				params = slices.Repeat(kinds{rowtest.Pick(c.r, rowtest.Kinds()...)}, 2)
			}
			operands := c.operands(params)
			if s.name == "date_trunc" {
				operands[0], _ = c.column(typeOf(row.Text), rowtest.Pick(c.r, strings.Fields("microseconds MS second min hour "+
					"Day week month quarter year decade century millennium millenniums timezone epoch Fortnight")...))
			}
			c.call(t, s.name, operands...)
		}
	}
}

// resolution tries every name on every list of kinds of a length that it takes.
func (c *comparisonRun) resolution(t *testing.T) {
	all := append(rowtest.Kinds(), row.Unknown)
	for _, name := range slices.DeleteFunc(slices.Sorted(maps.Keys(signatures)), func(n string) bool { return !callable(n) }) {
		takes := func(n int) bool {
			return slices.ContainsFunc(signatures[name], func(s *signature) bool { return len(s.params) == n || s.variadic })
		}
		for _, a := range all {
			if takes(1) {
				c.call(t, name, c.operand(a))
			}
			for _, b := range all {
				if takes(2) {
					c.call(t, name, c.operands(kinds{a, b})...)
				}
				if takes(3) {
					c.call(t, name, c.operands(kinds{rowtest.Pick(c.r, row.Text, row.Unknown), a, b})...)
				}
			}
		}
	}
}

// letters maps the case of the first two planes of Unicode; the others have no case.
func (c *comparisonRun) letters(t *testing.T) {
	const step = 64
	for first := rune(1); first < 0x20000; first += step {
		var text []rune
		for r := range rune(step) {
			text = append(text, first+r)
		}
		for _, name := range []string{"lower", "upper"} {
			c.call(t, name, operand{Literal(string(text)), pgtest.Quote(string(text))})
		}
	}
}

// documentOrder compares documents of few shapes, so that most pairs begin alike.
func (c *comparisonRun) documentOrder(t *testing.T) {
	var document func(depth int) string
	document = func(depth int) string {
		if depth == 0 {
			return rowtest.Pick(c.r, "1", "1", "1.0", "2", `"a"`, "[]", "{}")
		}
		a, b := document(depth-1), document(c.r.IntN(depth))
		return rowtest.Pick(c.r, "["+a+"]", "["+a+","+b+"]", "["+a+","+b+"]", "["+a+","+b+"]", `{"a":`+a+`,"b":`+b+"}")
	}
	for range 50 * *rounds {
		depth := 1 + c.r.IntN(3)
		a, _ := c.column(typeOf(row.JSONB), document(depth))
		b, _ := c.column(typeOf(row.JSONB), document(depth))
		c.call(t, "<", a, b)
	}
}

func (c *comparisonRun) casts(t *testing.T) {
	for _, from := range rowtest.Kinds() {
		for _, k := range rowtest.Kinds() {
			for range *rounds {
				to := typeOf(k)
				if modified := c.r.IntN(2) == 0; modified && k == row.Numeric {
					to = row.Type{Kind: k, Modified: true, Precision: 1 + c.r.Int32N(25), Scale: c.r.Int32N(12) - 3}
				} else if modified && (k == row.Timestamp || k == row.Timestamptz) {
					to = row.Type{Kind: k, Modified: true, Precision: c.r.Int32N(7)}
				}
				o := c.operand(from)
				if from == row.Text {
					o, _ = c.column(typeOf(from), rowtest.Pick(c.r, append(rowtest.Edges(k), "?")...))
				}
				e, err := Cast(o.e, to, Explicit)
				c.record(t, o.sql+"::"+to.String(), e, err)
			}
		}
	}
}

func (c *comparisonRun) unify(t *testing.T) {
	all := append(rowtest.Kinds(), row.Unknown)
	for _, pair := range pairs(all) {
		args, sql := unzip(c.operands(pair))
		e, err := Coalesce(args...)
		c.record(t, functionString("coalesce", sql), e, err)

		args, sql = unzip(c.operands(append(kinds{row.Boolean}, pair...)))
		e, err = Case(args...)
		c.record(t, caseString(sql), e, err)

		args, sql = unzip(c.operands(pair))
		e, err = NotDistinct(args[0], args[1])
		c.record(t, callString(NotDistinctName, sql), e, err)

		args, sql = unzip(c.operands(pair))
		e, err = And(args...)
		c.record(t, operatorString("AND", sql), e, err)
	}
}
