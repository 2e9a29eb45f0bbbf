package remote

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"maps"
	"reflect"
	"slices"
	"testing"

	"viewd/internal/blob"
	"viewd/internal/blob/blobtest"
	"viewd/state"
)

func keysOf(memory *blobtest.Memory, of kind) []string {
	return ofKind(slices.Sorted(maps.Keys(memory.Objects())), of)
}

func TestOnlyNewBatchesTravel(t *testing.T) {
	memory, seen := new(blobtest.Memory), calls{}
	bucket := memory.Client(seen.gate)
	wantData := func(verb blobtest.Verb, want int) {
		t.Helper()
		if got := ofKind(seen[verb], dataKind); len(got) != want {
			t.Fatalf("%s of %v, want %d objects", verb, got, want)
		}
		clear(seen)
	}
	first, second, standby := newStore(t), newStore(t), newStore(t)
	catchUp := func(store *state.Store, want bool) {
		t.Helper()
		if changed, err := restore(t, archiveIn(bucket), store); err != nil || changed != want {
			t.Fatal(changed, err)
		}
	}

	writer := writerOf(archiveIn(bucket), 1)
	mustUpload(t, writer, first, 1, 40, 30)
	wantData(blobtest.Put, 7)
	catchUp(standby, true)
	wantData(blobtest.Get, 7)
	mustUpload(t, writer, first, 2, 40, 30, 0, 1)
	wantData(blobtest.Put, 1) // small batches share an object

	mustUpload(t, writerOf(archiveIn(bucket), 3), first, 3, 40, 30, 0, 1) // a restart
	wantData(blobtest.Put, 0)
	catchUp(second, true)
	mustUpload(t, writerOf(archiveIn(bucket), 4), second, 4, 40, 30, 1, 2) // another pod
	wantData(blobtest.Put, 1)

	catchUp(standby, true)
	wantData(blobtest.Get, 2)
	wantCheckpoint(t, standby, 4, 40, 30, 1, 2)
	catchUp(standby, false)
	wantData(blobtest.Get, 0)
}

func TestWhatGotThroughIsNotSentAgain(t *testing.T) {
	memory, seen, failing := new(blobtest.Memory), calls{}, true
	// The tenth call for data fails, once.
	bucket := memory.Client(func(ctx context.Context, call blobtest.Call) error {
		if failing && len(ofKind(seen[call.Verb], dataKind)) == 9 {
			failing = false
			return errInjected
		}
		return seen.gate(ctx, call)
	})
	tags := []byte{20, 21, 22, 23, 24, 25, 26}
	writer, source, target := writerOf(archiveIn(bucket), 1), newStore(t), newStore(t)
	must(t, save(source, 1, tags...))
	for verb, transfer := range slices.All([]func() error{
		func() error { return upload(t.Context(), writer, source) },
		func() error { _, err := restore(t, archiveIn(bucket), target); return err },
	}) {
		clear(seen)
		if failing = true; !errors.Is(transfer(), errInjected) {
			t.Fatal("the failure was not reported")
		}
		must(t, transfer())
		// In one go it is 14 objects, and a batch spans at most 3.
		if got := ofKind(seen[[]blobtest.Verb{blobtest.Put, blobtest.Get}[verb]], dataKind); len(got) > 14+3 {
			t.Fatalf("%d objects were moved", len(got))
		}
	}
	wantCheckpoint(t, target, 1, tags...)
}

func TestPipelinesAndLineagesDoNotMix(t *testing.T) {
	memory := new(blobtest.Memory)
	bucket := memory.Client(nil)
	mustUpload(t, writerOf(archiveIn(bucket), 1), newStore(t), 1, 5)
	for _, other := range []*Archive{Open(bucket, "shop.eu", lineage, quiet()), Open(bucket, "shop", "recreated", quiet())} {
		store := newStore(t)
		if changed, err := restore(t, other, store); changed || err != nil {
			t.Fatal(changed, err)
		}
		writer := writerOf(other, 7)
		for commit := range uint64(5) {
			mustUpload(t, writer, store, 7+commit, 6)
		}
	}
	wantRestored(t, memory, 1, 5)

	// A disk from another lineage is not ahead, whatever its epoch.
	store := newStore(t)
	must(t, store.Save(state.Position{Lineage: "earlier", Commit: 9}, nil))
	_, err := restore(t, archiveIn(bucket), store)
	must(t, err)
	wantCheckpoint(t, store, 1, 5)
}

