package state

import (
	"maps"
	"slices"
	"sync"
	"weak"

	"github.com/cockroachdb/pebble/v2/sstable"
)

// catalog knows which stored batches are still needed: those that the manifest lists,
// and those whose handles can be reached. Spines, a checkpoint on its way, an upload and
// a merge that is half done all keep a batch just by holding it, so none of them can
// read one that was swept.
type catalog struct {
	mu        sync.Mutex
	entries   map[batchID]*entry
	listed    map[batchID]bool
	installed []*stored
	nextID    uint64
}

type entry struct {
	handle     weak.Pointer[stored]
	size       int // at least; largeBatchSize if it is not known
	unfinished *sstable.Writer
}

// add returns the handle on a new batch.
func (c *catalog) add(s *Store, size int) *stored {
	c.mu.Lock()
	defer c.mu.Unlock()
	handle := &stored{s, batchID(c.nextID << 1)}
	if c.nextID++; size >= largeBatchSize {
		handle.id |= 1
	}
	c.entries[handle.id] = &entry{handle: weak.Make(handle), size: size}
	return handle
}

func (c *catalog) handle(s *Store, id batchID) *stored {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.entries[id] == nil {
		c.entries[id] = new(entry)
	}
	handle := c.entries[id].handle.Value()
	if handle == nil {
		handle = &stored{s, id}
		c.entries[id].handle = weak.Make(handle)
	}
	return handle
}

func (c *catalog) holds(handle *stored) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.entries[handle.id] != nil && c.entries[handle.id].handle.Value() == handle
}

func (c *catalog) setUnfinished(id batchID, table *sstable.Writer) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if e := c.entries[id]; e != nil {
		e.unfinished = table
	}
}

func (c *catalog) keepUntilCommit(handle *stored) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.installed = append(c.installed, handle)
}

// start begins again with the batches that a folder has.
func (c *catalog) start(found []batchID, listed map[batchID]bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.entries, c.listed, c.installed = map[batchID]*entry{}, listed, nil
	for _, id := range slices.AppendSeq(found, maps.Keys(listed)) {
		c.entries[id], c.nextID = &entry{size: largeBatchSize}, max(c.nextID, uint64(id>>1)+1)
	}
}

// willList keeps the batches of a manifest that is about to be written, beside those of
// the present one: after a failed write either may be the one on disk.
func (c *catalog) willList(ids map[batchID]bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	maps.Copy(c.listed, ids)
}

func (c *catalog) list(ids map[batchID]bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.listed, c.installed = ids, nil
}

// inDoubt is about how many bytes a collection could show to be unneeded.
func (c *catalog) inDoubt() (bytes int) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for id, e := range c.entries {
		if !c.listed[id] && e.handle != (weak.Pointer[stored]{}) {
			bytes += e.size
		}
	}
	return bytes
}

// takeUnneeded removes and returns the batches to drop. When closing, handles do not count.
func (c *catalog) takeUnneeded(closing bool) map[batchID]*entry {
	c.mu.Lock()
	defer c.mu.Unlock()
	unneeded := map[batchID]*entry{}
	for id, e := range c.entries {
		if !c.listed[id] && (closing || e.handle.Value() == nil) {
			unneeded[id] = e
			delete(c.entries, id)
		}
	}
	return unneeded
}
