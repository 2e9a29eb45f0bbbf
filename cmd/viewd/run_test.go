package main

import (
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/twmb/franz-go/pkg/kmsg"

	"viewd/internal/kafkatest"
)

func fedFixture(t *testing.T, brokers []string) *fixture {
	f := newFixture(t, brokers)
	f.Create(f.input, 1)
	f.put(1, "2")
	f.put(2, "3")
	return f
}

func TestRunOnce(t *testing.T) {
	t.Parallel()
	f := fedFixture(t, kafkatest.Brokers(t))
	equal(t, viewd(t, "run", "--once", f.dir).exits(exitDone, "caught up").stdout.String(), "")
	f.put(1, "4")
	equal(t, viewd(t, "run", "--once", "--log-level", "warn", f.dir).exits(exitDone).stderr.String(), "")
	equal(t, f.published(), `{"g":"a","n":5} {"g":"a","n":7}`)
}

func TestBadMessageStopsAfterAllBeforeIt(t *testing.T) {
	t.Parallel()
	f := fedFixture(t, kafkatest.Brokers(t))
	f.put(3, `"many"`)
	f.put(4, "100")
	for range 2 {
		viewd(t, "run", f.dir).exits(exitFailed, `table "items" in topic `+f.input+`, partition 0, offset 2, column "n"`, "many", "dead_letter")
		equal(t, f.published(), `{"g":"a","n":5}`)
	}
}

func TestMissingInputTopic(t *testing.T) {
	t.Parallel()
	f := newFixture(t, kafkatest.Brokers(t))
	viewd(t, "run", f.dir).exits(exitFailed, "the input topic "+f.input, "does not exist")
}

func TestUnreachableBroker(t *testing.T) {
	t.Parallel()
	closed := occupy(t)
	must(t, closed.Close())
	address := closed.Addr().String()
	failing, waiting := viewd(t, "run", "--once", newFixture(t, []string{address}).dir), viewd(t, "run", newFixture(t, []string{address}).dir)
	contains(t, waiting.find(&waiting.stderr, `msg="waiting for Kafka" (.*)\n`), address, "refused")
	healthy, _ := waiting.get("/healthz")
	ready, _ := waiting.get("/readyz")
	equal(t, [2]int{healthy, ready}, [2]int{200, 503})
	waiting.stop()
	waiting.exits(exitDone)
	_, message, _ := strings.Cut(failing.exits(exitFailed).stderr.String(), "\nviewd: ")
	contains(t, message, address, "refused")
}

func TestSIGTERMCommitsAndARestartRepublishesNothing(t *testing.T) {
	t.Parallel()
	f := fedFixture(t, kafkatest.Brokers(t))
	first := spawn(t, "run", f.dir)
	first.awaitReady()
	_, metrics := first.get("/metrics")
	contains(t, metrics, "\ngo_gc_gogc_percent 50\n")
	first.stop()
	first.exits(exitDone, "msg=stopped")

	viewd(t, "run", "--once", f.dir).exits(exitDone, "resuming from a checkpoint")
	must(t, os.RemoveAll(filepath.Join(f.dir, "data")))
	viewd(t, "run", "--once", f.dir).exits(exitDone, "no checkpoint")
	equal(t, f.published(), `{"g":"a","n":5}`)
}

func TestSecondCopyFencesNobody(t *testing.T) {
	t.Parallel()
	f := fedFixture(t, kafkatest.Brokers(t))
	first := spawn(t, "run", f.dir)
	first.awaitReady()
	viewd(t, "run", f.dir).exits(exitFailed, filepath.Join(f.dir, "data"), "locked by another process")

	elsewhere := f.copy(first.httpAddress())
	viewd(t, "run", elsewhere).exits(exitFailed, first.httpAddress(), "already in use", "http.listen")

	f.put(3, "1")
	first.await("a correction", func() bool { return f.published() == `{"g":"a","n":5} {"g":"a","n":6}` })
	must(t, first.child.Signal(os.Interrupt))
	first.exits(exitDone)
}

func TestFencedProcessExits(t *testing.T) {
	t.Parallel()
	f := fedFixture(t, kafkatest.Brokers(t))
	first := viewd(t, "run", f.dir)
	first.awaitReady()
	viewd(t, "run", "--once", f.copy(freePort)).exits(exitDone)
	f.put(3, "1")
	first.exits(exitFailed, "taken over")
	equal(t, f.published(), `{"g":"a","n":5}`)
}

// copy returns another folder with the same pipeline, and no state.
func (f *fixture) copy(listen string) string {
	other := *f
	other.dir = f.t.TempDir()
	other.configure(listen)
	sql, err := os.ReadFile(filepath.Join(f.dir, "views.sql"))
	must(f.t, err)
	write(f.t, other.dir, "views.sql", string(sql))
	return other.dir
}

func TestMetricsAreServedAndDocumented(t *testing.T) {
	t.Parallel()
	f := fedFixture(t, kafkatest.Brokers(t))
	c := viewd(t, "run", f.dir)
	c.awaitReady()
	var metrics string
	c.await("the lag", func() bool {
		_, metrics = c.get("/metrics")
		return strings.Contains(metrics, "\nviewd_input_lag_offsets{")
	})
	contains(t, metrics, `viewd_input_messages_total{topic="`+f.input+`"} 2`, `viewd_output_records_total{view="sums"} 1`, "\ngo_memstats_mallocs_total ")
	manual, err := os.ReadFile("../../docs/operations.md")
	must(t, err)
	for _, match := range regexp.MustCompile(`# TYPE (viewd_\w+)`).FindAllStringSubmatch(metrics, -1) {
		contains(t, string(manual), "`"+match[1]+"`")
	}
}

func TestStuckCommitIsNotReadyAndYieldsToASecondSignal(t *testing.T) {
	t.Parallel()
	embedded := kafkatest.Embedded(t)
	f := fedFixture(t, []string{embedded.Addr()})
	var stuck atomic.Bool
	embedded.Cluster().ControlKey(int16(kmsg.EndTxn), func(kmsg.Request) (kmsg.Response, error, bool) {
		embedded.Cluster().KeepControl()
		stuck.Store(true)
		return nil, nil, true // never answered
	})
	c := spawn(t, "run", f.dir)
	c.await("the commit", stuck.Load)
	status, _ := c.get("/readyz")
	equal(t, status, http.StatusServiceUnavailable)
	c.stop()
	status, _ = c.get("/healthz")
	equal(t, status, http.StatusOK)
	must(t, c.child.Signal(os.Interrupt))
	c.exits(exitFailed, "second signal")
}