// twoCheckpoints returns the keys that only the second needs.
func twoCheckpoints(t *testing.T) (memory *blobtest.Memory, second []string) {
	memory, seen := new(blobtest.Memory), calls{}
	writer, store := writerOf(archiveIn(memory.Client(seen.gate)), 1), newStore(t)
	mustUpload(t, writer, store, 1, 0)
	clear(seen)
	mustUpload(t, writer, store, 2, 0, 1)
	return memory, seen[blobtest.Put]
}

func TestAnyDamageFallsBack(t *testing.T) {
	memory, second := twoCheckpoints(t)
	objects, store := memory.Objects(), newStore(t)
	for _, key := range second {
		good := objects[key]
		damage := [][]byte{nil, append(bytes.Clone(good), 0)}
		for bit := range 8 * len(good) {
			flipped := bytes.Clone(good)
			flipped[bit/8] ^= 1 << (bit % 8)
			damage = append(damage, flipped)
		}
		for size := range good {
			damage = append(damage, good[:size])
		}
		for _, other := range objects {
			if !bytes.Equal(other, good) {
				damage = append(damage, other)
			}
		}
		for _, bad := range damage {
			memory.Set(key, bad)
			_, err := restore(t, archiveIn(memory.Client(nil)), store)
			if position, _ := store.Position(); err != nil || position.Commit != 1 {
				t.Fatalf("with %s as %q: epoch %d, %v", key, bad, position.Commit, err)
			}
		}
		memory.Set(key, good)
	}
	wantCheckpoint(t, store, 1, 0)
	wantRestored(t, memory, 2, 0, 1)
	memory.Set(keysOf(memory, dataKind)[0], nil)
	wantRestored(t, memory, 0)
}

// reframe edits an object and gives it a valid checksum.
func reframe(memory *blobtest.Memory, key string, edit func(frame []byte) []byte) {
	object := bytes.Clone(memory.Objects()[key])
	memory.Set(key, endFrame(key, edit(object[:len(object)-trailerSize])))
}

func TestDamageFromBeforeTheChecksumFallsBack(t *testing.T) {
	memory, second := twoCheckpoints(t)
	key, store := ofKind(second, dataKind)[0], newStore(t)
	good := memory.Objects()[key]
	for at := headerSize; at < len(good)-trailerSize; at++ {
		reframe(memory, key, func(frame []byte) []byte { frame[at] ^= 1; return frame })
		_, err := restore(t, archiveIn(memory.Client(nil)), store)
		must(t, err)
		wantCheckpoint(t, store, 1, 0)
		memory.Set(key, good)
	}
}

func TestDamageThatARestoreFoundIsNotAdopted(t *testing.T) {
	memory, second := twoCheckpoints(t)
	key := ofKind(second, dataKind)[0]
	memory.Set(key, make([]byte, len(memory.Objects()[key])))
	archive, store := archiveIn(memory.Client(nil)), newStore(t)
	_, err := restore(t, archive, store)
	must(t, err)
	mustUpload(t, writerOf(archive, 3), store, 3, 0, 1)
	wantRestored(t, memory, 3, 0, 1)
}

