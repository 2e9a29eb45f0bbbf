package pipeline

import (
	"encoding/json"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"
)

const modelTablesSQL = `
CREATE TABLE items (id int PRIMARY KEY, team int, n int) WITH (on_error = 'dead_letter');
CREATE TABLE teams (id int PRIMARY KEY, name text, size int) WITH (envelope = 'debezium', on_error = 'dead_letter');
CREATE TABLE events (team int, n int);
CREATE TABLE edges (src int, dst int) WITH (envelope = 'diff');
CREATE TABLE book (side int, level int, qty int, PRIMARY KEY (side, level)) WITH (delete_prefix = true);
`

// tables is the model's input, on which plain Go recomputes each view.
type tables struct {
	items  map[int]item
	teams  map[int]team
	events [][2]int
	edges  map[[2]int]int
	book   map[[2]int]int
}

type item struct {
	team int
	n    *int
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
	options := "partitions = 3" + v.options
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
	threshold                int
	renamed, skips, noEvents bool
}

func (e edition) views() []modelView {
	label := "n"
	if e.renamed {
		label = "amount"
	}
	large := fmt.Sprintf("SELECT id, n AS %s FROM items WHERE n > %d", label, e.threshold)
	const ratio, byName = "SELECT id, 12 / size AS share FROM teams", "SELECT name, id FROM teams"
	all := []modelView{
		{name: "large", query: large, columns: "id " + label, key: 1, rows: e.large},
		{name: "large_diff", query: large, columns: "id " + label, key: 1, envelope: "diff", rows: e.large},
		{name: "large_events", query: large, columns: "id " + label, key: 1, envelope: "debezium", rows: e.large},
		{name: "ratio_events", query: ratio, columns: "id share", key: 1, envelope: "debezium", textKey: true, skip: e.skips, rows: ratios},
		{name: "joined", query: "SELECT i.id, t.name, i.n FROM items i JOIN teams t ON t.id = i.team", columns: "id name n", key: 1, rows: joined},
		{name: "stats", columns: "team size total mean low high kinds", key: 1, rows: stats, query: `SELECT team, count(*) AS size, sum(n) AS total,
			(avg(n) * 1000)::int AS mean, min(n) AS low, max(n) AS high, count(DISTINCT n) AS kinds FROM items GROUP BY team`},
		{name: "sizes", query: "SELECT size, count(*) AS teams FROM stats GROUP BY size", columns: "size teams", key: 1, rows: sizes},
		{name: "names", query: "SELECT DISTINCT name FROM teams", columns: "name", key: 1, textKey: true, rows: names},
		{name: "depth", query: "SELECT count(*) AS levels, max(qty) AS top FROM book", columns: "levels top", rows: depth},
		{name: "levels", query: "SELECT * FROM book", columns: "side level qty", key: 2, rows: levels},
		{name: "ratio", query: ratio, columns: "id share", key: 1, skip: e.skips, rows: ratios},
		{name: "ratio_diff", query: ratio, columns: "id share", key: 1, envelope: "diff", skip: !e.skips, rows: ratios},
		{name: "by_name", options: ", key = 'name'", query: byName, columns: "name id", key: 1, rows: teamsByName},
		{name: "reach", columns: "src dst", key: 2, rows: reach, query: `WITH RECURSIVE r (src, dst) AS
			(SELECT src, dst FROM edges UNION SELECT r.src, e.dst FROM r JOIN edges e ON e.src = r.dst) SELECT src, dst FROM r`},
	}
	if e.noEvents {
		return all
	}
	return append(all,
		modelView{name: "both_kinds", query: "SELECT team, n FROM events UNION ALL SELECT team, n FROM items", columns: "team n", key: -1, envelope: "diff", rows: bothKinds},
		modelView{name: "parities", query: "SELECT team, n % 2 AS odd FROM events", columns: "team odd", key: -1, envelope: "append", rows: parities},
		modelView{name: "seen", query: "SELECT DISTINCT n FROM events", columns: "n", key: 1, envelope: "append", rows: seenNumbers},
		modelView{name: "peaks", query: "SELECT e.team, max(e.n) AS peak FROM events e JOIN teams t ON t.id = e.team GROUP BY e.team", columns: "team peak", key: 1, rows: peaks})
}

