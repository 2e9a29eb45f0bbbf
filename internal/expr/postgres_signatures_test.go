//go:build integration

package expr

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	"viewd/internal/pgtest"
	"viewd/internal/row"
	"viewd/internal/row/rowtest"
)

// samplesFor gives the texts that mean something to a parameter, where few random ones would.
func samplesFor(name string, param int) []string {
	const (
		units = "microseconds|MS|second|min|hour|Day|week|month|quarter|year|decade|century|millennium|millenniums|" +
			"timezone|epoch|dow|doy|isoyear|julian|Fortnight"
		zones    = "UTC|Europe/Berlin|America/New_York|EST|Asia/Kolkata"
		formats  = "base64|BASE64|hex|escape|base32"
		charsets = "UTF8|utf-8|LATIN1"
	)
	samples, ok := map[string]string{
		"date_trunc 0": units, "date_part 0": units, "extract 0": units, "date_trunc 2": zones, "timezone 0": zones,
		"encode 1": formats, "decode 1": formats, "convert_from 1": charsets, "convert_to 1": charsets,
		"decode 0": `YQ==|YWI=|Y W\nJj|YQ==YWJj|YQ=a|YQ|=|Y===|6162|61 6|a\001\\|\9|é`,
	}[fmt.Sprint(name, " ", param)]
	if !ok {
		return nil
	}
	return strings.Split(samples, "|")
}

// takesSize reports whether a function's work grows with its integer arguments.
func takesSize(name string) bool {
	return slices.Contains([]string{"repeat", "lpad", "rpad", "factorial"}, name)
}

// tested lists the signatures that SQL can call, as far as the flag lets it.
func tested() []*signature {
	pattern := regexp.MustCompile(*only)
	return keep(documented(), func(s *signature) bool { return pattern.MatchString(s.name) })
}

// instance picks kinds that a signature takes as they are.
func (c *comparisonRun) instance(s *signature) kinds {
	params := slices.Clone(s.params)
	for s.variadic && c.r.IntN(2) == 0 {
		params = append(params, s.param(len(params)))
	}
	element, shared := rowtest.Pick(c.r, rowtest.Scalars()...), rowtest.Pick(c.r, rowtest.Kinds()...)
	for i, k := range params {
		switch {
		case k == anyElement || k == anyCompatible:
			params[i] = element
		case k == anyArray || k == anyCompatibleArray:
			params[i] = row.ArrayOf(element)
		case k == anyKind && s.bind != nil && c.r.IntN(4) > 0:
			params[i] = shared
		}
	}
	return params
}

func (c *comparisonRun) callOn(t *testing.T, name string, params kinds) {
	operands := make([]operand, len(params))
	for i, k := range params {
		if k.IsInteger() && (takesSize(name) || !isOperator(name) && c.r.IntN(2) == 0) {
			operands[i] = c.small(k)
		} else {
			operands[i] = c.operandFrom(k, samplesFor(name, i))
		}
	}
	c.call(t, name, operands...)
}

// signatures tries every form in the table, and more often those with many cases.
func (c *comparisonRun) signatures(t *testing.T) {
	for _, s := range tested() {
		n := *rounds
		if !isComparison(s.name) && slices.ContainsFunc(s.params, func(k row.Kind) bool { return k == row.Numeric || k >= row.Text }) ||
			slices.ContainsFunc(s.params, isPolymorphic) {
			n *= 4
		}
		for range n {
			c.callOn(t, s.name, c.instance(s))
		}
	}
}

// resolvedKinds has enough arrays to meet every rule of resolution.
func resolvedKinds() kinds {
	return append(rowtest.Scalars(), row.Unknown, row.ArrayOf(row.Int4), row.ArrayOf(row.Numeric), row.ArrayOf(row.Text), row.ArrayOf(row.Varchar))
}

// resolution tries each operator on every pair of kinds, and each function with
// every kind in one place, beside its own kinds or literals in the others.
func (c *comparisonRun) resolution(t *testing.T) {
	tried := map[string]bool{}
	try := func(name string, params kinds) {
		if key := fmt.Sprintf("%s %d", name, params); !tried[key] {
			tried[key] = true
			c.callOn(t, name, params)
		}
	}
	for _, s := range tested() {
		if len(s.params) == 2 && (isOperator(s.name) || s.bind != nil) {
			for _, pair := range pairs(resolvedKinds()) {
				try(s.name, pair)
			}
			continue
		}
		own := c.instance(s)
		for i := range own {
			for _, k := range resolvedKinds() {
				for _, params := range []kinds{slices.Clone(own), make(kinds, len(own))} {
					params[i] = k
					try(s.name, params)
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
