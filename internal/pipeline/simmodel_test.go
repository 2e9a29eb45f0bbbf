package pipeline

import (
	"encoding/json"
	"fmt"
	"strings"
	"time"
)

const modelTablesSQL = `
CREATE TABLE items (id int PRIMARY KEY, team int, n int, due timestamptz) WITH (on_error = 'dead_letter');
CREATE TABLE teams (id int PRIMARY KEY, name text, size int) WITH (envelope = 'debezium', on_error = 'dead_letter');
CREATE TABLE events (team int, n int);
CREATE TABLE edges (src int, dst int) WITH (envelope = 'diff');
CREATE TABLE book (side int, level int, qty int, PRIMARY KEY (side, level)) WITH (delete_prefix = true);
`

const statsQuery = `SELECT team, count(*) AS size, sum(n) AS total, (avg(n) * 1000)::int AS mean,
	min(n) AS low, max(n) AS high, count(DISTINCT n) AS kinds FROM items GROUP BY team`

// tables is the model's input, on which plain Go recomputes each view.
type tables struct {
	items  map[int]item
	teams  map[int]team
	events [][2]int
	edges  map[[2]int]int
	book   map[[2]int]int
	clock  time.Time
}

type item struct {
	team int
	n    *int
	due  time.Time
}

type team struct {
	name string
	size int
}

func newTables() *tables {
	return &tables{items: map[int]item{}, teams: map[int]team{}, edges: map[[2]int]int{}, book: map[[2]int]int{}}
}

// tuple is a row, in values that encoding/json writes as viewd must.
type tuple []any

// modelView is a view in SQL and in Go. Its topic has its name.
type modelView struct {
	name, options, query string
	columns              string // with spaces between
	key                  int    // how many leading columns are the key; -1 without one
	envelope             string // empty for upsert
	skip, textKey        bool
	// rows leaves out the rows that fail, and reports whether any does.
	rows func(*tables) (rows []tuple, failing bool)
}

func (v *modelView) sql() string {
	options := "partitions = 2" + v.options
	if v.envelope != "" {
		options += ", envelope = " + v.envelope
	}
	if v.textKey {
		options += ", key_format = text"
	}
	if v.skip {
		options += ", on_error = 'skip'"
	}
	return fmt.Sprintf("CREATE MATERIALIZED VIEW %s WITH (%s) AS %s;\n", v.name, options, v.query)
}

func (v *modelView) object(values tuple) string {
	var fields []string
	for i, value := range values {
		encoded, _ := json.Marshal(value)
		fields = append(fields, fmt.Sprintf("%q:%s", strings.Fields(v.columns)[i], encoded))
	}
	return "{" + strings.Join(fields, ",") + "}"
}

// edition is the ways in which the views get edited.
type edition struct {
	threshold      int
	renamed, skips bool
	chosen         uint32 // a bit for each of allViews
}

func (e edition) views() (chosen []modelView) {
	for i, view := range e.allViews() {
		if e.chosen>>i&1 == 1 {
			chosen = append(chosen, view)
		}
	}
	return chosen
}

// sql has only the tables in use, so that they come and go with the views.
func (e edition) sql() string {
	var sql string
	for _, view := range e.views() {
		sql += view.sql()
	}
	if strings.Contains(sql, "FROM stats") && !strings.Contains(sql, "VIEW stats") {
		sql += "CREATE VIEW stats AS " + statsQuery + ";\n"
	}
	for table := range strings.Lines(strings.TrimSpace(modelTablesSQL)) {
		if name := strings.Fields(table)[2]; strings.Contains(sql, "FROM "+name) || strings.Contains(sql, "JOIN "+name) {
			sql += table
		}
	}
	return sql
}

func (e edition) allViews() []modelView {
	label := "n"
	if e.renamed {
		label = "amount"
	}
	large := fmt.Sprintf("SELECT id, n AS %s FROM items WHERE n > %d", label, e.threshold)
	const ratio, byName = "SELECT id, 12 / size AS share FROM teams", "SELECT name, id FROM teams"
	return []modelView{
		{name: "large", query: large, columns: "id " + label, key: 1, rows: e.large},
		{name: "large_diff", query: large, columns: "id " + label, key: 1, envelope: "diff", rows: e.large},
		{name: "large_events", query: large, columns: "id " + label, key: 1, envelope: "debezium", rows: e.large},
		{name: "ratio_events", query: ratio, columns: "id share", key: 1, envelope: "debezium", textKey: true, skip: e.skips, rows: ratios},
		{name: "joined", query: "SELECT i.id, t.name, i.n FROM items i JOIN teams t ON t.id = i.team", columns: "id name n", key: 1, rows: joined},
		{name: "stats", columns: "team size total mean low high kinds", key: 1, rows: stats, query: statsQuery},
		{name: "sizes", query: "SELECT size, count(*) AS teams FROM stats GROUP BY size", columns: "size teams", key: 1, rows: sizes},
		{name: "names", query: "SELECT DISTINCT name FROM teams", columns: "name", key: 1, textKey: true, rows: names},
		{name: "depth", query: "SELECT count(*) AS levels, max(qty) AS top FROM book", columns: "levels top", rows: depth},
		{name: "levels", query: "SELECT * FROM book", columns: "side level qty", key: 2, rows: levels},
		{name: "ratio", query: ratio, columns: "id share", key: 1, skip: e.skips, rows: ratios},
		{name: "ratio_diff", query: ratio, columns: "id share", key: 1, envelope: "diff", skip: !e.skips, rows: ratios},
		{name: "by_name", options: ", key = 'name'", query: byName, columns: "name id", key: 1, rows: teamsByName},
		{name: "reach", columns: "src dst", key: 2, rows: reach, query: `WITH RECURSIVE r (src, dst) AS
			(SELECT src, dst FROM edges UNION SELECT r.src, e.dst FROM r JOIN edges e ON e.src = r.dst) SELECT src, dst FROM r`},
		{name: "overdue", query: "SELECT id, team FROM items WHERE due <= now()", columns: "id team", key: 1, rows: overdue},
		{name: "both_kinds", query: "SELECT team, n FROM events UNION ALL SELECT team, n FROM items", columns: "team n", key: -1, envelope: "diff", rows: bothKinds},
		{name: "parities", query: fmt.Sprint("SELECT team, n % 2 AS odd FROM events WHERE n >= ", e.threshold), columns: "team odd", key: -1, envelope: "append", rows: e.parities},
		{name: "seen", query: "SELECT DISTINCT n FROM events", columns: "n", key: 1, envelope: "append", rows: seenNumbers},
		{name: "peaks", query: "SELECT e.team, max(e.n) AS peak FROM events e JOIN teams t ON t.id = e.team GROUP BY e.team", columns: "team peak", key: 1, rows: peaks},
	}
}
