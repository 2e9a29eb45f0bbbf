package row_test

import (
	"bytes"
	"math/big"
	"math/rand/v2"
	"testing"

	"viewd/internal/row"
	"viewd/internal/row/rowtest"
)

func decimalOperators() map[string]func(a, b row.Decimal) (row.Decimal, error) {
	return map[string]func(a, b row.Decimal) (row.Decimal, error){
		"+": row.Decimal.Add, "-": row.Decimal.Sub, "*": row.Decimal.Mul, "/": row.Decimal.Div, "%": row.Decimal.Mod,
	}
}

func decimal(t *testing.T, text string) row.Decimal {
	t.Helper()
	return row.DecimalOf(mustParse(t, plain(row.Numeric), text))
}

func show(v row.Decimal, err error) string {
	if err != nil {
		return err.Error()
	}
	return string(row.AppendText(nil, row.Numeric, row.AppendDecimal(nil, v)))
}

func TestDecimalArithmetic(t *testing.T) {
	for _, c := range [][4]string{
		{"1.5", "+", "2.25", "3.75"},
		{"9223372036854775807", "+", "1", "9223372036854775808"},
		{"0", "-", "-9223372036854775808", "9223372036854775808"},
		{"Infinity", "-", "Infinity", "NaN"},
		{"1.10", "*", "-2.0", "-2.200"},
		{"Infinity", "*", "0", "NaN"},
		{"1e131071", "*", "10", "value overflows numeric format"},
		{"1", "/", "3", "0.33333333333333333333"},
		{"20", "/", "3", "6.6666666666666667"},
		{"100000", "/", "3", "33333.333333333333"},
		{"1", "/", "0.0", "division by zero"},
		{"1", "/", "-Infinity", "0"},
		{"-7.5", "%", "2", "-1.5"},
	} {
		if got := show(decimalOperators()[c[1]](decimal(t, c[0]), decimal(t, c[2]))); got != c[3] {
			t.Errorf("%v: got %s", c, got)
		}
	}
}

func asBig(v row.Decimal) row.Decimal {
	if v.Big == nil && v.Form == row.Finite {
		v.Big, v.Small = big.NewInt(v.Small), 0
	}
	return v
}

func TestSmallAndBigAgree(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 1))
	for range 5000 {
		a, b := decimal(t, rowtest.Literal(r, row.Numeric)), decimal(t, rowtest.Literal(r, row.Numeric))
		if small, big := row.AppendDecimal(nil, a), row.AppendDecimal(nil, asBig(a)); !bytes.Equal(small, big) {
			t.Fatalf("%s is encoded as %x and as %x", show(a, nil), small, big)
		}
		for name, op := range decimalOperators() {
			if small, big := show(op(a, b)), show(op(asBig(a), asBig(b))); small != big {
				t.Fatalf("%s %s %s is %s and %s", show(a, nil), name, show(b, nil), small, big)
			}
		}
		checkQuotient(t, r, a, b)
		to := numeric(1+r.Int32N(30), r.Int32N(20)-4)
		parsed, err := row.Parse(nil, to, []byte(show(a, nil)))
		var read row.Decimal
		if err == nil {
			read = row.DecimalOf(parsed)
		}
		want := show(read, err)
		if small, big := show(a.Fit(to)), show(asBig(a).Fit(to)); small != want || big != want {
			t.Fatalf("%s as %s is %s and %s, but is read as %s", show(a, nil), to, small, big, want)
		}
	}
}

// checkQuotient holds the 128-bit paths to math/big.
func checkQuotient(t *testing.T, r *rand.Rand, a, b row.Decimal) {
	t.Helper()
	want, err := asBig(a).Div(asBig(b))
	if err != nil || want.Form != row.Finite {
		return
	}
	d, err := row.AppendQuotient(nil, a, b)
	if err != nil || !bytes.Equal(d, row.AppendDecimal(nil, asBig(want))) {
		t.Fatalf("%s / %s: got %x, %v", show(a, nil), show(b, nil), d, err)
	}
	exact := new(big.Rat).SetFrac(asBig(want).Big, new(big.Int).Exp(big.NewInt(10), big.NewInt(int64(want.Scale)), nil))
	if got := show(want, nil); got != exact.FloatString(int(want.Scale)) {
		t.Fatalf("%s is printed as %s", exact, got)
	}
	scale, how := r.Int32N(30)-4, rowtest.Pick(r, row.HalfAway, row.TowardZero, row.Floor, row.Ceiling)
	if got, want := show(row.RoundedDecimalOf(d, scale, how), nil), show(asBig(want).Round(scale, how), nil); got != want {
		t.Fatalf("%s at scale %d by rounding %d: got %s, want %s", exact, scale, how, got, want)
	}
}

func TestLongQuotientDoesNotAllocate(t *testing.T) {
	a, b, buf := decimal(t, "-1"), decimal(t, "3"), make([]byte, 0, 64)
	allocations := testing.AllocsPerRun(20, func() {
		d, err := row.AppendQuotient(buf, a, b)
		if err != nil || string(row.AppendJSON(d[len(d):], row.Numeric, d)) != "-0.33333333333333333333" ||
			row.RoundedDecimalOf(d, 0, row.Floor).Small != -1 {
			t.Fatalf("got %x, %v", d, err)
		}
	})
	if allocations != 0 {
		t.Errorf("%v allocations", allocations)
	}
}

func TestSmallArithmeticDoesNotAllocate(t *testing.T) {
	a, b := decimal(t, "1234.56"), decimal(t, "-7.891")
	for name, op := range decimalOperators() {
		allocations := testing.AllocsPerRun(20, func() {
			if _, err := op(a, b); err != nil {
				t.Fatal(err)
			}
		})
		if allocations != 0 {
			t.Errorf("%s: %v allocations", name, allocations)
		}
	}
}
