package oracle

import (
	"fmt"
	"os"
	"strings"
	"testing"
	"time"
)

// finding is a query with a history of smallTables, and PostgreSQL's answer.
type finding struct {
	trial
	query string
	want  answer
}

// String writes a finding as testdata/findings.txt has it.
func (f finding) String() string {
	lines := []string{"query " + f.query, "columns " + f.want.columns}
	for i, e := range f.history {
		for _, c := range e.changes {
			verb := "put"
			if c.delete {
				verb = "delete"
			}
			lines = append(lines, fmt.Sprintf("%s %s %s", verb, c.table.Name, c.row))
		}
		lines = append(lines, fmt.Sprintf("commit %s [%s]", e.now.Format(time.RFC3339), list(f.want.epochs[i])))
	}
	return strings.Join(lines, "\n")
}

func readFile(t *testing.T, path string) string {
	t.Helper()
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func readFindings(t *testing.T) (findings []*finding) {
	t.Helper()
	tables := newSchema(t, smallTables)
	var f *finding
	var changes []change
	for line := range strings.Lines(readFile(t, "testdata/findings.txt")) {
		verb, rest, _ := strings.Cut(strings.TrimSpace(line), " ")
		switch word, value, _ := strings.Cut(rest, " "); verb {
		case "", "#":
		case "query":
			f = &finding{trial: trial{schema: tables, workers: 1}, query: rest}
			findings = append(findings, f)
		case "columns":
			f.want.columns = rest
		case "put", "delete":
			changes = append(changes, change{tables.tables[tables.index(word)], decode[fields]([]byte(value)), verb == "delete"})
		case "commit":
			now, err := time.Parse(time.RFC3339, word)
			if err != nil {
				t.Fatal(err)
			}
			f.history, f.want.epochs, changes = append(f.history, epoch{changes, now}), append(f.want.epochs, f.rowsOf(value)), nil
		default:
			t.Fatalf("cannot read %q", line)
		}
	}
	return findings
}

func TestFindings(t *testing.T) {
	for _, f := range readFindings(t) {
		for f.workers = 1; f.workers <= 2; f.workers++ {
			if got := f.check([]string{f.query}, []answer{f.want})[0]; got.class != "" {
				t.Errorf("%s\nwith %d workers: %s: %s", f, f.workers, got.class, got.detail)
			}
		}
	}
}

func TestDifferencesAreNoticed(t *testing.T) {
	tables := newSchema(t, smallTables)
	put := change{table: tables.tables[tables.index("log")], row: decode[fields]([]byte(`{"a":0}`))}
	twice := trial{schema: tables, history: []epoch{{changes: []change{put, put}}}, workers: 1}
	want := answer{"a integer", [][]string{{`{"a":0}`, `{"a":0}`}}}
	for query, class := range map[string]string{
		"SELECT a FROM log":          "",
		"SELECT DISTINCT a FROM log": "wrong rows",
		"SELECT a::bigint FROM log":  "wrong columns",
		"SELECT 1 / a AS a FROM log": "raised an error",
		"SELECT nothing FROM log":    "refused",
	} {
		got := twice.check([]string{"SELECT a FROM log", query}, []answer{want, want})
		if got[0].class != "" || got[1].class != class {
			t.Errorf("%s: got %q, want only %q", query, got, class)
		}
	}
}
