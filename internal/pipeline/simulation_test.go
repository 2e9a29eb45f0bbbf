package pipeline

import (
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"runtime"
	"runtime/debug"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"testing/cryptotest"
	"testing/synctest"
	"time"

	"viewd/internal/blob/blobtest"
	"viewd/internal/plan"
	"viewd/internal/statefs/faultfs"
)

var (
	seeds        = flag.Int("seeds", everyFaultWithin, "how many histories to simulate")
	firstSeed    = flag.Uint64("seed", 0, "the first of them")
	mostFailures = flag.Int("failures", 1, "how many of them may fail before the rest are skipped")
)

// everyFaultWithin is a number of seeds that is sure to have every fault and every remedy.
const everyFaultWithin = 300

// The real pipeline runs over a log, disks and a bucket that fail, on a virtual clock, and
// every commit is held to the four promises. A seed decides all that happens.
func TestSimulation(t *testing.T) { onVirtualTime(t, simulateSeeds) }

func simulateSeeds(t *testing.T) {
	tally, failures := map[string]int{}, 0
	for seed := *firstSeed; seed < *firstSeed+uint64(*seeds); seed++ {
		s := simulate(t, seed)
		for what, count := range s.tally {
			tally[what] += count
		}
		if !s.failed() {
			continue
		}
		if *seeds == 1 {
			fmt.Println(strings.Join(s.trace, "\n"))
		}
		fmt.Printf("seed %d: %s\nto see its history: go test ./internal/pipeline -run 'TestSimulation$' -seed %d -seeds 1\n", seed, s.failure, seed)
		if failures++; failures == *mostFailures {
			break
		}
	}
	if failures > 0 {
		t.Fatalf("%d seeds failed", failures)
	}
	for _, what := range slices.Sorted(maps.Keys(tally)) {
		t.Logf("%8d %s", tally[what], what)
	}
	for _, what := range expectedEvents() {
		if *firstSeed == 0 && *seeds >= everyFaultWithin && tally[what] == 0 {
			t.Errorf("no history had: %s", what)
		}
	}
}

func TestSimulationReplays(t *testing.T) { onVirtualTime(t, simulateTwice) }

func simulateTwice(t *testing.T) {
	for seed := *firstSeed; seed < *firstSeed+uint64(*seeds/15+1); seed++ {
		first, again := simulate(t, seed).trace, simulate(t, seed).trace
		for i, line := range first {
			if i >= len(again) || again[i] != line {
				t.Fatalf("seed %d went on from\n%s\nwith\n%s\nand then with\n%s", seed, strings.Join(first[max(0, i-20):i], "\n"), line, again[min(i, len(again)-1)])
			}
		}
	}
}

// simulation is one history.
type simulation struct {
	t       *testing.T
	seed    uint64
	rng     *rand.Rand
	began   time.Time
	cluster *memCluster
	bucket  *blobtest.Memory // nil for no remote checkpoints
	history *history
	auditor *auditor

	// What holds for the whole history.
	unsettled float64 // the share of commits whose answer is lost
	maxSkew   time.Duration
	hasty     bool // tombstones expire, or clocks go back by more than a checkpoint's age
	diskless  bool
	colliding bool

	edition      edition
	editions     []edition // the earlier ones
	plans        map[string]*plan.Pipeline
	pods         []*pod // those that have not been seen to end; the last is the newest
	started      int
	oldDisks     []*faultfs.Disk
	incarnations map[string]*memTopic // every input that there has been, by id
	// upsetAt and upsetClaim are the last epoch and claim before something that may cost a checkpoint its use.
	upsetAt    uint64
	upsetClaim int
	pending    sync.WaitGroup

	mu      sync.Mutex
	trace   []string
	tally   map[string]int
	failure string
}

