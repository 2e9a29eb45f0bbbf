package batch

import (
	"encoding/binary"
	"fmt"

	"viewd/internal/topic"
)

// maxRecords bounds the messages of one batch, each of which takes twelve times the memory of an empty record.
const maxRecords = 4_000_000

// Decode appends the batch's messages from offset from on. They alias the batch's
// own bytes or the arena. After an error, messages is returned as it was.
func (d *Decoder) Decode(messages []topic.Message, b *Batch, from int64, arena *Arena) ([]topic.Message, error) {
	if b.count == 0 {
		return messages, nil
	}
	if b.count > maxRecords {
		return messages, fmt.Errorf("%w: it has %d records, and the limit is %d", ErrTooLarge, b.count, maxRecords)
	}
	data, err := d.expand(codec(b.attributes&codecBits), b.records, arena)
	if err != nil {
		return messages, err
	}
	out, previous := messages, b.First-1
	for i := range b.count {
		out = append(out, topic.Message{})
		m := &out[len(out)-1]
		var ok bool
		if data, ok = b.decodeRecord(m, data); !ok || m.Offset <= previous || m.Offset > b.Last {
			return messages, fmt.Errorf("%w: record %d of %d is malformed", ErrCorrupt, i+1, b.count)
		}
		if previous = m.Offset; m.Offset < from {
			out = out[:len(out)-1]
		}
	}
	if len(data) != 0 {
		return messages, fmt.Errorf("%w: %d bytes follow its last record", ErrCorrupt, len(data))
	}
	return out, nil
}

// decodeRecord reads the first record of data into m. Throughout, a failed step
// leaves nothing to read, so that every later step fails too.
func (b *Batch) decodeRecord(m *topic.Message, data []byte) (rest []byte, ok bool) {
	record, rest := cutField(data)
	if len(record) == 0 {
		return nil, false
	}
	elapsed, record := cutVarint(record[1:])
	delta, record := cutVarint(record)
	m.Offset, m.Timestamp = b.First+delta, b.baseTimestamp+elapsed
	if b.attributes&logAppendTimeBit != 0 {
		m.Timestamp = b.maxTimestamp
	}
	m.Key, record = cutField(record)
	m.Value, record = cutField(record)
	if len(record) == 1 && record[0] == 0 {
		return rest, true
	}
	m.Headers = record
	return rest, validHeaders(record)
}

func validHeaders(data []byte) bool {
	count, data := cutVarint(data)
	for ; count > 0 && len(data) > 0; count-- {
		_, data = cutField(data)
		_, data = cutField(data)
	}
	return count == 0 && data != nil && len(data) == 0
}

// cutVarint gives a nil rest if data does not start with a varint.
func cutVarint(data []byte) (value int64, rest []byte) {
	if len(data) > 0 && data[0] < 0x80 {
		return int64(data[0]>>1) ^ -int64(data[0]&1), data[1:]
	}
	value, n := binary.Varint(data)
	if n <= 0 {
		return 0, nil
	}
	return value, data[n:]
}

// cutField gives a nil rest if data does not start with a length and that many bytes.
func cutField(data []byte) (field, rest []byte) {
	size, data := cutVarint(data)
	switch {
	case size == -1:
		return nil, data
	case uint64(size) > uint64(len(data)):
		return nil, nil
	}
	return data[:size:size], data[size:]
}