func (e edition) large(t *tables) (rows []tuple, _ bool) {
	for id, it := range t.items {
		if it.n != nil && *it.n > e.threshold {
			rows = append(rows, tuple{id, it.n})
		}
	}
	return rows, false
}

func joined(t *tables) (rows []tuple, _ bool) {
	for id, it := range t.items {
		if team, ok := t.teams[it.team]; ok {
			rows = append(rows, tuple{id, team.name, it.n})
		}
	}
	return rows, false
}

func stats(t *tables) (rows []tuple, _ bool) {
	counts, values := map[int]int{}, map[int][]int{}
	for _, it := range t.items {
		if counts[it.team]++; it.n != nil {
			values[it.team] = append(values[it.team], *it.n)
		}
	}
	for team, count := range counts {
		row := tuple{team, count, nil, nil, nil, nil, 0}
		if ns := slices.Sorted(slices.Values(values[team])); len(ns) > 0 {
			sum := 0
			for _, n := range ns {
				sum += n
			}
			row = tuple{team, count, sum, int(math.Round(float64(sum*1000) / float64(len(ns)))), ns[0], ns[len(ns)-1]}
			row = append(row, len(slices.Compact(ns)))
		}
		rows = append(rows, row)
	}
	return rows, false
}

func sizes(t *tables) (rows []tuple, _ bool) {
	teams, _ := stats(t)
	counts := map[int]int{}
	for _, row := range teams {
		counts[row[1].(int)]++
	}
	for size, count := range counts {
		rows = append(rows, tuple{size, count})
	}
	return rows, false
}

func names(t *tables) (rows []tuple, _ bool) {
	seen := map[string]bool{}
	for _, team := range t.teams {
		if !seen[team.name] {
			seen[team.name], rows = true, append(rows, tuple{team.name})
		}
	}
	return rows, false
}

func depth(t *tables) ([]tuple, bool) {
	if len(t.book) == 0 {
		return []tuple{{0, nil}}, false
	}
	return []tuple{{len(t.book), slices.Max(slices.Collect(maps.Values(t.book)))}}, false
}

func levels(t *tables) (rows []tuple, _ bool) {
	for key, qty := range t.book {
		rows = append(rows, tuple{key[0], key[1], qty})
	}
	return rows, false
}

func ratios(t *tables) (rows []tuple, failing bool) {
	for id, team := range t.teams {
		if team.size == 0 {
			failing = true
		} else {
			rows = append(rows, tuple{id, 12 / team.size})
		}
	}
	return rows, failing
}

func teamsByName(t *tables) (rows []tuple, failing bool) {
	for id, team := range t.teams {
		rows = append(rows, tuple{team.name, id})
	}
	distinct, _ := names(t)
	return rows, len(distinct) < len(rows)
}

func reach(t *tables) (rows []tuple, _ bool) {
	paths := maps.Clone(t.edges)
	for known := 0; known < len(paths); {
		known = len(paths)
		for path := range maps.Clone(paths) {
			for edge := range t.edges {
				if edge[0] == path[1] {
					paths[[2]int{path[0], edge[1]}] = 1
				}
			}
		}
	}
	for path := range paths {
		rows = append(rows, tuple{path[0], path[1]})
	}
	return rows, false
}

func bothKinds(t *tables) (rows []tuple, _ bool) {
	for _, event := range t.events {
		rows = append(rows, tuple{event[0], event[1]})
	}
	for _, it := range t.items {
		rows = append(rows, tuple{it.team, it.n})
	}
	return rows, false
}

func parities(t *tables) (rows []tuple, _ bool) {
	for _, event := range t.events {
		rows = append(rows, tuple{event[0], event[1] % 2})
	}
	return rows, false
}

func seenNumbers(t *tables) (rows []tuple, _ bool) {
	numbers := map[int]bool{}
	for _, event := range t.events {
		numbers[event[1]] = true
	}
	for n := range numbers {
		rows = append(rows, tuple{n})
	}
	return rows, false
}

func peaks(t *tables) (rows []tuple, _ bool) {
	highest := map[int]int{}
	for _, event := range t.events {
		if _, ok := t.teams[event[0]]; ok {
			highest[event[0]] = max(highest[event[0]], event[1])
		}
	}
	for team, peak := range highest {
		rows = append(rows, tuple{team, peak})
	}
	return rows, false
}
