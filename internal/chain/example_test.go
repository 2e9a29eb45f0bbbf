//go:build integration

package chain

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

func (c *chain) exampleFile(name string) string {
	text, err := os.ReadFile(filepath.Join(repository, "examples/debezium", name))
	must(c.t, err)
	return string(text)
}

// exampleSQL is the example's tables and views on the default connector's topics, which it creates.
func (c *chain) exampleSQL() string {
	for _, table := range []string{"customers", "invoices"} {
		c.kafka.Create(c.topic("default")+".public."+table, 1)
	}
	return strings.NewReplacer("'pg.", "'"+c.topic("default")+".", "'billing.", "'"+c.topic("")).Replace(c.exampleFile("views.sql"))
}

// testExample holds the example's views to PostgreSQL, and what its fixture expects to both.
func (c *chain) testExample(t *testing.T) {
	for name, key := range map[string]string{"balances": "id", "receipts": "day"} {
		query := regexp.MustCompile(`VIEW ` + name + ` .* AS\n([^;]*);`).FindStringSubmatch(c.exampleFile("views.sql"))[1]
		c.awaitRows(t, key, query, func() []row { return c.published(t, c.topic(name)) })
		if problem := difference(key, c.fixtureRows(t, "billing."+name), c.query(t, "", query)); problem != "" {
			t.Errorf("the fixture of %s does not end in PostgreSQL's answer: %s", name, problem)
		}
	}
}

func (c *chain) fixtureRows(t *testing.T, topic string) []row {
	latest := map[string]string{}
	for line := range strings.Lines(c.exampleFile("tests/changes.out.jsonl")) {
		if record := parseRow(t, line); record["topic"] == `"`+topic+`"` {
			latest[record["key"]] = record["payload"]
		}
	}
	var rows []row
	for _, value := range latest {
		if value != "null" {
			rows = append(rows, parseRow(t, value))
		}
	}
	return rows
}
