package state

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"

	"github.com/cockroachdb/pebble/v2"
	"github.com/cockroachdb/pebble/v2/objstorage/objstorageprovider"
	"github.com/cockroachdb/pebble/v2/sstable"
	"github.com/cockroachdb/pebble/v2/vfs"

	"viewd/arrange"
)

// batchID names a stored batch. Its low bit is set for a large one.
//
// A large batch is a table file of its own, handed to Pebble whole and dropped whole,
// so it is written once and its disk comes back at once. Small ones go through the
// log with the manifest. The two kinds have separate stretches of the key space, so
// that compacting small ones never rewrites a large one.
type batchID uint64

const (
	largeBatchSize = 1 << 20

	largePrefix = 'L'
	smallPrefix = 's'

	incomingFile = "incoming.tmp"
)

func (id batchID) large() bool { return id&1 == 1 }

// key names a batch's index, which is part 0, or one of its blocks.
func (id batchID) key(part int) []byte {
	prefix := byte(smallPrefix)
	if id.large() {
		prefix = largePrefix
	}
	return binary.BigEndian.AppendUint32(binary.BigEndian.AppendUint64([]byte{prefix}, uint64(id)), uint32(part))
}

func (id batchID) bounds() pebble.KeyRange {
	return pebble.KeyRange{Start: id.key(0), End: (id + 2).key(0)}
}

func (s *Store) writeBatch(write *pebble.Batch, batch *arrange.Batch) (batchID, error) {
	index, blocks := batch.Encode()
	parts := append([][]byte{index}, blocks...)
	id := batchID(s.nextID << 1)
	s.nextID++
	if batch.Size() >= largeBatchSize {
		return id | 1, s.ingest(id|1, parts)
	}
	for i, part := range parts {
		if err := write.Set(id.key(i), part, nil); err != nil {
			return id, err
		}
	}
	return id, nil
}

func (s *Store) ingest(id batchID, parts [][]byte) error {
	fs := s.options.FS
	path := fs.PathJoin(s.dir, incomingFile)
	file, err := fs.Create(path, vfs.WriteCategoryUnspecified)
	if err != nil {
		return err
	}
	table := sstable.NewWriter(objstorageprovider.NewFileWritable(file), s.options.MakeWriterOptions(0, s.db.TableFormat()))
	for i := 0; i < len(parts) && err == nil; i++ {
		err = table.Set(id.key(i), parts[i])
	}
	if err = errors.Join(err, table.Close()); err != nil {
		return err
	}
	return s.db.Ingest(context.Background(), []string{path})
}

func (s *Store) readBatch(id batchID) (*arrange.Batch, error) {
	bounds := id.bounds()
	iter, err := s.db.NewIter(&pebble.IterOptions{LowerBound: bounds.Start, UpperBound: bounds.End})
	if err != nil {
		return nil, err
	}
	var parts [][]byte
	for iter.First(); iter.Valid(); iter.Next() {
		parts = append(parts, bytes.Clone(iter.Value()))
	}
	if err := iter.Close(); err != nil {
		return nil, err
	}
	if len(parts) == 0 {
		return nil, errors.New("it is missing")
	}
	return arrange.Decode(parts[0], parts[1:])
}

// sweep drops the batches that the manifest does not list: those that were merged
// away, and those of a checkpoint that was never finished.
func (s *Store) sweep() error {
	stored, err := s.storedIDs()
	if err != nil {
		return s.unreadable(err)
	}
	listed := s.manifest.batchIDs()
	for _, id := range stored {
		s.nextID = max(s.nextID, uint64(id>>1)+1)
		switch bounds := id.bounds(); {
		case listed[id]:
		case id.large():
			err = s.db.Excise(context.Background(), bounds)
		default:
			err = s.db.DeleteRange(bounds.Start, bounds.End, pebble.NoSync)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (s *Store) storedIDs() (ids []batchID, err error) {
	iter, err := s.db.NewIter(nil)
	if err != nil {
		return nil, err
	}
	for valid := iter.First(); valid; {
		if key := iter.Key(); len(key) == len(batchID(0).key(0)) {
			ids = append(ids, batchID(binary.BigEndian.Uint64(key[1:])))
			valid = iter.SeekGE(ids[len(ids)-1].bounds().End)
		} else {
			valid = iter.Next()
		}
	}
	return ids, iter.Close()
}
