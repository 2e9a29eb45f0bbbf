package state

import (
	"errors"
	"fmt"
	"iter"
	"maps"
	"slices"
)

// Contents is a checkpoint apart from any folder.
type Contents struct {
	Version int `json:"version"`
	Position
	// Arrangements is laid out as the type of that name is.
	Arrangements map[string][][]Digest `json:"arrangements"`
}

// Batches lists each batch once, by arrangement.
func (c *Contents) Batches() (batches []Digest) {
	seen := map[Digest]bool{}
	for _, name := range slices.Sorted(maps.Keys(c.Arrangements)) {
		for _, batch := range slices.Concat(c.Arrangements[name]...) {
			if !seen[batch] {
				seen[batch], batches = true, append(batches, batch)
			}
		}
	}
	return batches
}

// Export is a checkpoint on its way out of a store. It can be read while later ones are saved.
type Export struct {
	Contents
	store *Store
	ids   map[Digest]batchID
	unpin func()
}

// Export returns the checkpoint, or nil if there is none. Its batches stay on disk until Close.
func (s *Store) Export() *Export {
	m, unpin := s.pin()
	if m == nil {
		return nil
	}
	return &Export{Contents{m.Version, m.Position, rename(m.Arrangements, m.Digests)}, s, m.idsByDigest(), unpin}
}

// Parts yields a batch's blocks and then its index, each valid until the next. Damage
// may be reported only after the last.
func (e *Export) Parts(batch Digest) iter.Seq2[[]byte, error] {
	return func(yield func([]byte, error) bool) {
		for part, err := range batch.check(e.store.parts(e.ids[batch])) {
			if errors.Is(err, ErrMismatch) {
				err = e.store.damaged(e.ids[batch], err)
			}
			if !yield(part, err) {
				return
			}
		}
	}
}

// Close lets go of the batches.
func (e *Export) Close() { e.unpin() }

// Import is a checkpoint on its way into a store, during which no other may be saved.
type Import struct {
	store   *Store
	session *session
	onto    *manifest
	ids     map[Digest]batchID
}

// Import begins one, or carries on with the last if the store has not changed since.
func (s *Store) Import() *Import {
	s.manifestMu.Lock()
	defer s.manifestMu.Unlock()
	if i := s.importing; i == nil || i.onto != s.manifest || i.session != s.session.Load() {
		s.importing = &Import{s, s.session.Load(), s.manifest, s.manifest.idsByDigest()}
	}
	return s.importing
}

// Has reports whether a batch is in the store's checkpoint, or was added.
func (i *Import) Has(batch Digest) bool {
	_, has := i.ids[batch]
	return has
}

// Add stores a batch from what Export.Parts gave, or fails with ErrMismatch.
func (i *Import) Add(batch Digest, parts iter.Seq2[[]byte, error]) error {
	id, err := i.store.install(batch.check(parts))
	if err == nil {
		i.ids[batch] = id
	}
	return err
}

// Commit replaces the store's checkpoint, as Save does, and ends the import.
func (i *Import) Commit(contents Contents) error {
	if contents.Version != FormatVersion {
		return fmt.Errorf("the checkpoint has format version %d, and this viewd reads version %d", contents.Version, FormatVersion)
	}
	next := newManifest(contents.Position)
	for _, batch := range contents.Batches() {
		if !i.Has(batch) {
			return fmt.Errorf("the checkpoint's batch %x was not added", batch)
		}
		next.Digests[i.ids[batch]] = batch
	}
	next.Arrangements = rename(contents.Arrangements, i.ids)
	return i.store.commit(next)
}

func (m *manifest) idsByDigest() map[Digest]batchID {
	ids := map[Digest]batchID{}
	for id := range m.batchIDs() {
		ids[m.Digests[id]] = max(id, ids[m.Digests[id]])
	}
	return ids
}

func rename[From comparable, To any](arrangements map[string][][]From, names map[From]To) map[string][][]To {
	renamed := map[string][][]To{}
	for name, shards := range arrangements {
		renamed[name] = make([][]To, len(shards))
		for worker, batches := range shards {
			for _, batch := range batches {
				renamed[name][worker] = append(renamed[name][worker], names[batch])
			}
		}
	}
	return renamed
}
