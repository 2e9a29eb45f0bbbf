package state

import (
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/cockroachdb/pebble/v2"
	"github.com/zeebo/xxh3"

	"viewd/arrange"
)

// FormatVersion covers the manifest, the batches and the rows in them.
const FormatVersion = 1

var manifestKey = []byte("m")

// Position says what a checkpoint's arrangements are the state of.
type Position struct {
	// Lineage is that of the progress records, which tells apart pipelines of one name.
	Lineage string `json:"lineage"`
	// HashSeed seeds the hash that orders their keys.
	HashSeed uint64 `json:"hash_seed"`
	// Epoch is the last that the dataflow ran.
	Epoch uint64 `json:"epoch"`
	// Commit is the epoch of the progress record that covers them.
	Commit uint64 `json:"commit"`
	// Clock is that of the last epoch.
	Clock time.Time `json:"clock"`
	// Inputs is how far each input topic was read.
	Inputs map[string]TopicPosition `json:"inputs"`
	// Outputs is the point in each output topic from which corrections are owed.
	Outputs map[string]TopicPosition `json:"outputs"`
	// CaughtUp has, for each compacted topic, a time before any tombstone past those points was written.
	CaughtUp map[string]time.Time `json:"caught_up,omitempty"`
	// KeyChanges has, by the identity of its table, each change of primary key whose create is past Inputs.
	KeyChanges map[string]KeyChange `json:"key_changes,omitempty"`
}

// KeyChange is a row that has left its old key and not yet reached its new one.
type KeyChange struct {
	Key []byte `json:"key"` // the new one
	Row []byte `json:"row"`
}

// TopicPosition is a place in a topic.
type TopicPosition struct {
	ID   string  `json:"id"`
	Next []int64 `json:"next"` // the next offset, by partition
}

// Arrangements holds, by name and then by worker, batches from oldest to newest.
type Arrangements map[string][][]*arrange.Batch

type manifest struct {
	Version int `json:"version"`
	Position
	Arrangements map[string][][]batchID `json:"arrangements"`
	Digests      map[batchID]Digest     `json:"digests"`
}

const checksumSize = 8

// withChecksum ends a manifest as every version does, so that damage is not taken for a later one.
func withChecksum(text []byte) []byte { return binary.LittleEndian.AppendUint64(text, xxh3.Hash(text)) }

func (s *Store) readManifest(db *pebble.DB) (*manifest, error) {
	encoded, closer, err := db.Get(manifestKey)
	if errors.Is(err, pebble.ErrNotFound) {
		return nil, nil
	} else if err != nil {
		return nil, s.unreadable(err)
	}
	defer func() { _ = closer.Close() }()

	end := len(encoded) - checksumSize
	if end < 0 || binary.LittleEndian.Uint64(encoded[end:]) != xxh3.Hash(encoded[:end]) {
		return nil, s.unreadable(corruption{errors.New("the manifest fails its checksum")})
	}
	encoded = encoded[:end]
	// The version is read alone first: a later format may differ in everything else.
	var header struct {
		Version int `json:"version"`
	}
	if err := json.Unmarshal(encoded, &header); err != nil {
		return nil, s.unreadable(corruption{err})
	}
	if header.Version != FormatVersion {
		return nil, fmt.Errorf("the state folder %s has format version %d, and this viewd reads version %d; use the viewd that wrote it, or an empty folder",
			s.dir, header.Version, FormatVersion)
	}
	m := new(manifest)
	if err := json.Unmarshal(encoded, m); err != nil {
		return nil, s.unreadable(corruption{err})
	}
	return m, nil
}

func (m *manifest) batchIDs() map[batchID]bool {
	ids := map[batchID]bool{}
	if m != nil {
		for _, shards := range m.Arrangements {
			for _, shard := range shards {
				for _, id := range shard {
					ids[id] = true
				}
			}
		}
	}
	return ids
}

// Position returns the position of the checkpoint, if there is one.
func (s *Store) Position() (Position, bool) {
	s.manifestMu.Lock()
	defer s.manifestMu.Unlock()
	if s.manifest == nil {
		return Position{}, false
	}
	return s.manifest.Position, true
}

// Load returns the checkpoint's batches. Under a budget it reads only their indexes, and
// blocks come in as they are needed. With a nil one it reads everything.
func (s *Store) Load(budget *arrange.Budget) (Arrangements, error) {
	m, unpin := s.pin()
	defer unpin()
	if _, err := s.database(); m == nil || err != nil {
		return nil, err
	}
	loaded, byID := Arrangements{}, map[batchID]*arrange.Batch{}
	for _, id := range slices.Sorted(maps.Keys(m.batchIDs())) {
		batch, err := s.openBatch(id, m.Digests[id], budget)
		if err != nil {
			return nil, err
		}
		byID[id] = batch
	}
	for name, shards := range m.Arrangements {
		loaded[name] = make([][]*arrange.Batch, len(shards))
		for worker, ids := range shards {
			for _, id := range ids {
				loaded[name][worker] = append(loaded[name][worker], byID[id])
			}
		}
	}
	return loaded, nil
}

// Save replaces the checkpoint, writing only the batches that are not stored yet. If it
// fails, or the machine does, the old one or the new one is whole.
func (s *Store) Save(position Position, arrangements Arrangements) error {
	if err := s.save(position, arrangements); err != nil {
		return fmt.Errorf("writing a checkpoint to %s: %w", s.dir, s.unwritable(err))
	}
	return nil
}

func (s *Store) save(position Position, arrangements Arrangements) error {
	next := newManifest(position)
	handles := map[*arrange.Batch]*stored{}
	defer clear(handles) // until then they keep the batches from being swept
	for _, name := range slices.Sorted(maps.Keys(arrangements)) {
		next.Arrangements[name] = make([][]batchID, len(arrangements[name]))
		for worker, batches := range arrangements[name] {
			for _, batch := range batches {
				if handles[batch] == nil {
					handle, err := s.saveBatch(batch)
					if err != nil {
						return err
					}
					handles[batch] = handle
				}
				next.Arrangements[name][worker] = append(next.Arrangements[name][worker], handles[batch].id)
			}
		}
	}
	if err := s.addDigests(next); err != nil {
		return err
	}
	return s.commit(next)
}

func newManifest(position Position) *manifest {
	return &manifest{FormatVersion, position, map[string][][]batchID{}, map[batchID]Digest{}}
}

// addDigests reads the indexes only of the batches that the last manifest did not list.
func (s *Store) addDigests(next *manifest) error {
	last, unpin := s.pin()
	defer unpin()
	listed := last.batchIDs()
	for _, id := range slices.Sorted(maps.Keys(next.batchIDs())) {
		if listed[id] {
			next.Digests[id] = last.Digests[id]
			continue
		}
		index, err := s.readIndex(id)
		if err != nil {
			return err
		}
		next.Digests[id] = digestOf(index)
	}
	return nil
}

// commit makes next the checkpoint. Its batches must be stored, and held.
func (s *Store) commit(next *manifest) error {
	encoded, err := json.Marshal(next)
	if err == nil {
		err = s.swap(next, withChecksum(encoded))
	}
	if err != nil {
		return err
	}
	return s.sweep()
}
