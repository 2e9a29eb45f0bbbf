package wire

import (
	"context"
	"io"

	"github.com/segmentio/kafka-go/protocol"
	"github.com/segmentio/kafka-go/protocol/fetch"

	"viewd/internal/topic"
)

const fetchVersion = 11

// Fetched is one partition's share of a fetch response.
type Fetched struct {
	topic.Partition
	Code    int16
	Bounds  topic.Bounds
	Aborted []Aborted
	Batches []byte // the last may be cut short
}

// Aborted is the start of a transaction that was aborted.
type Aborted struct {
	Producer int64
	First    int64
}

// Fetch reads the response into the buffer that allocate gives, and appends its
// partitions, which alias that buffer, to into.
func (p *Pool) Fetch(ctx context.Context, addr string, request *fetch.Request, allocate func(size int) []byte, into []Fetched) ([]Fetched, error) {
	var code int16
	err := p.exchange(ctx, addr, protocol.Fetch, func(rw io.ReadWriter, _ int16) error {
		if err := protocol.WriteRequest(rw, fetchVersion, correlationID, clientID, request); err != nil {
			return err
		}
		s, err := receive(rw, allocate)
		if err != nil {
			return err
		}
		into, code = scanFetch(s, into)
		return s.err
	})
	if err != nil {
		return nil, err
	}
	return into, Refusal(code, "")
}

func scanFetch(s *scanner, into []Fetched) (_ []Fetched, code int16) {
	s.int32() // throttle time
	code = s.int16()
	s.int32() // session
	for range s.length() {
		name := string(s.take(int(s.int16())))
		for range s.length() {
			f := Fetched{Partition: topic.Partition{Topic: name, Index: s.int32()}, Code: s.int16()}
			f.Bounds = topic.Bounds{End: s.int64(), Stable: s.int64(), Start: s.int64()}
			for range s.length() {
				f.Aborted = append(f.Aborted, Aborted{Producer: s.int64(), First: s.int64()})
			}
			s.int32() // preferred replica
			if f.Batches = s.take(s.length()); s.err != nil {
				return into, code
			}
			into = append(into, f)
		}
	}
	return into, code
}
