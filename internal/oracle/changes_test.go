package oracle

import (
	"encoding/json"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strconv"
	"time"

	"viewd/internal/plan"
	"viewd/internal/row"
)

const randomEpochs = 6

// size is what a batch spends its time on.
type size struct {
	rows   int // in a table, at most
	tables int // that a query reads, at most about
}

var (
	// intricate nests queries deeply, over so few rows that joins stay small.
	intricate = size{rows: 6, tables: 6}
	// long gives windows, limits and aggregates more rows than they keep in one piece.
	long = size{rows: 300, tables: 1}
)

// randomHistory starts with some tables empty, empties one now and then, and has epochs in which only the clock moves.
func randomHistory(s *schema, rng *rand.Rand, z size) []epoch {
	history, held, now := make([]epoch, randomEpochs), contents{}, time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)
	for i := range history {
		history[i].now, now = now, now.Add(time.Duration(rng.IntN(5))*30*time.Second)
		if rng.IntN(10) == 0 {
			continue
		}
		for _, table := range s.tables {
			wipe := rng.IntN(20) == 0 && table.Envelope != plan.Append
			refill := max(0, z.rows*5/6-len(held.rows(table))) * min(1, rng.IntN(3))
			for left := rng.IntN(4) + refill; left > 0 || wipe; left-- {
				c, ok := z.randomChange(rng, table, held.rows(table), wipe)
				if !ok {
					break
				}
				held.apply(c)
				history[i].changes = append(history[i].changes, c)
			}
		}
	}
	return withPoison(s, rng, history)
}

// withPoison adds an epoch that brings poison and some of the changes of the next, which takes the poison away.
func withPoison(s *schema, rng *rand.Rand, history []epoch) []epoch {
	at := rng.IntN(len(history))
	half := len(history[at].changes) / 2
	first, second := epoch{slices.Clone(history[at].changes[:half]), history[at].now}, epoch{nil, history[at].now}
	for _, table := range those(s.tables, func(t *plan.Table) bool { return t.Envelope != plan.Append }) {
		for range 2 {
			c, _ := intricate.randomChange(rng, table, nil, false)
			c.row["a"], c.row[table.Columns[0].Name] = json.RawMessage(poison), json.RawMessage(poison)
			first.changes, second.changes = append(first.changes, c), append(second.changes, change{table, c.row, true})
		}
	}
	second.changes = append(second.changes, history[at].changes[half:]...)
	return replaced(history, at, first, second)
}

func (z size) randomChange(rng *rand.Rand, table *plan.Table, rows []change, mustDelete bool) (c change, ok bool) {
	full := len(rows) >= z.rows
	if mustDelete && len(rows) == 0 || full && table.Envelope == plan.Append {
		return change{}, false
	}
	c = change{table: table, row: fields{}}
	for i, column := range table.Columns {
		if slices.Contains(table.Key, i) || rng.IntN(7) > 0 {
			c.row[column.Name] = json.RawMessage(z.randomValue(rng, column))
		}
	}
	if len(rows) == 0 {
		return c, true
	}
	old := rows[rng.IntN(len(rows))]
	switch choice := rng.IntN(8); {
	case table.Envelope != plan.Append && (mustDelete || full || choice == 0):
		return change{table, old.row, true}, true
	case choice < 3: // the same row again, but for at most one column
		name, fresh := table.Columns[rng.IntN(len(table.Columns))].Name, c.row
		if c.row = maps.Clone(old.row); fresh[name] != nil && choice == 1 {
			c.row[name] = fresh[name]
		}
	}
	return c, true
}

// randomValue keeps every column named a to a few values, so that long tables have large groups too.
func (z size) randomValue(rng *rand.Rand, column plan.TableColumn) string {
	if z == long && column.Name != "a" {
		switch n := rng.IntN(z.rows); column.Type.Kind {
		case row.Int4, row.Int8:
			return strconv.Itoa(n)
		case row.Numeric:
			return fmt.Sprintf("%d.%d", n/10, n%10)
		case row.Timestamptz:
			return fmt.Sprintf(`"2030-01-01T00:%02d:%02dZ"`, n/30, n%30*2)
		}
	}
	values := domains[column.Type.Kind].values
	return values[rng.IntN(len(values))]
}
