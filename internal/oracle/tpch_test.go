//go:build integration

package oracle

import (
	"encoding/json"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"viewd/internal/pgtest"
	"viewd/internal/plan"
)

const (
	tpchEpochs       = 10
	suppliers        = 28
	customers        = 60
	parts            = 80
	orders           = 300
	suppliersPerPart = 3
	linesPerOrder    = 5
)

var (
	regions = []string{"EUROPE", "AMERICA"}
	nations = []string{"FRANCE", "CANADA", "GERMANY", "BRAZIL"} // in the regions by turns
	// tpchSizes is how many keys each table has to fill.
	tpchSizes = map[string]int{
		"region": len(regions), "nation": len(nations), "supplier": suppliers, "customer": customers, "part": parts,
		"partsupp": parts * suppliersPerPart, "orders": orders, "lineitem": orders * linesPerOrder,
	}
)

// warehouse makes TPC-H rows. Its domains are far smaller than the benchmark's, so that every query finds some.
type warehouse struct{ *rand.Rand }

func (w warehouse) word(choices ...string) string {
	return strconv.Quote(choices[w.IntN(len(choices))])
}

func (w warehouse) cents(low, high int) string {
	return strconv.FormatFloat(float64(low+w.IntN(high-low+1))/100, 'f', 2, 64)
}

func (w warehouse) label(prefix string) string { return fmt.Sprintf(`"%s %d"`, prefix, w.IntN(1000)) }
func (w warehouse) phone() string              { return fmt.Sprintf(`"1%d-555-%04d"`, w.IntN(4), w.IntN(10000)) }
func (w warehouse) upTo(n int) string          { return strconv.Itoa(w.IntN(n)) }

// day is a date some days after that of an order.
func day(order, later int) string {
	return strconv.Quote(time.Date(1995, 1, 1+order*730/orders+later, 0, 0, 0, 0, time.UTC).Format(time.DateOnly))
}

func supplierOf(part, n int) string { return strconv.Itoa((part + n*5) % suppliers) }

// values is a table's row under its ith key, as JSON values in column order.
func (w warehouse) values(table string, i int) []string {
	key := strconv.Itoa(i)
	switch table {
	case "region":
		return []string{key, strconv.Quote(regions[i])}
	case "nation":
		return []string{key, strconv.Quote(nations[i]), strconv.Itoa(i % len(regions))}
	case "supplier":
		return []string{key, w.label("Supplier"), w.label("Quay"), w.upTo(len(nations)), w.phone(), w.cents(-99999, 999999),
			w.word("prompt", "steady", "new", "Customer has Complaints")}
	case "customer":
		return []string{key, w.label("Customer"), w.label("Street"), w.upTo(len(nations)), w.phone(), w.cents(-99999, 999999),
			w.word("BUILDING", "MACHINERY"), w.label("note")}
	case "part":
		return []string{key, w.word("forest green", "forest red", "pale green", "navy blue"), w.label("Maker"), w.word("Brand#12", "Brand#23", "Brand#34"),
			w.word("ECONOMY PLATED STEEL", "PROMO POLISHED BRASS", "SMALL BRUSHED BRASS"), []string{"5", "9", "14"}[w.IntN(3)], w.word("SM BOX", "MED BOX", "LG CASE")}
	case "partsupp":
		return []string{strconv.Itoa(i / suppliersPerPart), supplierOf(i/suppliersPerPart, i%suppliersPerPart), w.upTo(100), w.cents(100, 130)}
	case "orders": // a third of the customers never order
		return []string{key, w.upTo(customers * 2 / 3), w.word("F", "O"), w.cents(1000, 5000000), day(i, w.IntN(5)),
			w.word("1-URGENT", "2-HIGH", "3-MEDIUM", "5-LOW"), w.upTo(2), w.word("none", "fragile", "special packing requests")}
	}
	order, part, shipped := i/linesPerOrder, w.IntN(parts), 5+w.IntN(120)
	return []string{strconv.Itoa(order), strconv.Itoa(i % linesPerOrder), strconv.Itoa(part), supplierOf(part, w.IntN(suppliersPerPart)),
		strconv.Itoa(1 + w.IntN(50)), w.cents(100, 1000000), w.cents(0, 10), w.cents(0, 8), w.word("R", "A", "N"), w.word("F", "O"),
		day(order, shipped), day(order, 30+w.IntN(100)), day(order, shipped+1+w.IntN(30)), w.word("DELIVER IN PERSON", "NONE"), w.word("AIR", "MAIL", "SHIP")}
}

func (w warehouse) put(table *plan.Table, i int) change {
	c := change{table: table, row: fields{}}
	for j, value := range w.values(table.Name, i) {
		c.row[table.Columns[j].Name] = json.RawMessage(value)
	}
	return c
}

// history fills most keys, and then inserts, updates or deletes under a tenth of them in
// each epoch. Nations and regions stay, since most answers would be empty without them.
func (w warehouse) history(tables []*plan.Table) []epoch {
	history := make([]epoch, tpchEpochs)
	for e := range history {
		history[e].now = time.Unix(0, 0).UTC()
		for _, table := range tables {
			fixed := tpchSizes[table.Name] <= len(nations)
			for i := range tpchSizes[table.Name] {
				if c := w.put(table, i); e == 0 && (fixed || w.IntN(5) > 0) || e > 0 && !fixed && w.IntN(10) == 0 {
					c.delete = e > 0 && w.IntN(4) == 0
					history[e].changes = append(history[e].changes, c)
				}
			}
		}
	}
	return history
}

func TestTPCH(t *testing.T) {
	tables := newSchema(t, readFile(t, "testdata/tpch_tables.sql"))
	queries := strings.Split(strings.TrimSuffix(readFile(t, "testdata/tpch_queries.sql"), ";\n"), ";\n")
	if len(queries) != 22 {
		t.Fatalf("found %d queries", len(queries))
	}
	tr := trial{schema: tables, history: warehouse{rand.New(rand.NewPCG(1, 0))}.history(tables.tables), workers: 2, scales: true}
	answers := make([]answer, len(queries))
	for i, v := range tr.ask(t, pgtest.Start(t), queries) {
		if v.refusal != "" {
			t.Fatalf("query %d: PostgreSQL says: %s", i+1, v.refusal)
		}
		if answers[i] = v.answer; slices.ContainsFunc(v.epochs, isEmpty) || !v.changes() {
			t.Errorf("query %d: the answer is empty at times, or never changes: %v", i+1, v.epochs)
		}
	}
	for i, f := range tr.check(queries, answers) {
		if f.class != "" {
			t.Errorf("query %d: %s: %s", i+1, f.class, f.detail)
		}
	}
}

// isEmpty also holds for the row of NULLs that an aggregate makes of no rows.
func isEmpty(rows []string) bool {
	return len(rows) == 0 || !slices.ContainsFunc(slices.Collect(maps.Values(decode[fields]([]byte(rows[0])))), func(v json.RawMessage) bool { return string(v) != "null" })
}
