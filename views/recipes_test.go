package views_test

import (
	"fmt"
	"regexp"
	"strings"
	"testing"
	"time"

	"viewd/internal/dataflow"
	"viewd/internal/dataflow/flowtest"
)

func TestDocumentedRecipes(t *testing.T) {
	_, recipes, _ := strings.Cut(read(t, "../docs/sql.md"), "\n## Recipes\n")
	recipes, _, _ = strings.Cut(recipes, "\n## ")
	var sql strings.Builder
	for _, block := range regexp.MustCompile("(?s)```sql\n(.*?)```").FindAllStringSubmatch(recipes, -1) {
		sql.WriteString(block[1])
	}
	flow := flowtest.New(t, sql.String(), dataflow.Config{})
	for id, sale := range []struct {
		shop           string
		amount, minute int
	}{{"north", 5, 3}, {"north", 9, 1}, {"north", 7, 2}, {"south", 1, 0}} {
		flow.Send("sales", fmt.Sprint(id), fmt.Sprintf(`{"id":%d,"shop":%q,"amount":%d,"sold":"2030-01-01 08:0%d"}`, id, sale.shop, sale.amount, sale.minute))
	}
	flow.Send("sale_lines", "", `{"sale":3,"line":2,"item":"jam"}`)
	flow.Send("sale_lines", "", `{"sale":3,"line":1,"item":"tea"}`)
	for _, minute := range []string{"01", "01", "16", "35"} {
		flow.Send("taps", "", `{"card":7,"at":"2030-01-01 08:`+minute+`"}`)
	}
	flow.Clock = time.Date(2030, 1, 1, 8, 40, 0, 0, time.UTC)
	flow.Step()

	at := func(clock string) string { return "2030-01-01 " + clock + ":00+00" }
	want := map[string][]string{
		"best_sales":      {"1 north 1", "2 north 2", "3 south 1"},
		"last_sale":       {"north 0 5", "south 3 1"},
		"taps_per_window": {at("08:00") + " 2", at("08:10") + " 1", at("08:30") + " 1"},
		"taps_per_hop":    {at("07:50") + " 2", at("08:00") + " 3", at("08:10") + " 1", at("08:20") + " 1", at("08:30") + " 1"},
		"recent_taps":     {"7 2"},
		"journeys":        {"7 " + at("08:01") + " 00:15:00 3", "7 " + at("08:35") + " 00:00:00 1"},
		"receipts":        {"0 north []", "1 north []", "2 north []", `3 south [{"item": "tea", "line": 1}, {"item": "jam", "line": 2}]`},
	}
	if len(flow.Views()) != len(want) {
		t.Errorf("%d recipes are documented, and %d tested", len(flow.Views()), len(want))
	}
	for view, rows := range want {
		flow.Expect(view, rows...)
	}
}
