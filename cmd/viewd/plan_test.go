package main

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/twmb/franz-go/pkg/kadm"

	"viewd/internal/kafkatest"
	"viewd/internal/pipeline"
)

func TestPlanWorksBesideTheRunningPipeline(t *testing.T) {
	t.Parallel()
	f := fedFixture(t, kafkatest.Brokers(t))
	contains(t, viewd(t, "plan", f.dir).exits(exitDone).stdout.String(), "has committed nothing yet", "add  table items  from topic "+f.input)
	if _, err := os.Stat(filepath.Join(f.dir, "data")); err == nil {
		t.Error("plan made a state folder")
	}
	running := viewd(t, "run", f.dir)
	running.awaitReady()

	added := kafkatest.Name("added")
	write(t, f.dir, "more.sql", fmt.Sprintf("CREATE MATERIALIZED VIEW largest WITH (topic = '%s') AS SELECT max(n) FROM items;", added))
	equal(t, viewd(t, "plan", f.dir).exits(exitDone).stdout.String(), "pipeline "+f.name+`, against its commit 1

keep  table items
add   view largest  from the stored state of items
keep  view sums
`)
	var forecast pipeline.Forecast
	must(t, json.Unmarshal([]byte(viewd(t, "plan", "--json", f.dir).exits(exitDone).stdout.String()), &forecast))
	equal(t, fmt.Sprint(forecast.Views), fmt.Sprintf("[{largest %s add  [items] [] } {sums %s keep  [] [] }]", added, f.output))

	var first kadm.Offsets
	first.AddOffset(f.input, 0, 1, -1)
	deleted, err := f.Admin.DeleteRecords(t.Context(), first)
	must(t, err)
	must(t, deleted.Error())
	viewd(t, "plan", f.dir).exits(exitDone)
	contains(t, viewd(t, "plan", "--no-state", f.dir).exits(exitFailed, "would be refused").stdout.String(), "refuse", "retention removed offsets 0 to 0", "viewd reset")

	topics, err := f.Admin.ListTopics(t.Context())
	must(t, err)
	equal(t, topics.Has(added), false)
	f.put(1, "4")
	running.await("a commit, as it was not fenced", func() bool { return f.published() == `{"g":"a","n":5} {"g":"a","n":7}` })
}

func TestPlanNeedsAConfiguration(t *testing.T) {
	t.Parallel()
	viewd(t, "plan", write(t, t.TempDir(), "views.sql", "CREATE TABLE t (n int);")).exits(exitMistake, "needs a viewd.yaml")
}
