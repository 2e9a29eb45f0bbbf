package arrange

// A seek in a large batch waits for memory three times: the filter, the directory and the
// record. Seeks one after another wait in turn, but loads with no branch between them
// overlap. So a caller that knows what it will seek can have the memory touched first.

// AppendHashes appends the hash of each of the batch's keys, in order.
func (b *Batch) AppendHashes(hashes []uint64) []uint64 {
	if b == nil {
		return hashes
	}
	c := cursor{batch: b}
	for c.start(); c.valid; c.next() {
		if c.startsKey {
			hashes = append(hashes, c.key.Hash)
		}
	}
	return hashes
}

// Touches is seeks that are about to be made. The zero value is empty and ready.
type Touches struct {
	spots []spot
	sum   uint64 // keeps the compiler from dropping the loads
}

type spot struct {
	block  *block
	filter *uint64
	slot   int
}

// Add notes a seek.
func (t *Touches) Add(b *Batch, hash uint64) {
	if index := b.findBlock(0, hash); index < len(b.blocks) && hash >= b.blocks[index].firstHash {
		block := &b.blocks[index]
		slot := block.slot(hash)
		t.spots = append(t.spots, spot{block, &b.filter[int(block.filterAt)+slot/slotsPerWord], slot})
	}
}

// Touch brings what the noted seeks will read into cache, and forgets them.
func (t *Touches) Touch() {
	for _, s := range t.spots {
		t.sum += *s.filter
		if data := s.block.bytes(); data != nil {
			t.sum += uint64(data[s.block.offset(data, s.slot)])
		}
	}
	clear(t.spots)
	t.spots = t.spots[:0]
}
