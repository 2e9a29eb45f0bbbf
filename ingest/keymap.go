package ingest

import (
	"math"
	"math/bits"
)

// keyMap remembers, for the hashes of a table's live keys, the epoch in which they
// were last written. That names the one batch to look in however the spine has been
// merged since, so merges never touch the map. It holds no keys, so their width does
// not matter to it, and no pointers, so the garbage collector never reads it.
//
// It only says where to start looking. Keys whose tags collide share an entry, and
// the row itself always comes from a batch, under its real key.
type keyMap struct {
	slots   []keySlot // linear probing; a power of two, at most three quarters full
	shift   int
	entries int
	// origin is subtracted from epochs to fit them in 32 bits.
	origin uint64
}

type keySlot struct {
	tag     uint32
	written uint32 // no key with this tag was written in a later epoch
	live    uint32 // keys with this tag; zero marks a free slot
}

const (
	keySlotSize = 12
	minKeySlots = 16
)

// home uses a tag's high bits, so that keys in hash order sweep the map once.
func (m *keyMap) home(tag uint32) int { return int(uint64(tag) >> m.shift) }

// find returns the slot that has the tag, or the free one where it would go.
func (m *keyMap) find(tag uint32) int {
	at := m.home(tag)
	for m.slots[at].live != 0 && m.slots[at].tag != tag {
		at = (at + 1) & (len(m.slots) - 1)
	}
	return at
}

// touch loads a tag's slot into cache. It never branches on it, so that many can overlap.
func (m *keyMap) touch(tag uint32) uint32 { return m.slots[m.home(tag)].live }

// lastWritten returns an epoch after which no key with this tag was written, or
// false if no live key has the tag.
func (m *keyMap) lastWritten(tag uint32) (epoch uint64, live bool) {
	if m.entries == 0 {
		return 0, false
	}
	slot := &m.slots[m.find(tag)]
	if slot.written == math.MaxUint32 {
		return math.MaxUint64, slot.live != 0
	}
	return m.origin + uint64(slot.written), slot.live != 0
}

// reserve doubles the map until more entries fit. It must come before a batch's
// entries, not between them: they arrive in hash order, and would pile up at the
// start of a map that is too small for all of them.
func (m *keyMap) reserve(more int) {
	size := max(len(m.slots), minKeySlots)
	for 4*(m.entries+more) > 3*size {
		size *= 2
	}
	if size == len(m.slots) {
		return
	}
	old := m.slots
	m.slots, m.shift = make([]keySlot, size), 32-bits.TrailingZeros(uint(size))
	for _, slot := range old {
		if slot.live != 0 {
			m.slots[m.find(slot.tag)] = slot
		}
	}
}

// write notes that a key was added (1), replaced (0) or removed (-1) in an epoch.
func (m *keyMap) write(tag uint32, epoch uint64, added int32) {
	at := m.find(tag)
	slot := &m.slots[at]
	if slot.live == 0 {
		m.entries++
	}
	*slot = keySlot{tag, uint32(min(epoch-m.origin, math.MaxUint32)), slot.live + uint32(added)}
	if slot.live == 0 {
		m.entries--
		m.closeGap(at)
	}
}

// closeGap moves later entries back over a freed slot, so that deletes leave nothing
// behind to slow down look-ups.
func (m *keyMap) closeGap(gap int) {
	mask := len(m.slots) - 1
	for at := (gap + 1) & mask; m.slots[at].live != 0; at = (at + 1) & mask {
		if (at-m.home(m.slots[at].tag))&mask >= (at-gap)&mask {
			m.slots[gap], m.slots[at], gap = m.slots[at], keySlot{}, at
		}
	}
}
