package main

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"viewd/internal/kafkatest"
)

// forge writes a record to the output that claims to be of the pipeline's first commit.
func (f *fixture) forge(key, value string) {
	record := kafkatest.Record(f.output, key, value)
	if record.Headers = []kgo.RecordHeader{{Key: "viewd", Value: []byte(f.name + "/1")}}; value == "" {
		record.Value = nil
	}
	f.Produce(record)
}

func TestVerifyBesideALivePipeline(t *testing.T) {
	t.Parallel()
	f, scratch := fedFixture(t, kafkatest.Brokers(t)), t.TempDir()
	service := spawn(t, "run", f.dir)
	service.awaitReady()
	epochs := map[string]bool{}
	for id := 0; len(epochs) < 3; {
		c := viewd(t, "verify", "--strict", "--temp-dir", scratch, f.dir)
		for ended := false; !ended; id++ {
			f.Produce(kafkatest.Record(f.input, fmt.Sprint(id%50), fmt.Sprintf(`{"g":"g%d","n":%d}`, id%7, id)))
			select {
			case <-c.ended:
				ended = true
			case <-time.After(2 * time.Millisecond):
			}
		}
		contains(t, c.exits(exitDone).stdout.String(), "sums (topic "+f.output+"): agrees, ")
		heading, _, _ := strings.Cut(c.stdout.String(), ",")
		epochs[heading] = true
	}
	_, metrics := service.get("/metrics")
	contains(t, metrics, "\nviewd_recoveries_total 0\n")
	service.stop()
	service.exits(exitDone)
	if left, err := os.ReadDir(scratch); err != nil || len(left) > 0 {
		t.Errorf("left %v behind, %v", left, err)
	}
}

func TestVerifyPrintsWhatWasTamperedWith(t *testing.T) {
	t.Parallel()
	f := fedFixture(t, kafkatest.Brokers(t))
	viewd(t, "verify", f.dir).exits(exitFailed, "has committed nothing")
	if topics, err := f.Admin.ListTopics(t.Context()); err != nil || topics.Has(f.output) || topics.Has("viewd."+f.name+".progress") {
		t.Fatalf("verify created a topic, or %v", err)
	}
	viewd(t, "run", "--once", f.dir).exits(exitDone)
	must(t, os.RemoveAll(filepath.Join(f.dir, "data")))
	f.AwaitMarkers()
	// report is all that follows the view's name, for a difference of one key at a time.
	report := func(status int, flags ...string) string {
		t.Helper()
		c := viewd(t, append([]string{"verify", f.dir}, flags...)...).exits(status)
		_, rest, _ := strings.Cut(c.stdout.String(), "(topic "+f.output+"): ")
		return rest
	}
	equal(t, report(exitDone), "agrees, 1 row\n")

	f.forge(`{"g":"a"}`, "{\"g\":\"a\",\"n\":\x1b[2J\n6}")
	equal(t, report(exitFailed), `DIFFERS: 0 missing, 0 extra, 1 different; the view has 1 row
  different {"g":"a"}
    view:  {"g":"a","n":5}
    topic: {"g":"a","n":\x1b[2J\n6}
`)
	f.forge(`{"g":"a"}`, "")
	equal(t, report(exitFailed), `DIFFERS: 1 missing, 0 extra, 0 different; the view has 1 row
  missing {"g":"a"}
    view:  {"g":"a","n":5}
`)
	f.forge(`{"g":"a"}`, `{"g":"a","n":5}`)
	f.Produce(kafkatest.Record(f.output, `{"g":"ü"}`, "{}"))
	equal(t, report(exitFailed), `DIFFERS: 0 missing, 1 extra, 0 different; 1 foreign record; the view has 1 row
  foreign record at partition 0, offset 5: it was not written by this pipeline
  extra {"g":"ü"}
    topic: {}
`)
	contains(t, report(exitFailed, "--limit", "0"), "row\n  and 2 more; --limit lists them\n")
	if _, err := os.Stat(filepath.Join(f.dir, "data")); err == nil {
		t.Error("verify made the state folder")
	}
}

func TestVerifyIsUnsureBehindAnOpenTransaction(t *testing.T) {
	t.Parallel()
	f := fedFixture(t, kafkatest.Brokers(t))
	service := viewd(t, "run", f.dir)
	service.awaitReady()
	open := f.Begin()
	open.Produce(kafkatest.Record(f.output, "k", "v"))
	f.put(3, "1")
	service.await("a second commit", func() bool { return len(f.Read("viewd."+f.name+".progress")) > 1 })
	c := viewd(t, "verify", "--wait", "100ms", f.dir).exits(exitDone)
	contains(t, c.stdout.String(), "unsure: 0 missing, 0 extra, 1 different", "an open transaction hides partition 0", "different (unsure)")
	viewd(t, "verify", "--wait", "100ms", "--strict", f.dir).exits(exitFailed, "could not be verified: 1 of 1")
	open.Abort()
	contains(t, viewd(t, "verify", f.dir).exits(exitDone).stdout.String(), "agrees")
	service.stop()
	service.exits(exitDone)
}

func TestVerifyMistakes(t *testing.T) {
	t.Parallel()
	f := newFixture(t, kafkatest.Brokers(t))
	viewd(t, "verify", filepath.Join(f.dir, "views.sql")).exits(exitMistake, "needs a viewd.yaml")
	viewd(t, "verify", "--limit", "-1", f.dir).exits(exitMistake, "--limit")
	viewd(t, "verify", "--temp-dir", filepath.Join(f.dir, "absent"), f.dir).exits(exitFailed, "--temp-dir")
	viewd(t, "verify", f.dir).exits(exitFailed, "the input topic "+f.input, "does not exist")
}
