package state

import (
	"io"
	"math/rand/v2"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/cockroachdb/pebble/v2/vfs"
	"github.com/cockroachdb/pebble/v2/vfs/errorfs"
)

// succession is two checkpoints. The second keeps, drops and adds a batch of each kind.
func succession() (old, next saved) {
	keptLarge, keptSmall := newBatch('a', large), newBatch('b', small)
	return checkpointOf(1, keptLarge, keptSmall, newBatch('c', large), newBatch('d', small)),
		checkpointOf(2, keptLarge, keptSmall, newBatch('e', large), newBatch('f', small))
}

// bulk reports whether an operation is one of the many alike that fill a table.
func bulk(op errorfs.Op) bool {
	return op.Kind == errorfs.OpFileWrite && strings.HasSuffix(op.Path, incomingFile)
}

func TestPowerCutDuringSaveLeavesAWholeCheckpoint(t *testing.T) {
	old, next := succession()
	disk, rng := vfs.NewCrashableMem(), rand.New(rand.NewPCG(1, 1))
	var watching atomic.Bool
	var mu sync.Mutex
	var crashes []vfs.FS
	s := mustOpen(t, errorfs.Wrap(disk, errorfs.InjectorFunc(func(op errorfs.Op) error {
		mu.Lock()
		defer mu.Unlock()
		if watching.Load() && op.Kind.ReadOrWrite() == errorfs.OpIsWrite && (!bulk(op) || rng.IntN(100) == 0) {
			for _, percent := range []int{0, 50, 100} {
				crashes = append(crashes, disk.CrashClone(vfs.CrashCloneCfg{UnsyncedDataPercent: percent, RNG: rng}))
			}
		}
		return nil
	})))
	must(t, old.saveTo(s))
	watching.Store(true)
	must(t, next.saveTo(s))
	watching.Store(false)
	afterwards := disk.CrashClone(vfs.CrashCloneCfg{})
	must(t, s.Close())

	epochs := map[uint64]int{}
	for i, fs := range crashes {
		got, err := read(fs)
		if epochs[got.position.Epoch]++; err != nil || !got.equal(old) && !got.equal(next) {
			t.Fatalf("crash %d of %d left %+v, %v", i, len(crashes), got, err)
		}
		s := mustOpen(t, fs) // what the crash left behind must not get into a later checkpoint
		later := checkpointOf(3, newBatch('g', 1), next.arrangements["all"][0][0])
		must(t, later.saveTo(s))
		must(t, s.Close())
		if got, err := read(fs); err != nil || !got.equal(later) {
			t.Fatalf("the checkpoint after crash %d is %+v, %v", i, got, err)
		}
	}
	if got, err := read(afterwards); err != nil || !got.equal(next) || len(epochs) != 2 {
		t.Errorf("a crash after Save left %+v, %v; those during it left the epochs %v", got, err, epochs)
	}
}

func TestDiskErrorDuringSaveIsReturnedAndLeavesAWholeCheckpoint(t *testing.T) {
	old, next := succession()
	for failAt := int64(1); ; failAt++ {
		disk := vfs.NewCrashableMem()
		var countdown atomic.Int64
		s := mustOpen(t, errorfs.Wrap(disk, errorfs.InjectorFunc(func(op errorfs.Op) error {
			if op.Kind.ReadOrWrite() == errorfs.OpIsWrite && !bulk(op) && countdown.Add(-1) == 0 {
				return errorfs.ErrInjected
			}
			return nil
		})))
		must(t, old.saveTo(s))
		countdown.Store(failAt)
		failure := next.saveTo(s)
		reached := countdown.Swap(0) <= 0
		_ = s.Close()
		if failure != nil && !strings.Contains(failure.Error(), "writing a checkpoint to "+testDir) {
			t.Errorf("fault %d gave %v", failAt, failure)
		}
		got, err := read(disk.CrashClone(vfs.CrashCloneCfg{}))
		if err != nil || !got.equal(next) && (failure == nil || !got.equal(old)) {
			t.Fatalf("fault %d (%v) left %+v, %v", failAt, failure, got, err)
		}
		if !reached {
			return
		}
	}
}

func TestDamagedFileIsNamedOrHarmless(t *testing.T) {
	old, next := succession()
	disk := vfs.NewCrashableMem()
	for _, c := range []saved{old, next} {
		s := mustOpen(t, disk)
		must(t, c.saveTo(s))
		must(t, s.Close())
	}
	refused := 0
	for path, size := range files(t, disk) {
		for _, at := range []int64{size / 2, size - 1} {
			if size == 0 {
				continue
			}
			fs := disk.CrashClone(vfs.CrashCloneCfg{UnsyncedDataPercent: 100, RNG: rand.New(rand.NewPCG(1, 1))})
			flip(t, fs, path, at)
			switch got, err := read(fs); {
			case err == nil && !got.equal(next) && !got.equal(old) && !got.equal(saved{}):
				t.Errorf("damage to %s at %d gave %+v", path, at, got)
			case err != nil && !strings.Contains(err.Error(), "remove it and viewd rebuilds it"):
				t.Errorf("damage to %s at %d gave %v", path, at, err)
			case err != nil:
				refused++
			}
		}
	}
	if refused == 0 {
		t.Error("no damage was noticed")
	}
}

func flip(t *testing.T, fs vfs.FS, path string, at int64) {
	t.Helper()
	file, err := fs.Open(path)
	must(t, err)
	content, err := io.ReadAll(file)
	must(t, err)
	must(t, file.Close())
	content[at] ^= 0x55
	file, err = fs.Create(path, vfs.WriteCategoryUnspecified)
	must(t, err)
	_, err = file.Write(content)
	must(t, err)
	must(t, file.Close())
}

func TestPowerCutDuringTheFirstOpenLeavesAUsableFolder(t *testing.T) {
	disk, rng := vfs.NewCrashableMem(), rand.New(rand.NewPCG(1, 1))
	var mu sync.Mutex
	var crashes []vfs.FS
	s := mustOpen(t, errorfs.Wrap(disk, errorfs.InjectorFunc(func(op errorfs.Op) error {
		mu.Lock()
		defer mu.Unlock()
		if op.Kind.ReadOrWrite() == errorfs.OpIsWrite {
			crashes = append(crashes, disk.CrashClone(vfs.CrashCloneCfg{UnsyncedDataPercent: 100 * rng.IntN(2), RNG: rng}))
		}
		return nil
	})))
	must(t, s.Close())
	for i, fs := range crashes {
		if got, err := read(fs); err != nil || !got.equal(saved{}) {
			t.Errorf("crash %d of %d left %+v, %v", i, len(crashes), got, err)
		}
	}
}
