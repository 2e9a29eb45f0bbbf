package arrange

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"slices"
	"sync"

	"viewd/internal/invariants"
	"viewd/internal/lattice"
)

// A record starts with these flags. The common record, at the batch's own time
// with a count of one either way, stores neither time nor count.
const (
	startsKey   = 1 << iota // the hash and the key follow; otherwise they are the previous record's
	hasTime                 // the time follows the value
	hasDiff                 // the count comes last
	retractsOne             // the count is -1; with neither flag it is 1

	maxRecordOverhead = 1 + 8 + 5*binary.MaxVarintLen64
)

// Builder makes a batch from records that arrive in order and consolidated.
type Builder struct {
	batch    *Batch
	budget   *Budget
	expected int     // bytes that the batch may come to, if that is known
	stream   *stream // set once its blocks go to the store
	data     []byte  // the open block's records
	starts   []keyStart
	key      Key
	keyOpen  bool // whether key has a record yet
}

type keyStart struct {
	hash   uint64
	offset int
}

// Most batches are small, and a block's worth of scratch would dwarf them.
var builders = sync.Pool{New: func() any { return &Builder{data: make([]byte, 0, blockSize)} }}

// NewBuilder starts a batch whose times are all at or after since.
func NewBuilder(since lattice.Time) *Builder { return (*Budget)(nil).NewBuilder(since) }

// NewBuilder starts a batch that goes to the store as it is built, if it does not fit.
func (b *Budget) NewBuilder(since lattice.Time) *Builder {
	builder, _ := builders.Get().(*Builder)
	if builder.batch == nil {
		builder.batch = new(Batch)
	}
	builder.batch.since, builder.batch.flat, builder.batch.firstEpoch = since, true, since.Epoch
	builder.budget = b
	return builder
}

// StartKey makes key that of the records to come, if any do. Its bytes must stay
// as they are until then.
func (b *Builder) StartKey(key Key) { b.key, b.keyOpen = key, false }

// Add appends a record under the current key.
func (b *Builder) Add(value []byte, at lattice.Time, diff int64) {
	size := len(value) + maxRecordOverhead
	if !b.keyOpen {
		size += len(b.key.Bytes)
	}
	b.makeRoom(size)
	data, head, flags := b.data, len(b.data), byte(0)
	data = append(data, flags)
	if !b.keyOpen {
		b.keyOpen, flags = true, startsKey
		b.starts = append(b.starts, keyStart{b.key.Hash, head})
		data = appendBytes(binary.LittleEndian.AppendUint64(data, b.key.Hash), b.key.Bytes)
	}
	data = appendBytes(data, value)
	if at != b.batch.since {
		flags, b.batch.flat = flags|hasTime, false
		data = binary.AppendUvarint(binary.AppendUvarint(data, at.Epoch-b.batch.since.Epoch), at.Packed())
	}
	switch diff {
	case 1:
	case -1:
		flags |= retractsOne
	default:
		flags |= hasDiff
		data = binary.AppendVarint(data, diff)
	}
	data[head] = flags
	b.data = data
	b.count(diff)
}

func (b *Builder) count(diff int64) {
	b.batch.records++
	b.batch.retractions += int(uint64(diff) >> 63)
}

func appendBytes(dst, b []byte) []byte {
	return append(binary.AppendUvarint(dst, uint64(len(b))), b...)
}

// copyRecord appends a record that stores no time, as it was encoded.
func (b *Builder) copyRecord(hash uint64, record []byte, diff int64) {
	b.makeRoom(len(record))
	if record[0]&startsKey != 0 {
		b.starts = append(b.starts, keyStart{hash, len(b.data)})
	}
	b.data = append(b.data, record...)
	b.count(diff)
}

func (b *Builder) makeRoom(size int) {
	if len(b.data)+(len(b.starts)+1)*slotSize+size > blockSize {
		b.closeBlock()
	}
}

