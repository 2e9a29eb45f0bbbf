//go:build integration

package chain

import (
	"encoding/hex"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
)

// row is each column's value as JSON in one spelling, with every digit of a number.
type row map[string]string

func parseRow(t *testing.T, text string) row {
	t.Helper()
	decoder := json.NewDecoder(strings.NewReader(text))
	decoder.UseNumber()
	var fields map[string]any
	must(t, decoder.Decode(&fields))
	r := row{}
	for name, value := range fields {
		spelled, err := json.Marshal(value)
		must(t, err)
		r[name] = string(spelled)
	}
	return r
}

// query returns PostgreSQL's rows, after the psql commands in setup.
func (c *chain) query(t *testing.T, setup, query string) []row {
	t.Helper()
	var rows []row
	// In hex, because psql drops some characters that it prints.
	for _, line := range c.postgres.Run(t, setup+"\nSELECT encode(convert_to(to_jsonb(q)::text, 'UTF8'), 'hex') FROM ("+query+") q") {
		text, err := hex.DecodeString(line)
		must(t, err)
		rows = append(rows, parseRow(t, string(text)))
	}
	return rows
}

// latest is the last value under each key of a topic that is not a tombstone.
func (c *chain) latest(topic string) map[string]string {
	values := map[string]string{}
	for _, record := range c.kafka.Read(topic) {
		if values[string(record.Key)] = string(record.Value); record.Value == nil {
			delete(values, string(record.Key))
		}
	}
	return values
}

func (c *chain) published(t *testing.T, topic string) []row {
	var rows []row
	for _, value := range c.latest(topic) {
		rows = append(rows, parseRow(t, value))
	}
	return rows
}

// difference describes how two sets of rows differ, or is empty. The key column names a row.
func difference(key string, got, want []row) string {
	if len(want) == 0 {
		return "PostgreSQL has no rows, so nothing is tested"
	}
	if len(got) != len(want) {
		return fmt.Sprintf("there are %d rows, and PostgreSQL has %d", len(got), len(want))
	}
	byKey := map[string]row{}
	for _, r := range got {
		byKey[r[key]] = r
	}
	problems := map[string]bool{}
	for _, wanted := range want {
		have := byKey[wanted[key]]
		if len(have) != len(wanted) {
			return fmt.Sprintf("the row with %s %s has %d columns, not %d", key, wanted[key], len(have), len(wanted))
		}
		for name, value := range wanted {
			if have[name] != value {
				problems[fmt.Sprintf("\n%s is %.120s, want %.120s (%s %s)", name, have[name], value, key, wanted[key])] = true
			}
		}
	}
	return strings.Join(slices.Sorted(maps.Keys(problems)), "")
}

// awaitRows waits until got gives PostgreSQL's answer to a query.
func (c *chain) awaitRows(t *testing.T, key, query string, got func() []row) {
	t.Helper()
	want := c.query(t, "", query)
	c.await(t, "PostgreSQL's answer", func() string { return difference(key, got(), want) })
	t.Logf("%d rows of %d columns are equal", len(want), len(want[0]))
}