// onVirtualTime runs a test in a bubble. Pebble pools objects with channels, which may not
// cross its edge, and it takes two collections to empty a pool.
func onVirtualTime(t *testing.T, test func(*testing.T)) {
	if raceDetector {
		t.Skip("the simulation's own goroutines are ordered by the virtual clock, which the race detector cannot see")
	}
	emptyPools := func() { runtime.GC(); runtime.GC() }
	emptyPools()
	defer emptyPools()
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1)) // the clock lets little run at once, so more threads would only spin
	synctest.Test(t, test)
}

func simulate(t *testing.T, seed uint64) *simulation {
	// The store sweeps by what has been collected, so collections come only between histories.
	defer debug.SetGCPercent(debug.SetGCPercent(-1))
	if seed%4 == 0 {
		runtime.GC()
	}
	cryptotest.SetGlobalRandom(t, seed)
	s := &simulation{
		t: t, seed: seed, rng: rand.New(rand.NewPCG(seed, 0)), began: time.Now(), cluster: newMemCluster(seed),
		plans: map[string]*plan.Pipeline{}, incarnations: map[string]*memTopic{}, tally: map[string]int{},
	}
	s.setUp()
	s.run()
	for _, p := range s.pods {
		s.kill(p)
	}
	s.pending.Wait()
	return s
}

// now is the true time. Every history begins at noon, whichever came before it.
func (s *simulation) now() time.Time { return noon.Add(time.Since(s.began)) }

func (s *simulation) setUp() {
	s.unsettled, s.diskless, s.colliding = pick(s.rng, 0, 0, 0.05, 0.2), s.chance(0.1), s.chance(0.2)
	switch s.rng.IntN(5) {
	case 0, 1:
		s.hasty, s.cluster.tombstoneLife, s.maxSkew = true, 400*time.Millisecond, 40*time.Millisecond
	case 2:
		s.hasty, s.maxSkew = true, time.Second
	}
	if s.chance(0.25) {
		s.bucket = new(blobtest.Memory)
	}
	s.history, s.auditor = newHistory(s.cluster, s.rng, s.now), newAuditor(s)
	for _, t := range s.cluster.topics {
		s.incarnations[t.id] = t
	}
	for range 1 + s.rng.IntN(4) {
		s.edition.chosen |= s.someView()
	}
}

func (s *simulation) run() {
	s.write(s.rng.IntN(6))
	s.launch(s.newDisk())
	for range 9 {
		if s.failed() {
			return
		}
		s.act()
		s.write(s.rng.IntN(3))
		s.wait(s.upTo(pick(s.rng, 2*time.Millisecond, 30*time.Millisecond)))
	}
	s.restartPlainly()
}

func (s *simulation) compile(sql string) *plan.Pipeline {
	if s.plans[sql] == nil {
		s.plans[sql] = compile(s.t, modelName, sql)
	}
	return s.plans[sql]
}

func (s *simulation) someView() uint32 { return 1 << s.rng.IntN(len(s.edition.allViews())) }

func (s *simulation) chance(share float64) bool { return s.rng.Float64() < share }

func (s *simulation) upTo(most time.Duration) time.Duration {
	return time.Duration(s.rng.Int64N(int64(most) + 1))
}

func (s *simulation) later(after time.Duration, do func()) {
	s.pending.Go(func() {
		time.Sleep(after + 1)
		do()
	})
}

func (s *simulation) idOf(name string) string {
	if t := s.cluster.topics[name]; t != nil {
		return t.id
	}
	return "none"
}

func (s *simulation) notef(format string, args ...any) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.failure == "" {
		s.trace = append(s.trace, strconv.FormatInt(time.Since(s.began).Microseconds(), 10)+" "+fmt.Sprintf(format, args...))
	}
}

func (s *simulation) count(what string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.tally[what]++
}

// fault notes and counts something that is done to the pipeline, and to which topic or pod.
func (s *simulation) fault(what string, to ...any) {
	s.count(what)
	s.notef("%s %v", what, to)
}

func (s *simulation) failf(format string, args ...any) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.failure == "" {
		s.failure = fmt.Sprintf(format, args...)
	}
}

func (s *simulation) failed() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.failure != ""
}
