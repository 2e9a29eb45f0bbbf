package oracle

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"viewd/internal/plan"
	"viewd/internal/row"
	"viewd/views"
)

// smallTables has one table for each way that rows can change.
const smallTables = `
CREATE TABLE single (id int PRIMARY KEY, a int, b bigint, n numeric, s text, f boolean, t timestamptz);
CREATE TABLE pair (a smallint, b int, c int, n numeric(4,1), s varchar(3), x float8, j jsonb, l int[], PRIMARY KEY (a, b));
CREATE TABLE log (a int, b int, s text, t timestamptz);
CREATE TABLE bag (a int, b bigint, n numeric, d date) WITH (envelope = 'diff');
`

// domains has the kind and the few JSON values of each column type in smallTables.
var domains = map[row.Kind]struct {
	kind   kind
	values []string
}{
	row.Int2:              {integer, []string{"0", "1", "2"}},
	row.Int4:              {integer, []string{"0", "1", "1", "2", "2", "3"}},
	row.Int8:              {bigint, []string{"-1", "0", "1", "2"}},
	row.Numeric:           {numeric, []string{"0", "1", "1.0", "1.5", "2.00", "-0.5"}},
	row.Float8:            {float, []string{"0", "0.5", "2", "-1.25"}},
	row.Text:              {text, []string{`"a"`, `"a"`, `"b"`, `""`, `"a,b"`, `"É"`}},
	row.Varchar:           {text, []string{`"a"`, `"b"`, `"B "`}},
	row.Boolean:           {boolean, []string{"true", "false"}},
	row.Date:              {date, []string{`"2029-12-31"`, `"2030-01-01"`, `"2030-01-31"`}},
	row.JSONB:             {jsonb, []string{`{"k":1}`, `{"k":[2],"s":"a"}`, `[1,2]`, `[]`, `2`}},
	row.ArrayOf(row.Int4): {integers, []string{`[1,2]`, `[]`, `[2,null,2]`, `[0]`}},
	row.Timestamptz: {timestamp, []string{
		`"2030-01-01T00:00:00Z"`, `"2030-01-01T00:01:00Z"`, `"2030-01-01T00:02:00Z"`, `"2030-01-01T00:03:30Z"`, `"2030-01-01T00:06:00Z"`,
	}},
}

// schema is a set of tables, as SQL and as viewd understands it.
type schema struct {
	sql       string
	tables    []*plan.Table
	relations []relation
}

func newSchema(tb testing.TB, sql string) *schema {
	tb.Helper()
	planned, err := views.Compile("oracle", views.File{Name: "tables.sql", Text: sql})
	if err != nil {
		tb.Fatal(err)
	}
	return &schema{sql, planned.Tables, each(planned.Tables, func(t *plan.Table) relation {
		return relation{
			sql: t.Name, key: append([]int(nil), t.Key...),
			kinds: each(t.Columns, func(c plan.TableColumn) kind { return domains[c.Type.Kind].kind }),
			names: each(t.Columns, func(c plan.TableColumn) string { return c.Name }),
		}
	})}
}

func (s *schema) index(table string) int {
	return slices.IndexFunc(s.tables, func(t *plan.Table) bool { return t.Name == table })
}

func (s *schema) relation(table string) relation { return s.relations[s.index(table)] }

// fields is a row as JSON values by column. A missing one is NULL.
type fields map[string]json.RawMessage

func (f fields) String() string {
	encoded, err := json.Marshal(f)
	if err != nil {
		panic(err)
	}
	return string(encoded)
}

// change puts a row, in place of any with its key, or deletes one.
type change struct {
	table  *plan.Table
	row    fields
	delete bool
}

// key names the row: its primary key, or else all of it.
func (c change) key() string {
	if len(c.table.Key) == 0 {
		return c.row.String()
	}
	key := fields{}
	for _, i := range c.table.Key {
		key[c.table.Columns[i].Name] = c.row[c.table.Columns[i].Name]
	}
	return key.String()
}

type epoch struct {
	changes []change
	now     time.Time
}

// contents is the rows that all tables hold, each as the change that put it.
type contents map[*plan.Table]map[string][]change

// apply reports whether the change had an effect. Shrinking leaves deletes that have none.
func (all contents) apply(c change) bool {
	if all[c.table] == nil {
		all[c.table] = map[string][]change{}
	}
	rows, key := all[c.table], c.key()
	switch {
	case c.delete && len(rows[key]) == 0:
		return false
	case c.delete:
		rows[key] = rows[key][1:]
	case c.table.Envelope.Keyed():
		rows[key] = []change{c}
	default:
		rows[key] = append(rows[key], c)
	}
	return true
}

func (all contents) rows(table *plan.Table) (rows []change) {
	for _, key := range slices.Sorted(maps.Keys(all[table])) {
		rows = append(rows, all[table][key]...)
	}
	return rows
}

// poison is a value on which some queries fail. Which rows an expression meets is up to
// the planner, so nothing is compared while a table holds it, and everything once it is gone.
const poison = "7777"

func (all contents) poisoned() bool {
	for table := range all {
		if slices.ContainsFunc(all.rows(table), func(c change) bool { return string(c.row["a"]) == poison }) {
			return true
		}
	}
	return false
}

func poisonedEpochs(history []epoch) []bool {
	held := contents{}
	return each(history, func(e epoch) bool {
		for _, c := range e.changes {
			held.apply(c)
		}
		return held.poisoned()
	})
}

// messages writes a history as the input of a replay.
func messages(history []epoch) string {
	var lines strings.Builder
	held := contents{}
	for _, e := range history {
		for _, c := range e.changes {
			if held.apply(c) {
				lines.WriteString(c.message())
			}
		}
		fmt.Fprintf(&lines, `{"commit":true,"now":%q}`+"\n", e.now.Format(time.RFC3339))
	}
	return lines.String()
}

func (c change) message() string {
	key, payload := "null", c.row.String()
	switch {
	case c.table.Envelope.Keyed() && c.delete:
		key, payload = c.key(), "null"
	case c.table.Envelope.Keyed():
		key = c.key()
	case c.table.Envelope == plan.Diff && c.delete:
		payload = `{"row":` + payload + `,"diff":-1}`
	case c.table.Envelope == plan.Diff:
		payload = `{"row":` + payload + `,"diff":1}`
	}
	return fmt.Sprintf(`{"topic":%q,"key":%s,"payload":%s}`+"\n", c.table.Topic, key, payload)
}