func (b *Builder) closeBlock() {
	if len(b.data) == 0 {
		return
	}
	batch := b.batch
	batch.blocks = append(batch.blocks, block{keys: int32(len(b.starts)), filterAt: int32(len(batch.filter))})
	closed := &batch.blocks[len(batch.blocks)-1]
	if len(b.starts) == 0 { // one key fills it, and started earlier
		batch.lastHashes = append(batch.lastHashes, batch.lastHashes[len(batch.lastHashes)-1])
	} else {
		last := b.starts[len(b.starts)-1].hash
		batch.lastHashes = append(batch.lastHashes, last)
		closed.firstHash = b.starts[0].hash
		closed.scale = slotScale(closed.firstHash, last, closed.keys)
		b.indexKeys(closed)
	}
	closed.size = uint32(len(b.data))
	batch.blockBytes += len(b.data)
	if b.stream != nil {
		must(b.stream.append(b.data))
	} else {
		closed.data.Store(&bytes.Clone(b.data)[0])
		if b.budget.charge(len(b.data)); b.budget.refuses(batch.blockBytes, b.expected) {
			b.spill()
		}
	}
	b.data, b.starts = b.data[:0], b.starts[:0]
}

// spill sends the blocks so far to the store, and those to come after them.
func (b *Builder) spill() {
	b.stream = &stream{writer: b.budget.store.Create()}
	for i := range b.batch.blocks {
		block := &b.batch.blocks[i]
		must(b.stream.append(block.bytes()))
		block.data.Store(nil)
	}
	b.batch.spilled.Store(true)
	b.budget.charge(-b.batch.blockBytes)
}

// indexKeys appends the open block's directory to it, and its words to the filter.
func (b *Builder) indexKeys(closed *block) {
	b.batch.filter = append(b.batch.filter, make([]uint64, closed.filterWords())...)
	filter := b.batch.filter[closed.filterAt:]
	end := len(b.data)
	b.data = append(b.data, make([]byte, len(b.starts)*slotSize)...)
	directory := b.data[end:]

	// Going backwards, the first key of a slot is written last. Offsets rise with
	// slots, so a running minimum then fills the slots that no key fell in. Storing
	// complements lets zero mean unset, and neither pass branches on the data.
	for i := len(b.starts) - 1; i >= 0; i-- {
		start := b.starts[i]
		slot := closed.slot(start.hash)
		filter[slot/slotsPerWord] |= filterBits(start.hash)
		binary.LittleEndian.PutUint16(directory[slot*slotSize:], ^uint16(start.offset))
	}
	next := uint16(b.starts[len(b.starts)-1].offset)
	for at := len(directory) - slotSize; at >= 0; at -= slotSize {
		next = min(next, ^binary.LittleEndian.Uint16(directory[at:]))
		binary.LittleEndian.PutUint16(directory[at:], next)
	}
}

// Finish returns the batch, which is nil if it has no records. The builder must
// not be used again.
func (b *Builder) Finish() *Batch {
	b.closeBlock()
	var finished *Batch
	if b.batch.records > 0 {
		finished, b.batch = b.batch, nil
		if b.budget != nil {
			finished.budget.Store(b.budget)
		}
	}
	if b.stream != nil {
		finished.filter = slices.Clone(finished.filter) // without the room that appending left
		home, err := b.stream.finish(finished)
		must(err)
		finished.home.Store(home)
		b.budget.churn.Add(int64(finished.blockBytes))
	}
	b.budget, b.expected, b.stream, b.key = nil, 0, nil, Key{}
	if cap(b.data) <= 2*blockSize {
		builders.Put(b)
	}
	if invariants.Enabled && finished != nil {
		finished.assertConsolidated()
	}
	return finished
}

func (b *Batch) assertConsolidated() {
	c := cursor{batch: b, caching: cacheNever} // a check must leave memory as it was
	c.load(0)
	c.next()
	for c.valid {
		previous := c
		if c.diff == 0 || !b.since.LessEqual(c.time) {
			panic(fmt.Sprintf("arrange: count %d at %v in a batch since %v", c.diff, c.time, b.since))
		}
		if c.next(); !c.valid {
			return
		}
		order := previous.key.Compare(c.key)
		if !c.startsKey {
			if order = bytes.Compare(previous.value, c.value); order == 0 {
				order = previous.time.Compare(c.time)
			}
		}
		if order >= 0 {
			panic(fmt.Sprintf("arrange: record %q=%q at %v is out of order", c.key.Bytes, c.value, c.time))
		}
	}
}
