package batch

import (
	"encoding/binary"
	"math"
	"math/bits"

	"viewd/internal/topic"
)

// Stamp is what a transactional producer puts on a batch.
type Stamp struct {
	Producer  int64
	Epoch     int16
	Sequence  int32 // of the first record
	Timestamp int64 // of every record, in milliseconds since 1970
}

// Builder encodes one transactional batch at a time, and keeps its memory. It does
// not compress: BenchmarkCompression shows what each codec would cost.
type Builder struct {
	data  []byte
	count int
}

// Reset starts a batch.
func (b *Builder) Reset() {
	b.data, b.count = append(b.data[:0], make([]byte, HeaderSize)...), 0
}

// Count is the number of records in the batch.
func (b *Builder) Count() int { return b.count }

// SizeAlone is the size of a batch that holds only r.
func SizeAlone(r *topic.Record) int {
	size := bodySize(r, 0)
	return HeaderSize + varintSize(size) + size
}

// Add appends r, unless that would take a batch which has records past limit bytes.
func (b *Builder) Add(r *topic.Record, limit int) bool {
	size := bodySize(r, b.count)
	if b.count > 0 && len(b.data)+varintSize(size)+size > limit {
		return false
	}
	data := binary.AppendVarint(b.data, int64(size))
	data = binary.AppendVarint(append(data, 0, 0), int64(b.count)) // no attributes, no time elapsed
	data = appendField(appendField(data, r.Key), r.Value)
	if len(r.Headers) == 0 {
		data = append(data, 0)
	}
	data = append(data, r.Headers...)
	b.data, b.count = data, b.count+1
	return true
}

// Finish returns the batch, which must have a record. It is valid until Reset.
func (b *Builder) Finish(stamp Stamp) []byte {
	be, data := binary.BigEndian, b.data
	be.PutUint32(data[lengthAt:], uint32(len(data)-leaderEpochAt))
	be.PutUint32(data[leaderEpochAt:], math.MaxUint32)
	data[formatAt] = format
	be.PutUint16(data[attributesAt:], transactionalBit)
	be.PutUint32(data[lastDeltaAt:], uint32(b.count-1))
	be.PutUint64(data[baseTimestampAt:], uint64(stamp.Timestamp))
	be.PutUint64(data[maxTimestampAt:], uint64(stamp.Timestamp))
	be.PutUint64(data[producerAt:], uint64(stamp.Producer))
	be.PutUint16(data[epochAt:], uint16(stamp.Epoch))
	be.PutUint32(data[sequenceAt:], uint32(stamp.Sequence))
	be.PutUint32(data[countAt:], uint32(b.count))
	be.PutUint32(data[checksumAt:], checksum(data))
	return data
}

func bodySize(r *topic.Record, index int) int {
	// The length of a null field, -1, takes one byte like that of an empty one.
	return 2 + varintSize(index) + varintSize(len(r.Key)) + len(r.Key) +
		varintSize(len(r.Value)) + len(r.Value) + max(len(r.Headers), 1)
}

func varintSize(n int) int { return (bits.Len(uint(n)<<1|1) + 6) / 7 }

func appendField(data, field []byte) []byte {
	if field == nil {
		return binary.AppendVarint(data, -1)
	}
	return append(binary.AppendVarint(data, int64(len(field))), field...)
}
