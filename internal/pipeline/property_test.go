package pipeline

import (
	"errors"
	"flag"
	"hash/crc32"
	"math/rand/v2"
	"strconv"
	"testing"
	"time"

	"viewd/internal/dataflow"
	"viewd/internal/topic"
	"viewd/state"
)

var seeds = flag.Int("seeds", 12, "how many random histories to run")

// A seed fixes the input, the settings and the restarts. Where the epochs fall is left to timing.
func TestEveryCommitMatchesRecomputation(t *testing.T) {
	for seed := range *seeds {
		t.Run(strconv.Itoa(seed), func(t *testing.T) {
			t.Parallel()
			newTrial(t, uint64(seed)).run()
		})
	}
}

// trial is one random history of input and restarts.
type trial struct {
	t       *testing.T
	rng     *rand.Rand
	cluster *memCluster
	history *history
	auditor *auditor

	edition   edition
	colliding bool // stored batches depend on the hash, so it lasts as long as the store
	store     *state.Store
	log       *memLog
	process   *process
}

func newTrial(t *testing.T, seed uint64) *trial {
	tr := &trial{t: t, rng: rand.New(rand.NewPCG(seed, 0)), cluster: newMemCluster(seed)}
	tr.cluster.unsettled = pick(tr.rng, 0, 0.1, 0.3)
	tr.history = newHistory(tr.cluster, tr.rng)
	tr.auditor = newAuditor(t, tr.history)
	return tr
}

func pick[T any](rng *rand.Rand, choices ...T) T { return choices[rng.IntN(len(choices))] }

func (tr *trial) run() {
	tr.loseState()
	tr.write(tr.rng.IntN(10))
	tr.start()
	for range 8 {
		for range 1 + tr.rng.IntN(6) {
			if tr.write(1 + tr.rng.IntN(4)); tr.rng.IntN(3) > 0 {
				tr.settle()
			}
		}
		if tr.rng.IntN(3) == 0 {
			tr.restartPlainly()
			continue
		}
		pick(tr.rng, tr.stop, tr.crash, tr.crash, tr.overlap)()
		pick(tr.rng, tr.keep, tr.keep, tr.keep, tr.loseState, tr.edit)()
		tr.write(tr.rng.IntN(4))
		tr.start()
	}
	tr.restartPlainly()
	tr.stop()
}

func (tr *trial) write(runs int) {
	tr.cluster.do(func() {
		for range runs {
			tr.history.extend()
		}
		if tr.rng.IntN(4) > 0 {
			return
		}
		for name, t := range tr.cluster.topics {
			if t.compacted {
				tr.cluster.compact(name)
			}
		}
	})
}

func (tr *trial) start() {
	views, sql := tr.edition.views(), modelTablesSQL
	for _, view := range views {
		sql += view.sql()
	}
	tr.log = &memLog{memCluster: tr.cluster, onCommit: func(records []written, consumed topic.Offsets) { tr.auditor.audit(views, records, consumed) }}
	p := newQuick(compile(tr.t, modelName, sql), tr.log, tr.store)
	p.options.Workers = pick(tr.rng, 1, 2, 2, 3, 5)
	p.options.CommitInterval = pick(tr.rng, 0, 2*time.Millisecond)
	p.options.CheckpointInterval = pick(tr.rng, 0, 5*time.Millisecond, time.Hour)
	p.options.Memory = pick[int64](tr.rng, 0, 1, 4<<10, 1<<20)
	p.epochBytes = pick(tr.rng, 1, 10, 1000)
	budget, splitAt, eager, colliding := pick(tr.rng, 0, 1, 2, 7), pick(tr.rng, 0, 2, 4), pick(tr.rng, false, true), tr.colliding
	p.tune = func(config *dataflow.Config) {
		if config.WindowBudget, config.SplitAt, config.Pool.Eager = budget, splitAt, eager; colliding {
			config.Hash = func(key []byte) uint64 { return uint64(crc32.ChecksumIEEE(key)&1) << 63 }
		}
	}
	tr.process = launch(tr.t, p)
}

// settle waits until all the input is published.
func (tr *trial) settle() {
	tr.process.await("the input to be published", func() bool {
		tr.cluster.Lock()
		defer tr.cluster.Unlock()
		for _, name := range inputTopics() {
			for i, partition := range tr.cluster.topics[name].partitions {
				if tr.auditor.offsets[topic.Partition{Topic: name, Index: int32(i)}] < partition.end() {
					return false
				}
			}
		}
		return tr.process.Ready()
	})
}

// restartPlainly restarts without new input, which must publish nothing.
func (tr *trial) restartPlainly() {
	tr.settle()
	pick(tr.rng, tr.stop, tr.crash)()
	pick(tr.rng, tr.keep, tr.keep, tr.loseState)()
	var before, after int
	tr.cluster.do(func() { before = tr.cluster.commits })
	tr.start()
	tr.settle()
	if tr.cluster.do(func() { after = tr.cluster.commits }); after != before {
		tr.t.Fatalf("a restart without new input made %d commits", after-before)
	}
}

func (tr *trial) stop() { tr.process.stop() }

// crash ends the process with no further commit, and leaves whatever checkpoint it last took.
func (tr *trial) crash() {
	log := tr.log
	tr.process.await("a claim", func() (claimed bool) {
		tr.cluster.do(func() { claimed, log.crashed = log.claimed, log.claimed })
		return claimed
	})
	if err := tr.process.wait(); !errors.Is(err, errCrashed) {
		tr.t.Fatalf("a crashed pipeline ended with %v", err)
	}
}

// overlap lets a second process, with a folder of its own, take over from a running one.
func (tr *trial) overlap() {
	tr.process.await("the first process", tr.process.Ready)
	first := tr.process
	tr.write(2)
	tr.loseState()
	tr.start()
	tr.settle()
	tr.write(1)
	if err := first.wait(); !errors.Is(err, topic.ErrFenced) {
		tr.t.Fatalf("a replaced pipeline ended with %v", err)
	}
	tr.stop()
}

func (tr *trial) keep() {}

func (tr *trial) loseState() { tr.store, tr.colliding = openStore(tr.t), tr.rng.IntN(3) == 0 }

// edit changes one thing, so that a checkpoint must be set aside for that alone.
func (tr *trial) edit() {
	e := &tr.edition
	if flag := pick(tr.rng, nil, &e.renamed, &e.skips, &e.noEvents); flag != nil {
		*flag = !*flag
	} else {
		e.threshold = 3 - e.threshold
	}
}
