package remote

import (
	"bytes"
	"context"
	"errors"
	"flag"
	"iter"
	"maps"
	"math/rand/v2"
	"path"
	"slices"
	"strconv"
	"testing"

	"viewd/internal/blob"
	"viewd/internal/blob/blobtest"
	"viewd/state"
)

var seeds = flag.Int("remote.seeds", 40, "how many histories TestZombies tries")

var errInjected = errors.New("an injected failure")

// TestZombies runs writers that were fenced at any point, their successors and restorers,
// one bucket call at a time in a seeded order. A call may fail, with no effect, with its
// effect, or with its effect much later. -run TestZombies/N replays one history.
func TestZombies(t *testing.T) {
	for seed := range uint64(*seeds) {
		t.Run(strconv.FormatUint(seed, 10), func(t *testing.T) {
			w := &world{t: t, rng: rand.New(rand.NewPCG(seed, 0)), truth: map[uint64][]byte{}, written: map[string][]byte{}}
			w.failureRate = []float64{0, 0.02, 0.1}[seed%3]
			w.run()
		})
	}
}

type world struct {
	t           *testing.T
	rng         *rand.Rand
	memory      blobtest.Memory
	failureRate float64

	actors []*actor
	stops  []func()
	disks  []*state.Store // that no actor has
	step   int

	epoch   uint64            // the last that was committed
	truth   map[uint64][]byte // the tags of each epoch's batches
	written map[string][]byte // what each key has ever held
	newest  uint64            // the epoch of the newest manifest that there has been
}

// actor is a process, or a request that its process has given up on.
type actor struct {
	resume func() (struct{}, bool)
	wakeAt int
	calls  int
}

func (w *world) run() {
	const processes = 12
	defer func() {
		for _, stop := range w.stops {
			stop()
		}
	}()
	arrivals := []int{40, 100}[w.rng.IntN(2)] // steps between processes
	for started := 0; started < processes || len(w.actors) > 0; w.step++ {
		if started < processes && (len(w.actors) == 0 || w.rng.IntN(arrivals) == 0) {
			started++
			if w.rng.IntN(4) == 0 {
				w.spawn(w.restorer)
			} else {
				w.spawn(w.writer())
			}
		}
		next := w.actors[w.rng.IntN(len(w.actors))]
		if next.wakeAt > w.step {
			continue
		}
		if _, alive := next.resume(); !alive {
			w.actors = slices.DeleteFunc(w.actors, func(a *actor) bool { return a == next })
		}
		// A takeover is the most delicate stretch, so pauses are likelier in it.
		if next.calls++; w.rng.IntN(25) == 0 || next.calls < 12 && w.rng.IntN(8) == 0 {
			next.wakeAt = w.step + w.rng.IntN(400)
		}
	}
	w.checkNothingIsLeftOver()
}

func (w *world) spawn(process func(bucket blob.Bucket)) {
	resume, stop := iter.Pull(func(pause func(struct{}) bool) {
		process(w.memory.Client(func(_ context.Context, call blobtest.Call) error {
			if !pause(struct{}{}) {
				return context.Canceled
			}
			return w.serve(call)
		}))
	})
	w.stops = append(w.stops, stop)
	w.actors = append(w.actors, &actor{resume: resume})
}

func (w *world) serve(call blobtest.Call) error {
	if w.rng.Float64() >= w.failureRate {
		w.apply(call)
		return nil
	}
	switch w.rng.IntN(3) {
	case 0:
		w.apply(call)
	case 1:
		if call.Verb == blobtest.Put || call.Verb == blobtest.Delete {
			w.actors = append(w.actors, &actor{wakeAt: w.step + w.rng.IntN(400), resume: func() (struct{}, bool) {
				w.apply(call)
				return struct{}{}, false
			}})
		}
	}
	return errInjected
}

// apply checks, after every change, that nothing is overwritten and the newest checkpoint is whole.
func (w *world) apply(call blobtest.Call) {
	if call.Apply(); call.Verb == blobtest.Get || call.Verb == blobtest.List {
		return
	}
	objects := w.memory.Objects()
	if call.Verb == blobtest.Put {
		if before, used := w.written[call.Key]; used && !bytes.Equal(before, objects[call.Key]) {
			w.t.Fatalf("%s was used for two things", call.Key)
		}
		w.written[call.Key] = objects[call.Key]
	}
	manifests := ofKind(slices.Sorted(maps.Keys(objects)), manifestKind)
	if len(manifests) == 0 && w.newest == 0 {
		return
	}
	if len(manifests) == 0 {
		w.t.Fatalf("%s %s left no checkpoint", call.Verb, call.Key)
	}
	commit, needs := w.readManifest(manifests[len(manifests)-1], objects)
	if commit < w.newest {
		w.t.Fatalf("%s %s took the newest checkpoint from epoch %d back to %d", call.Verb, call.Key, w.newest, commit)
	}
	w.newest = commit
	for _, key := range needs {
		if objects[key] == nil {
			w.t.Fatalf("after %s %s, the newest checkpoint, of epoch %d, lacks %s", call.Verb, call.Key, commit, key)
		}
	}
}

