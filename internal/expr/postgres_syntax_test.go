//go:build integration

package expr

import (
	"fmt"
	"strings"
	"testing"

	"viewd/internal/row"
	"viewd/internal/row/rowtest"
)

func (c *comparisonRun) casts(t *testing.T) {
	for _, pair := range pairs(rowtest.Kinds()) {
		from, n := pair[0], *rounds
		if !coerces(from, pair[1], Explicit) {
			n = 1
		} else if from.IsArray() {
			n /= 4
		}
		for range n {
			to := rowtest.Pick(c.r, typeOf(pair[1]), rowtest.Modified(c.r, pair[1]))
			o := c.operand(from)
			if categoryOf(from.Element()) == texts && categoryOf(to.Kind.Element()) != texts {
				o = c.textOf(from, to.Kind)
			}
			e, err := Cast(o.e, to, Explicit)
			c.record(t, o.sql+"::"+to.String(), e, err)
		}
	}
}

// textOf is a value of a kind of text, or an array of them, that mostly spells one of another kind.
func (c *comparisonRun) textOf(k, spelled row.Kind) operand {
	samples := append(rowtest.Edges(spelled), "?")
	if k.IsArray() {
		samples = append(rowtest.Edges(row.ArrayOf(spelled.Element())), "{?}")
	}
	o, _ := c.column(typeOf(k), rowtest.Pick(c.r, samples...))
	return o
}

func (c *comparisonRun) unify(t *testing.T) {
	for _, pair := range pairs(append(rowtest.Kinds(), row.Unknown)) {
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

		args, sql = unzip(c.operands(pair))
		e, err = Array(args...)
		c.record(t, callString(arrayName, sql), e, err)
	}
}

func (c *comparisonRun) subscripts(t *testing.T) {
	subscript := func(container, index operand) {
		e, err := Subscript(container.e, index.e)
		c.record(t, container.sql+"["+index.sql+"]", e, err)
	}
	slice := func(array, from, to operand) {
		e, err := Slice(array.e, from.e, to.e)
		c.record(t, array.sql+"["+from.sql+":"+to.sql+"]", e, err)
	}
	bound := func() operand {
		return rowtest.Pick(c.r, operand{}, c.small(row.Int4), c.small(row.Int4), c.operand(row.Int4))
	}
	for _, k := range rowtest.Kinds() {
		for _, index := range resolvedKinds() {
			subscript(c.operand(k), c.operand(index))
			slice(c.operand(k), c.operand(index), bound())
		}
		for range *rounds {
			subscript(c.operand(k), c.small(row.Int4))
			slice(c.operand(k), bound(), bound())
			document := c.operandFrom(row.JSONB, []string{`[1, [2], null]`, `{"1": 2, "a": 3, "-1": 4}`})
			subscript(document, rowtest.Pick(c.r, c.small(row.Int2), c.operandFrom(row.Text, strings.Split("1|+1| 1|1 |-1|-0|01|a|1.0", "|"))))
		}
	}
}

func (c *comparisonRun) quantified(t *testing.T) {
	try := func(operator string, value, array operand) {
		keyword := rowtest.Pick(c.r, "ANY", "ALL")
		e, err := Quantified(operator, keyword == "ALL", value.e, array.e)
		c.record(t, fmt.Sprintf("%s %s %s (%s)", value.sql, operator, keyword, array.sql), e, err)
	}
	for _, pair := range pairs(append(rowtest.Kinds(), row.Unknown)) {
		for _, operator := range []string{"=", "<", "~~", "+"} {
			try(operator, c.operand(pair[0]), c.operand(pair[1]))
		}
	}
	for _, k := range rowtest.Scalars() {
		edges := rowtest.Edges(row.ArrayOf(k))
		long := edges[len(edges)-1]
		samples := append([]string{long, long, long, "{NULL," + long[1:]}, edges...)
		for range 8 * *rounds {
			try(rowtest.Pick(c.r, "=", "<>", ">="), c.operand(k), c.operandFrom(row.ArrayOf(k), samples))
		}
	}
}
