//go:build integration && unix

package chaos

import (
	"context"
	"flag"
	"maps"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"

	"viewd/internal/kafkatest"
)

var (
	faultCount = flag.Int("faults", len(faults), "how many faults to inject; each kind comes once in each round")
	seed       = flag.Uint64("seed", 1, "picks the faults and the traffic")
)

// patience is far longer than any recovery should take, for the sake of loaded machines.
const patience = 3 * time.Minute

// storm is one run of the test.
type storm struct {
	t       *testing.T
	rng     *rand.Rand
	dir     string
	binary  string
	disks   [2]string
	cluster *cluster
	admin   *kadm.Client
	witness *witness
	active  *process
	lives   int
}

func TestBalancesStayExactThroughFaults(t *testing.T) {
	s := newStorm(t)
	open, closeBank := context.WithCancel(t.Context())
	var tl teller
	var working sync.WaitGroup
	t.Cleanup(working.Wait)
	producer := connect(t, s.cluster.addresses, kgo.UnknownTopicRetries(-1), kgo.MaxBufferedRecords(1<<20))
	working.Go(func() { tl.work(open, t, producer, rand.New(rand.NewPCG(*seed, 2))) })
	s.active = s.spawn(s.disks[0])
	s.awaitCommits()

	injected := s.injectFaults()
	s.awaitCommits()
	s.cluster.returning.Wait()
	closeBank()
	working.Wait()
	s.kill()
	s.exits(s.spawn(s.active.disk, "--once"), 0, "caught up")
	s.awaitAllRead()
	if output, err := exec.Command(s.binary, "verify", s.active.config).CombinedOutput(); err != nil {
		t.Errorf("viewd verify: %v\n%s", err, output)
	}

	history := s.witness.seen()
	books, err := audit(history)
	must(t, err)
	balances, err := books.balances()
	must(t, err)
	if !maps.Equal(balances, tl.balances()) || len(books.receipts) != len(tl.transfers) {
		t.Errorf("got %v with %d receipts, want %v with %d", balances, len(books.receipts), tl.balances(), len(tl.transfers))
	}
	t.Logf("%d transfers, %d commits, %d records and markers, %d processes, faults: %v", len(tl.transfers), books.commits, len(history), s.lives, injected)
}

func newStorm(t *testing.T) *storm {
	dir, err := os.MkdirTemp("", "chaos")
	must(t, err)
	t.Cleanup(func() {
		if t.Failed() {
			t.Logf("the logs are in %s", dir)
		} else {
			must(t, os.RemoveAll(dir))
		}
	})
	s := &storm{t: t, rng: rand.New(rand.NewPCG(*seed, 1)), dir: dir, binary: filepath.Join(dir, "viewd")}
	s.disks = [2]string{filepath.Join(dir, "disk-a"), filepath.Join(dir, "disk-b")}
	if output, err := exec.Command("go", "build", "-o", s.binary, "viewd/cmd/viewd").CombinedOutput(); err != nil {
		t.Fatalf("building viewd: %v\n%s", err, output)
	}
	s.cluster = startCluster(t, filepath.Join(dir, "kafka"))
	client := kafkatest.NewClient(t, s.cluster.addresses)
	client.Create("transfers", 3)
	client.Create("pledges", 3, "cleanup.policy=compact", "segment.ms=3000", "min.cleanable.dirty.ratio=0.01")
	s.admin, s.witness = client.Admin, watch(t, s.cluster.addresses)
	return s
}

func (s *storm) injectFaults() map[string]int {
	injected := map[string]int{}
	var round []int
	for i := range *faultCount {
		if len(round) == 0 {
			round = s.rng.Perm(len(faults))
		}
		next := faults[round[0]]
		round = round[1:]
		s.t.Logf("%s fault %d, at process %d and epoch %d: %s", time.Now().Format(time.TimeOnly), i+1, s.lives, s.witness.lastEpoch(), next.name)
		next.inject(s)
		injected[next.name]++
		// Some faults strike while the last one is still being recovered from.
		if s.rng.IntN(4) > 0 {
			s.awaitCommits()
		}
		s.sleep(400 * time.Millisecond)
	}
	return injected
}

func (s *storm) upTo(longest time.Duration) time.Duration {
	return time.Duration(s.rng.Int64N(int64(longest)))
}

// sleep takes the global generator, since how often it is called depends on timing.
func (s *storm) sleep(longest time.Duration) { time.Sleep(rand.N(longest)) }

func (s *storm) requireRunning() {
	s.t.Helper()
	if s.active.done() {
		s.t.Fatalf("viewd ended by itself, with %v:\n%s", s.active.command.ProcessState, s.active.log())
	}
}

// await polls for something that the active process must stay alive through.
func (s *storm) await(what string, done func() bool) {
	s.t.Helper()
	for deadline := time.Now().Add(patience); !done(); time.Sleep(10 * time.Millisecond) {
		if s.requireRunning(); time.Now().After(deadline) {
			s.t.Fatalf("gave up waiting for %s:\n%s", what, s.active.log())
		}
	}
}

func (s *storm) awaitCommits() {
	s.t.Helper()
	s.await("a start", s.active.caughtUp)
	from := s.witness.lastEpoch()
	s.await("commits", func() bool { return s.witness.lastEpoch() >= from+3 })
}

func (s *storm) exits(p *process, status int, says string) {
	s.t.Helper()
	select {
	case <-p.ended:
	case <-time.After(patience):
		s.t.Fatalf("viewd is still running, and should have said %q:\n%s", says, p.log())
	}
	if p.command.ProcessState.ExitCode() != status || !strings.Contains(p.log(), says) {
		s.t.Fatalf("viewd ended with %v, want status %d and %q:\n%s", p.command.ProcessState, status, says, p.log())
	}
}

func (s *storm) awaitAllRead() {
	for deadline := time.Now().Add(patience); ; time.Sleep(100 * time.Millisecond) {
		state, _ := s.transaction()
		ends, err := s.admin.ListEndOffsets(s.t.Context(), outputs...)
		read := strings.HasPrefix(state, "Complete") || state == "Empty"
		read = read && err == nil && ends.Error() == nil
		ends.Each(func(end kadm.ListedOffset) { read = read && s.witness.reached(end.Topic, end.Partition, end.Offset) })
		if read {
			return
		}
		if time.Now().After(deadline) {
			s.t.Fatalf("the consumer did not reach %v: %v", ends, err)
		}
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