func (w *world) readManifest(key string, objects map[string][]byte) (commit uint64, needs []string) {
	payload, err := unframe(key, objects[key])
	must(w.t, err)
	m, err := parseManifest(key, payload)
	must(w.t, err)
	for _, extents := range m.Batches {
		for _, e := range extents {
			needs = append(needs, path.Join(path.Dir(key), e.Object.String()))
		}
	}
	return m.Checkpoint.Commit, needs
}

// writer commits all its epochs at once, and uploads them at its leisure: so whatever it
// does after the next writer has started, it does as a zombie.
func (w *world) writer() func(blob.Bucket) {
	generation := w.epoch + 1
	for range 1 + w.rng.IntN(10) {
		// The tags are few, so batches that were dropped come back.
		tags := slices.DeleteFunc(slices.Clone(w.truth[w.epoch]), func(byte) bool { return w.rng.IntN(3) == 0 })
		w.epoch++
		w.truth[w.epoch] = append(tags, byte(w.rng.IntN(12)))
	}
	last := w.epoch
	return func(bucket blob.Bucket) {
		store := w.takeDisk()
		defer w.returnDisk(store)
		writer := writerOf(archiveIn(bucket), generation)
		for commit := generation; commit <= last; commit++ {
			must(w.t, save(store, commit, w.truth[commit]...))
			switch err := upload(w.t.Context(), writer, store); {
			case err == nil && w.newest < commit:
				w.t.Fatalf("epoch %d was uploaded, and the newest checkpoint is of %d", commit, w.newest)
			case err == nil, errors.Is(err, errInjected), errors.Is(err, context.Canceled):
			case last == w.epoch:
				w.t.Fatalf("the owner cannot upload: %v", err)
			}
		}
	}
}

func (w *world) restorer(bucket blob.Bucket) {
	store, archive := w.takeDisk(), archiveIn(bucket)
	defer w.returnDisk(store)
	for range 3 {
		before, _ := store.Position()
		atLeast := max(w.newest, before.Commit)
		_, err := restore(w.t, archive, store)
		after, _ := store.Position()
		switch {
		case err != nil && !errors.Is(err, errInjected) && !errors.Is(err, context.Canceled):
			w.t.Fatal(err)
		case err != nil && after.Commit != before.Commit, err == nil && after.Commit < atLeast:
			w.t.Fatalf("a restore went from epoch %d to %d with %v, though there was %d", before.Commit, after.Commit, err, atLeast)
		}
		wantCheckpoint(w.t, store, after.Commit, w.truth[after.Commit]...)
	}
}

func (w *world) takeDisk() (store *state.Store) {
	if len(w.disks) == 0 || w.rng.IntN(4) == 0 {
		return newStore(w.t)
	}
	store, w.disks = w.disks[0], w.disks[1:]
	return store
}

func (w *world) returnDisk(store *state.Store) { w.disks = append(w.disks, store) }

// checkNothingIsLeftOver lets one writer work in peace.
func (w *world) checkNothingIsLeftOver() {
	writer, store := writerOf(archiveIn(w.memory.Client(nil)), w.epoch+1), w.takeDisk()
	for i := range uint64(keptCheckpoints) {
		mustUpload(w.t, writer, store, w.epoch+1+i, w.truth[w.epoch]...)
	}
	wantRestored(w.t, &w.memory, w.epoch+keptCheckpoints, w.truth[w.epoch]...)
	objects := w.memory.Objects()
	left := maps.Clone(objects)
	delete(left, writer.key(writer.claimName()))
	manifests := ofKind(slices.Sorted(maps.Keys(objects)), manifestKind)
	for _, key := range manifests[len(manifests)-keptCheckpoints:] {
		_, needs := w.readManifest(key, objects)
		for _, needed := range append(needs, key) {
			delete(left, needed)
		}
	}
	if len(left) > 0 {
		w.t.Fatal("left over: ", slices.Sorted(maps.Keys(left)))
	}
}

// The zombie drops the one batch that its successor would adopt, before each of the successor's calls in turn.
func TestZombiesAtEachStepOfATakeover(t *testing.T) {
	old, successor := newStore(t), newStore(t)
	for step, reached := 0, true; reached; step++ {
		memory, calls := new(blobtest.Memory), 0
		zombie := writerOf(archiveIn(memory.Client(nil)), 1)
		mustUpload(t, zombie, old, 1, 9)
		reached = false
		bucket := memory.Client(func(_ context.Context, call blobtest.Call) error {
			for commit := uint64(2); calls == step && commit <= 2+keptCheckpoints; commit++ {
				reached = true
				must(t, save(old, commit, 0))
				if err := upload(t.Context(), zombie, old); !errors.Is(err, ErrSuperseded) {
					must(t, err)
				}
			}
			calls++
			call.Apply()
			return nil
		})
		mustUpload(t, writerOf(archiveIn(bucket), 10), successor, 10, 9)
		wantRestored(t, memory, 10, 9)
	}
}
