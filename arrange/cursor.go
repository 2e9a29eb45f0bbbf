package arrange

import (
	"bytes"
	"encoding/binary"

	"viewd/internal/lattice"
)

// cursor moves forward through one batch. A new one stands before the first
// record and has read no block.
type cursor struct {
	batch   *Batch
	source  int // the batch's place in its Reader
	block   int
	data    []byte // the block's records; its directory is in the spare capacity
	fetches int    // blocks that it took from the store
	caching caching
	begin   int // of the current record
	end     int

	valid     bool // whether it stands on a record
	startsKey bool // whether that is its key's first
	key       Key
	value     []byte
	time      lattice.Time
	diff      int64
}

func (c *cursor) start() {
	c.caching = cacheIfRoom
	c.load(0)
	c.next()
}

// startAt moves a new cursor to the first key with at least this hash.
func (c *cursor) startAt(hash uint64) {
	if c.block = c.batch.findBlock(0, hash); c.block == len(c.batch.blocks) {
		return
	}
	block := &c.batch.blocks[c.block]
	c.loadSlot(c.block, block.slot(max(hash, block.firstHash)))
	for c.next(); c.key.Hash < hash; {
		c.next()
	}
}

func (c *cursor) load(index int) {
	block := &c.batch.blocks[index]
	data := block.bytes()
	if data == nil {
		data = c.batch.fetch(index, c.caching)
		c.fetches++
	}
	c.block, c.data, c.end = index, data[:block.recordsEnd()], 0
}

func (c *cursor) loadSlot(index, slot int) {
	if index != c.block || c.data == nil {
		c.load(index)
	}
	c.end = c.batch.blocks[index].offset(c.data[:cap(c.data)], slot)
}

func (c *cursor) next() {
	if c.end == len(c.data) {
		if c.block+1 >= len(c.batch.blocks) {
			c.block, c.valid, c.startsKey = len(c.batch.blocks), false, true
			return
		}
		c.load(c.block + 1)
	}
	data, at := c.data, c.end
	flags := data[at]
	c.begin, c.valid, c.startsKey = at, true, flags&startsKey != 0
	at++
	if c.startsKey {
		c.key.Hash = binary.LittleEndian.Uint64(data[at:])
		c.key.Bytes, at = readBytes(data, at+8)
	}
	c.value, at = readBytes(data, at)
	c.time, c.diff = c.batch.since, 1-int64(flags&retractsOne)/(retractsOne/2)
	if flags&(hasTime|hasDiff) != 0 {
		at = c.readRest(flags, at)
	}
	c.end = at
}

func (c *cursor) readRest(flags byte, at int) int {
	if flags&hasTime != 0 {
		epochs, n := binary.Uvarint(c.data[at:])
		packed, m := binary.Uvarint(c.data[at+n:])
		c.time, at = lattice.Unpack(c.batch.since.Epoch+epochs, packed), at+n+m
	}
	if flags&hasDiff != 0 {
		diff, n := binary.Varint(c.data[at:])
		c.diff, at = diff, at+n
	}
	return at
}

// readBytes decodes its own varint so as to stay small enough to inline.
func readBytes(data []byte, at int) (b []byte, end int) {
	size := 0
	for shift := 0; ; shift += 7 {
		digit := data[at]
		at++
		size |= int(digit&0x7f) << shift
		if digit < 0x80 {
			return data[at : at+size], at + size
		}
	}
}

// seek moves to the first record of key and reports whether there is one. Keys
// must be sought in rising order. When the filter rules a key out, no block is read.
func (c *cursor) seek(key Key) bool {
	if !c.valid || c.key.Hash < key.Hash {
		index := c.batch.findBlock(c.block, key.Hash)
		slot, possible := c.batch.locate(index, key.Hash)
		if !possible {
			return false
		}
		c.loadSlot(index, slot)
		for c.next(); c.key.Hash < key.Hash; {
			c.next() // the block reaches the hash, so this cannot run off it
		}
	}
	for ; c.valid && c.key.Hash == key.Hash; c.next() {
		if order := bytes.Compare(c.key.Bytes, key.Bytes); order >= 0 {
			return order == 0
		}
	}
	return false
}
