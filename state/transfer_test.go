package state

import (
	"bytes"
	"errors"
	"slices"
	"testing"

	"github.com/cockroachdb/pebble/v2"
	"github.com/cockroachdb/pebble/v2/vfs"
)

func TestAnExportOutlivesItsCheckpoint(t *testing.T) {
	fs := vfs.NewMem()
	from, to := mustOpen(t, vfs.NewMem()), mustOpen(t, fs)
	defer func() { must(t, from.Close()) }()
	first := func() saved { return checkpointOf(1, newBatch('a', large), newBatch('b', small)) }
	must(t, first().saveTo(from))
	export := from.Export()
	defer export.Close()
	must(t, checkpointOf(2, newBatch('c', small)).saveTo(from))

	into := to.Import()
	if err := into.Commit(export.Contents); err == nil {
		t.Fatal("a checkpoint was committed without its batches")
	}
	for _, batch := range export.Batches() {
		must(t, into.Add(batch, export.Parts(batch)))
	}
	must(t, into.Commit(export.Contents))
	must(t, to.Close())
	got, err := read(fs)
	if must(t, err); !got.equal(first()) {
		t.Errorf("got %+v", got)
	}
}

// The damage is put in through Pebble, whose own checksums then hold.
func TestAnyDamageToAValueIsFound(t *testing.T) {
	s := mustOpen(t, vfs.NewMem())
	defer func() { must(t, s.Close()) }()
	must(t, checkpointOf(1, newBatch('a', 1), newBatch('b', 1)).saveTo(s))
	db, values := s.session.Load().db, map[string][]byte{}
	all, err := db.NewIter(nil)
	must(t, err)
	for all.First(); all.Valid(); all.Next() {
		values[string(all.Key())] = bytes.Clone(all.Value())
	}
	must(t, all.Close())

	for key, good := range values {
		damage := [][]byte{nil, good[:len(good)-1], append(bytes.Clone(good), 0)}
		for at := range good {
			flipped := bytes.Clone(good)
			flipped[at] ^= 1 << (at % 8)
			damage = append(damage, flipped)
		}
		for _, other := range values {
			damage = append(damage, other)
		}
		for _, bad := range slices.DeleteFunc(damage, func(bad []byte) bool { return bytes.Equal(bad, good) }) {
			must(t, db.Set([]byte(key), bad, pebble.NoSync))
			_, err := s.readManifest(db)
			exportErr := err
			if err == nil {
				_, err = s.Load(nil)
				exportErr = readExport(s.Export())
			}
			if !errors.Is(err, ErrCorrupt) || !errors.Is(exportErr, ErrCorrupt) {
				t.Fatalf("with %q as %q, loading gives %v and exporting %v", key, bad, err, exportErr)
			}
		}
		must(t, db.Set([]byte(key), good, pebble.NoSync))
	}
}

func readExport(export *Export) error {
	defer export.Close()
	for _, batch := range export.Batches() {
		for _, err := range export.Parts(batch) {
			if err != nil {
				return err
			}
		}
	}
	return nil
}
