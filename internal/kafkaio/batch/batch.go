// Package batch reads and writes Kafka's record batches, format 2.
//
// A batch is a header, big-endian, and then records, compressed as one:
//
//	 0 base offset   int64    27 base timestamp int64
//	 8 length        int32    35 max timestamp  int64
//	12 leader epoch  int32    43 producer id    int64
//	16 format        int8     51 producer epoch int16
//	17 CRC-32C       uint32   53 base sequence  int32
//	21 attributes    int16    57 record count   int32
//	23 last offset, as a delta from the base, int32
//
// The length and the CRC each cover all that follows them. A record is its length,
// an unused byte, timestamp and offset deltas, the key and the value after their
// lengths (-1 for null), and its headers. Numbers in records are zigzag varints.
package batch

import (
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"math"
)

const (
	lengthAt        = 8
	leaderEpochAt   = 12
	formatAt        = 16
	checksumAt      = 17
	attributesAt    = 21
	lastDeltaAt     = 23
	baseTimestampAt = 27
	maxTimestampAt  = 35
	producerAt      = 43
	epochAt         = 51
	sequenceAt      = 53
	countAt         = 57

	// HeaderSize is the size of a batch without records.
	HeaderSize = 61

	format = 2

	codecBits        = 0x07
	logAppendTimeBit = 0x08
	transactionalBit = 0x10
	controlBit       = 0x20
)

var (
	// ErrTruncated means that the data ends before the batch does. A broker cuts
	// off a response at its size limit, so this is routine.
	ErrTruncated = errors.New("the record batch is incomplete")
	// ErrCorrupt means that the bytes are not a valid batch.
	ErrCorrupt = errors.New("the record batch is corrupt")
)

// Batch is a batch whose header and checksum are sound. Compaction may have taken
// any of its records, but leaves First and Last as they were.
type Batch struct {
	First, Last int64 // offsets
	Producer    int64

	attributes    uint16
	count         int32
	baseTimestamp int64
	maxTimestamp  int64
	records       []byte
}

// Transactional reports whether the batch is part of a transaction.
func (b *Batch) Transactional() bool { return b.attributes&transactionalBit != 0 }

// Control reports whether the batch is the marker that ends a transaction.
func (b *Batch) Control() bool { return b.attributes&controlBit != 0 }

// Cut splits the first batch off data.
func Cut(data []byte) (b Batch, rest []byte, err error) {
	if len(data) <= formatAt {
		return Batch{}, nil, ErrTruncated
	}
	be := binary.BigEndian
	size := leaderEpochAt + int64(int32(be.Uint32(data[lengthAt:])))
	switch version := data[formatAt]; {
	case size > int64(len(data)):
		return Batch{}, nil, ErrTruncated
	case version < format:
		return Batch{}, nil, fmt.Errorf("message format %d, from before Kafka 0.11, is not supported: copy the messages to a new topic", version)
	case version > format:
		return Batch{}, nil, fmt.Errorf("%w: unknown message format %d", ErrCorrupt, version)
	case size < HeaderSize:
		return Batch{}, nil, fmt.Errorf("%w: it claims to be %d bytes long", ErrCorrupt, size)
	case be.Uint32(data[checksumAt:]) != checksum(data[:size]):
		return Batch{}, nil, fmt.Errorf("%w: its checksum does not match", ErrCorrupt)
	}
	b = Batch{
		First:         int64(be.Uint64(data)),
		Producer:      int64(be.Uint64(data[producerAt:])),
		attributes:    be.Uint16(data[attributesAt:]),
		count:         int32(be.Uint32(data[countAt:])),
		baseTimestamp: int64(be.Uint64(data[baseTimestampAt:])),
		maxTimestamp:  int64(be.Uint64(data[maxTimestampAt:])),
		records:       data[HeaderSize:size],
	}
	delta := int64(int32(be.Uint32(data[lastDeltaAt:])))
	if b.First < 0 || delta < 0 || b.First >= math.MaxInt64-delta || b.count < 0 {
		return Batch{}, nil, fmt.Errorf("%w: its offsets or its count are impossible", ErrCorrupt)
	}
	b.Last = b.First + delta
	return b, data[size:], nil
}

func checksum(batch []byte) uint32 {
	return crc32.Checksum(batch[attributesAt:], crc32.MakeTable(crc32.Castagnoli))
}
