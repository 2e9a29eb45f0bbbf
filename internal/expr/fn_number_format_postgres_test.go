//go:build integration

package expr

import (
	"math/rand/v2"
	"testing"

	"viewd/internal/pgtest"
	"viewd/internal/row"
	"viewd/internal/row/rowtest"
)

func TestNumberTemplatesAgainstPostgreSQL(t *testing.T) {
	c := &comparisonRun{r: rand.New(rand.NewPCG(*seed, 0))}
	digits := func(most int, items ...string) (text string) {
		for range 1 + c.r.IntN(most) {
			text += rowtest.Pick(c.r, items...)
		}
		return text
	}
	for range 400 * *rounds {
		template := rowtest.Pick(c.r, "", "FM", "fm") + rowtest.Pick(c.r, "", "", "$", " ") + rowtest.Pick(c.r, "", "", "S") +
			rowtest.Pick(c.r, "9", "9", "0") + digits(rowtest.Pick(c.r, 2, 6, 20), "9", "9", "9", "9", "0", ",9", "G9", ",0", "") +
			rowtest.Pick(c.r, "", "."+digits(4, "9", "0"), "d"+digits(18, "9", "9", "0")) +
			rowtest.Pick(c.r, "", "", "", "s") + rowtest.Pick(c.r, "", "", " %")
		number := rowtest.Pick(c.r, "", "-") + rowtest.Pick(c.r, "0", digits(5, "0", "1", "9", "9")) + rowtest.Pick(c.r, "", "."+digits(5, "0", "0", "5", "9", "4"))
		k := rowtest.Pick(c.r, row.Int2, row.Int4, row.Int8, row.Numeric, row.Numeric, row.Numeric, row.Float4, row.Float8)
		c.call(t, "to_char", c.operandFrom(k, []string{number}), textLiteral(template))
	}
	c.compare(t, pgtest.Start(t))
}
