package arrange

import (
	"encoding/binary"
	"errors"

	"viewd/internal/lattice"
)

var errBadIndex = errors.New("a batch's index does not match its blocks")

// Encode returns the batch in the form that is stored: an index, which includes the
// filter, and the very blocks that it holds in memory.
func (b *Batch) Encode() (index []byte, blocks [][]byte) {
	flat := uint64(0)
	if b.flat {
		flat = 1
	}
	words := []uint64{b.since.Epoch, b.since.Packed(), flat, b.firstEpoch, uint64(b.records), uint64(len(b.blocks))}
	for i, block := range b.blocks {
		words = append(words, block.firstHash, b.lastHashes[i], uint64(block.keys), uint64(len(block.data)))
		blocks = append(blocks, block.data)
	}
	index = make([]byte, 0, 8*(len(words)+len(b.filter)))
	for _, part := range [...][]uint64{words, b.filter} {
		for _, word := range part {
			index = binary.LittleEndian.AppendUint64(index, word)
		}
	}
	return index, blocks
}

// Decode is the inverse of Encode, and keeps the blocks. It checks that the parts
// belong together; their checksums are the store's concern.
func Decode(index []byte, blocks [][]byte) (*Batch, error) {
	const headerWords, blockWords = 6, 4
	words := make([]uint64, len(index)/8)
	for i := range words {
		words[i] = binary.LittleEndian.Uint64(index[8*i:])
	}
	if len(blocks) == 0 || len(words) < headerWords+blockWords*len(blocks) || words[5] != uint64(len(blocks)) {
		return nil, errBadIndex
	}
	b := &Batch{since: lattice.Unpack(words[0], words[1]), flat: words[2] == 1, firstEpoch: words[3], records: int(words[4])}
	words = words[headerWords:]
	filterWords := 0
	for _, data := range blocks {
		first, last, keys, size := words[0], words[1], words[2], words[3]
		if size != uint64(len(data)) || keys > size/slotSize {
			return nil, errBadIndex
		}
		decoded := block{data: data, firstHash: first, keys: int32(keys), filterAt: int32(filterWords)}
		decoded.scale = slotScale(first, last, decoded.keys)
		b.blocks, b.lastHashes = append(b.blocks, decoded), append(b.lastHashes, last)
		b.size += decoded.footprint()
		filterWords += decoded.filterWords()
		words = words[blockWords:]
	}
	if b.filter = words; len(words) != filterWords {
		return nil, errBadIndex
	}
	return b, nil
}
