package pipeline

import (
	"fmt"
	"slices"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"

	"viewd/internal/statetest"
)

// Its state is a few megabytes, so that spilled batches are files, and reading them reads the disk.
const wideSQL = `CREATE TABLE a (id int PRIMARY KEY, n int, pad text); CREATE TABLE b (n int);
	CREATE MATERIALIZED VIEW v AS SELECT sum(n * length(pad)) AS total FROM a;
	CREATE MATERIALIZED VIEW w WITH (partitions = 1) AS SELECT * FROM a;`

func TestDiskFailureUnderSpilledStateIsAnErrorAndPublishesNothingWrong(t *testing.T) {
	const count, width = 64, 24 << 10
	pad, failed := strings.Repeat("x", width), map[bool]int{}
	for round := range 10 {
		s, onWrite := newScenario(t), round%2 == 0
		var countdown atomic.Int64
		store := statetest.Open(t, func(path string, write bool) error {
			// A failed log leaves Pebble's goroutines parked, which the leak check would report.
			if write == onWrite && (strings.HasSuffix(path, ".sst") || strings.HasSuffix(path, ".tmp")) && countdown.Add(-1) == 0 {
				return syscall.ENOSPC
			}
			return nil
		})
		run := func() error {
			p := s.pipeline(wideSQL, store)
			p.options.Memory, p.options.Workers = 1, 1
			return runToEnd(t, p)
		}
		for id := range count {
			s.put("a", fmt.Sprintf(`{"id":%d,"n":1,"pad":%q}`, id, pad))
		}
		countdown.Store(int64(1 + round*round))
		err := run()
		if countdown.Store(0); err != nil {
			failed[onWrite]++
			wantError(t, err, "state folder", syscall.ENOSPC.Error())
			wantNoError(t, store.Reset())
			wantNoError(t, run())
		}
		s.wantTotals(count * width)
		if rows := s.values("w"); len(slices.Compact(slices.Sorted(slices.Values(rows)))) != count || len(rows) != count {
			t.Fatalf("round %d published %d rows", round, len(rows))
		}
	}
	if failed[true] == 0 || failed[false] == 0 {
		t.Errorf("%d writes and %d reads failed a run", failed[true], failed[false])
	}
}

func TestEpochsShrinkWithTheMemory(t *testing.T) {
	for memory, want := range map[int64]int{0: 32 << 20, 1: 2 << 20, 128 << 20: 8 << 20, 64 << 30: 32 << 20} {
		if got := EpochBytes(memory); got != want {
			t.Errorf("under %d bytes an epoch takes %d, want %d", memory, got, want)
		}
	}
}

// Each view may keep a share of the budget unsorted, so many views together could exceed it.
func TestWhatAStartReadsOfEachOutputIsCounted(t *testing.T) {
	const count, width = 8, 1 << 10
	s := newScenario(t)
	for id := range count {
		s.put("a", fmt.Sprintf(`{"id":%d,"n":1,"pad":%q}`, id, strings.Repeat("x", width)))
	}
	wantNoError(t, s.run(wideSQL, nil))
	p := s.pipeline(wideSQL, statetest.Open(t, nil))
	p.options.Memory = 1 << 30
	r, err := p.start(t.Context())
	if wantNoError(t, err); r.engine.size() < count*width {
		t.Errorf("the budget counts %d bytes, having read %d", r.engine.size(), count*width)
	}
}