func TestRemovedObjectsAreSentAgain(t *testing.T) {
	for _, removed := range [][]kind{{dataKind}, {claimKind, dataKind, manifestKind}} {
		memory, store := new(blobtest.Memory), newStore(t)
		writer := writerOf(archiveIn(memory.Client(nil)), 1)
		mustUpload(t, writer, store, 1, 9)
		for _, of := range removed {
			memory.Set(keysOf(memory, of)[0], nil)
		}
		must(t, save(store, 2, 9, 1))
		if err := upload(t.Context(), writer, store); !errors.Is(err, errRemoved) {
			t.Fatalf("got %v", err)
		}
		must(t, upload(t.Context(), writer, store))
		wantRestored(t, memory, 2, 9, 1)
	}
}

func TestNewerFormatIsLeftUntouched(t *testing.T) {
	newerFrame := func(frame []byte) []byte {
		binary.LittleEndian.PutUint16(frame[len(magic):], formatVersion+1)
		return frame
	}
	newerCheckpoint := func(frame []byte) []byte {
		return append(frame[:headerSize], `{"checkpoint":{"version":1000,"arrangements":"elsewhere"}}`...)
	}
	for _, c := range []struct {
		of   kind
		edit func([]byte) []byte
	}{{claimKind, newerFrame}, {manifestKind, newerFrame}, {manifestKind, newerCheckpoint}} {
		memory, _ := twoCheckpoints(t)
		reframe(memory, keysOf(memory, c.of)[0], c.edit)
		before, archive, store := memory.Objects(), archiveIn(memory.Client(nil)), newStore(t)
		_, restoreErr := restore(t, archive, store)
		must(t, save(store, 9, 1))
		if err := upload(t.Context(), writerOf(archive, 9), store); !errors.Is(err, ErrNewer) || !errors.Is(restoreErr, ErrNewer) {
			t.Errorf("got %v and %v", restoreErr, err)
		}
		if !reflect.DeepEqual(memory.Objects(), before) {
			t.Error("the archive was changed")
		}
	}
}

// blindLister lists no object from some name on, as if those came and went during the listing.
type blindLister struct {
	blob.Bucket
	from name
}

func (b blindLister) List(ctx context.Context, folder string) ([]blob.Object, error) {
	objects, err := b.Bucket.List(ctx, folder)
	return slices.DeleteFunc(objects, func(o blob.Object) bool { return o.Name >= b.from.String() }), err
}

func TestAZombieWhoseListingMissesItsSuccessorsDeletesNothing(t *testing.T) {
	memory, store, seen := new(blobtest.Memory), newStore(t), calls{}
	zombie := writerOf(archiveIn(blindLister{memory.Client(seen.gate), name{10, 0, claimKind}}), 1)
	mustUpload(t, zombie, store, 1, 9)
	mustUpload(t, writerOf(archiveIn(memory.Client(nil)), 10), newStore(t), 10, 9)
	memory.Set(zombie.key(name{1, 99, dataKind}), []byte("what the zombie has no use for"))
	must(t, save(store, 2, 0))
	if err := upload(t.Context(), zombie, store); err == nil || len(seen[blobtest.Delete]) > 0 {
		t.Fatalf("got %v, and deletes of %v", err, seen[blobtest.Delete])
	}
}

// The writer drops every checkpoint that there is, before each of the restore's calls in turn.
func TestARestoreOutlivesItsCheckpoint(t *testing.T) {
	source := newStore(t)
	for step, reached := 0, true; reached; step++ {
		memory, calls, target := new(blobtest.Memory), 0, newStore(t)
		writer := writerOf(archiveIn(memory.Client(nil)), 1)
		mustUpload(t, writer, source, 1, 20)
		reached = false
		_, err := restore(t, archiveIn(memory.Client(func(_ context.Context, call blobtest.Call) error {
			for commit := uint64(2); calls == step && commit < 2+keptCheckpoints; commit++ {
				reached = true
				mustUpload(t, writer, source, commit, 0)
			}
			calls++
			call.Apply()
			return nil
		})), target)
		if must(t, err); reached {
			// Any will do that was written since the restore began.
			position, _ := target.Position()
			wantCheckpoint(t, target, max(2, position.Commit), 0)
		}
	}
}
