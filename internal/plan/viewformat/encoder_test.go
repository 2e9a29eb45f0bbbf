package viewformat

import (
	"strings"
	"testing"

	"viewd/internal/format"
	"viewd/internal/plan"
	"viewd/internal/row"
)

func TestSizeBoundCoversTheValuesThatGrowMost(t *testing.T) {
	controls, quotes := strings.Repeat("\x01", 1000), strings.Repeat(`\"`, 1000)
	for _, test := range []struct {
		row.Type
		literal string
	}{
		{row.Type{Kind: row.Text}, controls},
		{row.Type{Kind: row.Bytea}, controls},
		{row.Type{Kind: row.JSONB}, `"` + quotes + `"`},
		{row.Type{Kind: row.Float8}, "-5e-324"},
		{row.Type{Kind: row.Float8}, "-1.7976931348623157e308"},
		{row.Type{Kind: row.Numeric}, "-1e-16383"},
		{row.Type{Kind: row.Numeric}, "1e5000"},
		{row.Type{Kind: row.Numeric, Modified: true, Precision: 1000, Scale: 999}, "1"},
		{row.Type{Kind: row.Interval}, "-178000000 years -11 months -2000000000 days -2000000000:59:59.999999"},
		{row.Type{Kind: row.ArrayOf(row.Text)}, "{" + strings.Repeat("NULL,", 1000) + `"` + quotes + `"}`},
		{row.Type{Kind: row.ArrayOf(row.Float8)}, "{" + strings.Repeat("-5e-324,", 100) + "0}"},
	} {
		d, err := row.Parse(nil, test.Type, []byte(test.literal))
		if err != nil {
			t.Fatal(err)
		}
		d = row.AppendCanonical(nil, test.Kind, d)
		for _, f := range []plan.Format{plan.JSON, plan.ConnectJSON, plan.Avro, plan.Text} {
			encoder := newEncoder(f, []row.Column{{Name: "a", Type: test.Type}}, 1, false)
			size := len(encoder.Append(nil, []row.Datum{d}))
			if f != plan.Text {
				size -= len(encoder.Append(nil, []row.Datum{nil}))
			}
			if bound := format.SizeBound(test.Type, d); size > bound {
				t.Errorf("the %s %.20q takes %d bytes in %s, past its bound of %d", test.Type, test.literal, size, f, bound)
			}
		}
	}
}
