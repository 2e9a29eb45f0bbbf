//go:build integration

package expr

import (
	"math"
	"math/rand/v2"
	"regexp"
	"strconv"
	"testing"

	"viewd/internal/pgtest"
	"viewd/internal/row"
)

var usesLibm = regexp.MustCompile(`^"(cbrt|exp|ln|log|log10|pow|power|a?(sin|cos|tan|cot)2?[dh]?)"\(|^\(\|\|/ | \^ `)

// roundedOtherwise reports whether two results of a function of the C library differ only in their last bits.
func roundedOtherwise(query string, got, want pgtest.Answer) bool {
	const mostSteps = 4
	return usesLibm.MatchString(query) && got.Type == row.Float8.String() && want.Type == got.Type && stepsBetween(got.Text, want.Text) <= mostSteps
}

// stepsBetween counts the floats from one to the other.
func stepsBetween(a, b string) uint64 {
	x, xErr := strconv.ParseFloat(a, 64)
	y, yErr := strconv.ParseFloat(b, 64)
	if xErr != nil || yErr != nil {
		return math.MaxUint64
	}
	return max(math.Float64bits(x), math.Float64bits(y)) - min(math.Float64bits(x), math.Float64bits(y))
}

// TestFloatMathAgainstPostgreSQL bounds the share of results that differ at all, by function.
func TestFloatMathAgainstPostgreSQL(t *testing.T) {
	server := pgtest.Start(t)
	const rarely, often = 0.01, 0.6
	for name, share := range map[string]float64{
		"sqrt": 0, "exp": rarely, "ln": rarely, "log10": rarely, "power": rarely, "cbrt": often,
		"sin": rarely, "cos": rarely, "tan": rarely, "cot": rarely, "asin": rarely, "acos": rarely, "atan": rarely, "atan2": rarely,
		"sind": rarely, "cosd": rarely, "tand": rarely, "cotd": rarely, "asind": rarely, "acosd": rarely, "atand": rarely, "atan2d": rarely,
		"sinh": often, "cosh": often, "tanh": often, "asinh": often, "acosh": often, "atanh": often,
	} {
		c := &comparisonRun{r: rand.New(rand.NewPCG(*seed, 0))}
		for range 25 * *rounds {
			var operands []operand
			for range signatures[name][len(signatures[name])-1].params {
				operands = append(operands, literal(row.Float8, strconv.FormatFloat((c.r.Float64()-0.2)*math.Pow10(c.r.IntN(3)), 'g', -1, 64)))
			}
			c.call(t, name, operands...)
		}
		differing, answered, farthest := 0, 0, uint64(0)
		for i, want := range server.Evaluate(t, c.queries) {
			if want.JSON = ""; want.Error == "" {
				answered++
			}
			if got := c.answers[i]; got != want {
				if differing, farthest = differing+1, max(farthest, stepsBetween(got.Text, want.Text)); !roundedOtherwise(c.queries[i], got, want) {
					t.Errorf("%s\n got %v\nwant %v", c.queries[i], got, want)
				}
			}
		}
		t.Logf("%s: %d of %d differ, by up to %d in the last place", name, differing, answered, farthest)
		if float64(differing) > share*float64(answered) {
			t.Errorf("%s differs too often", name)
		}
	}
}
