package wire

import (
	"bufio"
	"context"
	"encoding/binary"
	"io"
	"math"

	"github.com/segmentio/kafka-go/protocol"
	"github.com/segmentio/kafka-go/protocol/produce"

	"viewd/internal/topic"
)

// Outgoing is one encoded batch and where it goes.
type Outgoing struct {
	topic.Partition
	Batch []byte
}

// Produce sends at most one batch for each partition, and waits for all replicas.
// Batches of one topic must be adjacent. Large ones are written without a copy.
func (p *Pool) Produce(ctx context.Context, addr, transactionalID string, batches []Outgoing) (*produce.Response, error) {
	var response *produce.Response
	err := p.exchange(ctx, addr, protocol.Produce, func(rw io.ReadWriter, version int16) error {
		if err := writeProduce(rw, version, transactionalID, batches); err != nil {
			return err
		}
		id, message, err := protocol.ReadResponse(rw, protocol.Produce, version)
		if err == nil && id != correlationID {
			return errMalformed
		}
		response, _ = message.(*produce.Response)
		return err
	})
	return response, err
}

// writeProduce writes the layout that versions 3 to 8 share.
func writeProduce(w io.Writer, version int16, transactionalID string, batches []Outgoing) error {
	be := binary.BigEndian
	head := appendString(startRequest(protocol.Produce, version), transactionalID)
	head = be.AppendUint16(head, math.MaxUint16) // acks=all
	head = be.AppendUint32(head, uint32(BrokerTimeout.Milliseconds()))
	pieces, topics := [][]byte{nil}, 0
	for rest := batches; len(rest) > 0; topics++ {
		n := 1
		for n < len(rest) && rest[n].Topic == rest[0].Topic {
			n++
		}
		pieces = append(pieces, be.AppendUint32(appendString(nil, rest[0].Topic), uint32(n)))
		for _, b := range rest[:n] {
			pieces = append(pieces, be.AppendUint32(be.AppendUint32(nil, uint32(b.Index)), uint32(len(b.Batch))), b.Batch)
		}
		rest = rest[n:]
	}
	pieces[0] = be.AppendUint32(head, uint32(topics))

	size := 0
	for _, piece := range pieces {
		size += len(piece)
	}
	be.PutUint32(pieces[0], uint32(size-4))
	buffered := bufio.NewWriterSize(w, min(size, 16<<10))
	for _, piece := range pieces {
		if _, err := buffered.Write(piece); err != nil {
			return err
		}
	}
	return buffered.Flush()
}
