package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestExamplesPassTheirFixtures(t *testing.T) {
	configs, err := filepath.Glob("../../examples/*/viewd.yaml")
	must(t, err)
	equal(t, len(configs) > 0, true)
	for _, config := range configs {
		contains(t, viewd(t, "test", config).exits(exitDone).stdout.String(), "ok ")
	}
}

const (
	oneRow       = `{"topic":"t","key":1,"payload":{"n":5}}` + "\n"
	oneRowOutput = `{"topic":"v","key":{},"payload":{"n":1}}` + "\n" + `{"commit":true,"epoch":1,"now":"1970-01-01T00:00:00Z"}` + "\n"
)

// withFixtures makes a folder of views.sql and of tests with these names and contents, and enters it.
func withFixtures(t *testing.T, files map[string]string) {
	t.Chdir(t.TempDir())
	write(t, ".", "views.sql", countSQL)
	for name, text := range files {
		must(t, os.MkdirAll("tests", 0o777))
		write(t, "tests", name, text)
	}
}

func expectedFile(t *testing.T, name string) string {
	text, err := os.ReadFile(filepath.Join("tests", name+expectedSuffix))
	must(t, err)
	return string(text)
}

func TestTestShowsRowsThatDiffer(t *testing.T) {
	withFixtures(t, map[string]string{
		"a.in.jsonl": oneRow, "a.out.jsonl": strings.Replace(oneRowOutput, `"n":1`, "\"n\":\"\u202e\"", 1),
		"b.in.jsonl": oneRow, "b.out.jsonl": oneRowOutput,
	})
	for _, path := range []string{".", "views.sql"} {
		equal(t, filepath.ToSlash(viewd(t, "test", path).exits(exitFailed, "1 of 2 fixtures failed").stdout.String()), `FAIL    tests/a
  epoch 1, topic v
    changed     {}
      expected  {"n":"\u202e"}
      got       {"n":1}
ok      tests/b
`)
	}
}

func TestUpdateWritesOnlyWhatDiffers(t *testing.T) {
	spaced := "\ufeff" + strings.NewReplacer(",", ", ", "\n", "\r\n\r\n").Replace(oneRowOutput)
	withFixtures(t, map[string]string{
		"new.in.jsonl":   oneRow,
		"stale.in.jsonl": oneRow, "stale.out.jsonl": `{"commit":true}`,
		"broken.in.jsonl": oneRow, "broken.out.jsonl": "<<<<<<<",
		"spaced.in.jsonl": oneRow, "spaced.out.jsonl": spaced,
	})
	equal(t, strings.Count(viewd(t, "test", "--update", ".").exits(exitDone).stdout.String(), "updated "), 3)
	for name, want := range map[string]string{"new": oneRowOutput, "stale": oneRowOutput, "broken": oneRowOutput, "spaced": spaced} {
		equal(t, expectedFile(t, name), want)
	}
	viewd(t, "test", ".").exits(exitDone)
}

func TestFixtureThatCannotBeReplayedFailsAndIsNotUpdated(t *testing.T) {
	for input, want := range map[string]string{
		oneRow + "{oops": "a.in.jsonl: line 2: ",
		`{"topic":"t","key":2,"payload":{"n":"many"}}`: `column "n"`,
		`{"topic":"misspelt","payload":{}}`:            "no message on a topic that a table reads",
	} {
		withFixtures(t, map[string]string{"a.in.jsonl": input, "a.out.jsonl": "\n"})
		contains(t, viewd(t, "test", "--update", ".").exits(exitFailed).stdout.String(), "FAIL ", want)
		equal(t, expectedFile(t, "a"), "\n")
	}
}

func TestMistakesInFixtures(t *testing.T) {
	for want, files := range map[string]map[string]string{
		"no fixtures":                                       nil,
		"viewd test --update writes it":                     {"a.in.jsonl": oneRow},
		`has no "b.in.jsonl"`:                               {"a.in.jsonl": oneRow, "a.out.jsonl": oneRowOutput, "b.out.jsonl": oneRowOutput},
		"a.out.jsonl:3:1: malformed JSON a":                 {"a.in.jsonl": oneRow, "a.out.jsonl": oneRowOutput + `{"topic`},
		"a.out.jsonl:3:1: expected a JSON object on a line": {"a.in.jsonl": oneRow, "a.out.jsonl": oneRowOutput + "{"},
	} {
		withFixtures(t, files)
		equal(t, viewd(t, "test", ".").exits(exitMistake, want).stdout.String(), "")
	}
}
