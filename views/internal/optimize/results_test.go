package optimize_test

import (
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"viewd/internal/dataflow"
	"viewd/internal/dataflow/flowtest"
)

// result is a case in testdata/*.txt: a line "== title", a query, a line "--", and
// then in order the rows that it gives after all of changes.tsv, or its error.
type result struct{ title, query, want string }

// change is a line of changes.tsv. Without a value it is a delete.
type change struct{ table, key, value string }

func read(tb testing.TB, path string) string {
	tb.Helper()
	data, err := os.ReadFile(path)
	if err != nil {
		tb.Fatal(err)
	}
	return string(data)
}

func readResults(t *testing.T) map[string][]result {
	t.Helper()
	paths, err := filepath.Glob("testdata/*.txt")
	if err != nil || len(paths) == 0 {
		t.Fatalf("no cases: %v", err)
	}
	files := map[string][]result{}
	for _, path := range paths {
		for _, text := range strings.Split("\n"+read(t, path), "\n== ")[1:] {
			input, want, _ := strings.Cut(text, "\n--\n")
			title, query, _ := strings.Cut(strings.TrimSpace(input), "\n")
			files[path] = append(files[path], result{title, query, strings.TrimSpace(want)})
		}
	}
	return files
}

func readChanges(t *testing.T) (changes []change) {
	t.Helper()
	for line := range strings.Lines(read(t, "testdata/changes.tsv")) {
		fields := append(strings.Split(strings.TrimSpace(line), "\t"), "")
		changes = append(changes, change{fields[0], fields[1], fields[2]})
	}
	return changes
}

func TestResults(t *testing.T) {
	schema, changes := read(t, "testdata/schema.sql"), readChanges(t)
	for path, results := range readResults(t) {
		for _, r := range results {
			t.Run(filepath.Base(path)+"/"+r.title, func(t *testing.T) {
				flow := flowtest.New(t, schema+"CREATE MATERIALIZED VIEW v WITH (envelope = 'diff') AS "+r.query, dataflow.Config{})
				for _, c := range changes {
					flow.Send(c.table, c.key, c.value)
					flow.Step()
				}
				if got := outcome(t, flow); got != r.want {
					t.Errorf("%s\ngot:\n%s\nwant:\n%s", r.query, got, r.want)
				}
			})
		}
	}
}

func outcome(t *testing.T, flow *flowtest.Flow) string {
	t.Helper()
	if view := flow.View("v"); view.Errors() > 0 {
		return "error: " + view.SomeError()
	}
	var lines []string
	rows := flow.Rows("v")
	for _, line := range slices.Sorted(maps.Keys(rows)) {
		if rows[line] < 0 {
			t.Fatalf("the row %s is there %d times", line, rows[line])
		}
		lines = append(lines, slices.Repeat([]string{line}, int(rows[line]))...)
	}
	return strings.Join(lines, "\n")
}
