//go:build integration

package main

import (
	"encoding/json"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"viewd/internal/kafkatest"
)

// sharedDir holds a conformance suite and its data, which are kept apart from this repository.
const sharedDir = "../../../shared"

// debeziumCase is a log of a real database, the SQL over it, and the rows that its view must end with.
type debeziumCase struct {
	sql, view   string
	log, answer []string
}

// readDebeziumCase reads the suite's last case: SQL, then "< TOPIC FILE", then "= TOPIC ROWS".
func readDebeziumCase(t *testing.T) debeziumCase {
	if _, err := os.Stat(sharedDir); os.IsNotExist(err) {
		t.Skipf("%s, which holds the Debezium log and its answer, is absent", sharedDir)
	}
	suite, err := os.ReadFile(filepath.Join(sharedDir, "conform/cases/core.txt"))
	must(t, err)
	_, text, _ := strings.Cut(string(suite), "== debezium-orders-from-a-real-database\n")
	text, _, _ = strings.Cut(text, "\n== ")
	var c debeziumCase
	for line := range strings.Lines(text) {
		switch fields := strings.SplitN(strings.TrimSpace(line), " ", 3); fields[0] {
		case "#":
		case "<":
			log, err := os.ReadFile(filepath.Join(sharedDir, "data", fields[2]))
			must(t, err)
			c.log = slices.Collect(strings.Lines(string(log)))
		case "=":
			var rows []json.RawMessage
			must(t, json.Unmarshal([]byte(fields[2]), &rows))
			for _, row := range rows {
				c.view, c.answer = fields[1], append(c.answer, string(row))
			}
		default:
			c.sql += line
		}
	}
	if len(c.log) == 0 || len(c.answer) == 0 {
		t.Fatal("the suite has no such case, or it has changed its form")
	}
	slices.Sort(c.answer)
	return c
}

// fixture gives the case topics of its own, since a cluster may be shared.
func (c debeziumCase) fixture(t *testing.T) *fixture {
	f := newFixture(t, kafkatest.Brokers(t))
	f.Create(f.input, 1)
	write(t, f.dir, "views.sql", strings.NewReplacer(
		"WITH (", "WITH (topic = '"+f.input+"', ",
		"VIEW "+c.view+" AS", "VIEW "+c.view+" WITH (topic = '"+f.output+"', partitions = 3) AS",
	).Replace(c.sql))
	return f
}

func (f *fixture) kcat(stdin []string, args ...string) string {
	f.t.Helper()
	var stderr strings.Builder
	command := exec.CommandContext(f.t.Context(), "kcat", append([]string{"-b", strings.Join(f.brokers, ",")}, args...)...)
	command.Stdin, command.Stderr = strings.NewReader(strings.Join(stdin, "")), &stderr
	out, err := command.Output()
	if err != nil {
		f.t.Fatalf("kcat %q: %v\n%s", args, err, &stderr)
	}
	return string(out)
}

// rows folds the output topic into sorted rows, and fails on a record that changes nothing.
func (f *fixture) rows() []string {
	f.t.Helper()
	rows := map[string]string{}
	for _, record := range f.Read(f.output) {
		key, value := string(record.Key), string(record.Value)
		if rows[key] == value {
			f.t.Fatalf("the record at partition %d, offset %d changes nothing: %s %s", record.Partition, record.Offset, key, value)
		}
		if rows[key] = value; record.Value == nil {
			delete(rows, key)
		}
	}
	return slices.Sorted(maps.Values(rows))
}

func TestDebeziumLog(t *testing.T) {
	c := readDebeziumCase(t)
	f := c.fixture(t)
	f.kcat(c.log, "-P", "-t", f.input)
	viewd(t, "run", "--once", f.dir).exits(exitDone)
	equal(t, strings.Join(f.rows(), "\n"), strings.Join(c.answer, "\n"))
	equal(t, len(f.Read(f.output)), len(c.answer))
}

func TestDebeziumLogWithAKillHalfway(t *testing.T) {
	for name, interval := range map[string]string{"with checkpoints": "10ms", "without": "1h"} {
		t.Run(name, func(t *testing.T) {
			c := readDebeziumCase(t)
			f := c.fixture(t)
			config, err := os.ReadFile(filepath.Join(f.dir, "viewd.yaml"))
			must(t, err)
			write(t, f.dir, "viewd.yaml", string(config)+"state:\n  checkpoint_interval: "+interval+"\n")
			produce := func(lines []string) {
				for piece := range slices.Chunk(lines, 50) {
					f.kcat(piece, "-P", "-t", f.input)
				}
			}
			quarter, half := len(c.log)/4, len(c.log)/2
			first := spawn(t, "run", f.dir)
			first.awaitReady()
			produce(c.log[:quarter])
			first.await("some rows", func() bool { return len(f.rows()) > 0 })
			produce(c.log[quarter:half])
			must(t, first.child.Kill())
			first.exits(-1)

			second := spawn(t, "run", f.dir)
			second.awaitReady()
			produce(c.log[half:])
			second.await("the answer", func() bool { return slices.Equal(f.rows(), c.answer) })
			second.stop()
			second.exits(exitDone)
			viewd(t, "run", "--once", f.dir).exits(exitDone)
			equal(t, strings.Join(f.rows(), "\n"), strings.Join(c.answer, "\n"))
			t.Logf("%d messages gave %d records; the restart logged:\n%s", len(c.log), len(f.Read(f.output)), &second.stderr)
		})
	}
}

func TestKcatPipesIntoReplay(t *testing.T) {
	f := newFixture(t, kafkatest.Brokers(t))
	f.Create(f.input, 2)
	f.kcat([]string{`{"id":1}|{"g":"é\"","n":2}` + "\n", `{"id":2}|{"g":"b","n":3}` + "\n", `{"id":2}|` + "\n"}, "-P", "-t", f.input, "-K", "|", "-Z", "-H", "a=b")
	replay := begin(t, strings.NewReader(f.kcat(nil, "-C", "-J", "-e", "-t", f.input)), "replay", f.dir).exits(exitDone)
	equal(t, replay.stdout.String(), `{"topic":"`+f.output+`","key":{"g":"é\""},"payload":{"g":"é\"","n":2}}`+"\n"+`{"commit":true,"epoch":1,"now":"1970-01-01T00:00:00Z"}`+"\n")
}
