package wire

import (
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/segmentio/kafka-go/protocol"
	"github.com/segmentio/kafka-go/protocol/apiversions"
)

const (
	describeTransactions protocol.ApiKey = 65

	topicIDVersion          = 10 // of Metadata
	conditionalClaimVersion = 3  // of InitProducerId
)

// Check verifies that a broker is at addr, and that viewd can work with it.
func (p *Pool) Check(ctx context.Context, addr string) error {
	for key, version := range map[protocol.ApiKey]int16{protocol.Fetch: fetchVersion, protocol.InitProducerId: conditionalClaimVersion} {
		ok, err := p.supports(ctx, addr, key, version)
		if err != nil {
			return err
		}
		if !ok {
			return fmt.Errorf("broker %s lacks version %d of %v: viewd needs Kafka 2.5 or later", addr, version, key)
		}
	}
	return nil
}

// supports asks the broker, since the Transport hides versions that it does not know.
func (p *Pool) supports(ctx context.Context, addr string, key protocol.ApiKey, version int16) (bool, error) {
	response, err := Call[*apiversions.Response](ctx, p, addr, &apiversions.Request{})
	if err != nil {
		return false, err
	}
	return slices.ContainsFunc(response.ApiKeys, func(api apiversions.ApiKeyResponse) bool {
		return api.ApiKey == int16(key) && api.MinVersion <= version && version <= api.MaxVersion
	}), Refusal(response.ErrorCode, "")
}

// TopicID returns a topic's id as Kafka's tools print it, or "" if it has none.
func (p *Pool) TopicID(ctx context.Context, addr, name string) (string, error) {
	if ok, err := p.supports(ctx, addr, protocol.Metadata, topicIDVersion); !ok || err != nil {
		return "", err
	}
	request := append(startRequest(protocol.Metadata, topicIDVersion), 0, 2) // no tags, one topic
	request = appendCompactString(append(request, make([]byte, 16)...), name)
	request = append(request, 0, 0, 0, 0, 0) // no tags, no auto-creation, two lists of rights unwanted, no tags
	var code int16
	var id [16]byte
	err := p.exchange(ctx, addr, protocol.Metadata, func(rw io.ReadWriter, _ int16) error {
		s, err := ask(rw, request)
		if err != nil {
			return err
		}
		s.skipTags()
		s.int32()                     // throttle time
		for range s.compactLength() { // brokers: id, host, port, rack
			s.int32()
			s.compactBytes()
			s.int32()
			s.compactBytes()
			s.skipTags()
		}
		s.compactBytes()  // cluster id
		s.int32()         // controller
		s.compactLength() // one topic
		code = s.int16()
		s.compactBytes() // its name
		copy(id[:], s.take(len(id)))
		return s.err
	})
	if err != nil {
		return "", err
	}
	if code != 0 || id == [16]byte{} {
		return "", Refusal(code, "")
	}
	return base64.RawURLEncoding.EncodeToString(id[:]), nil
}

// TransactionState is what a coordinator knows of a transactional id.
type TransactionState struct {
	Phase    string // such as Empty, Ongoing or CompleteAbort
	Producer int64
	Epoch    int16
}

// DescribeTransaction asks the id's coordinator, which is at addr. One from before
// Kafka 3.0 gives errors.ErrUnsupported.
func (p *Pool) DescribeTransaction(ctx context.Context, addr, id string) (state TransactionState, err error) {
	ok, err := p.supports(ctx, addr, describeTransactions, 0)
	if err != nil {
		return state, err
	}
	if !ok {
		return state, errors.ErrUnsupported
	}
	request := append(startRequest(describeTransactions, 0), 0, 2) // no tags, one id
	request = append(appendCompactString(request, id), 0)
	var code int16
	err = p.exchange(ctx, addr, describeTransactions, func(rw io.ReadWriter, _ int16) error {
		s, err := ask(rw, request)
		if err != nil {
			return err
		}
		s.skipTags()
		s.int32()         // throttle time
		s.compactLength() // one state
		code = s.int16()
		s.compactBytes() // its id
		state.Phase = string(s.compactBytes())
		s.int32() // timeout
		s.int64() // start
		state.Producer, state.Epoch = s.int64(), s.int16()
		return s.err
	})
	if err != nil {
		return state, err
	}
	return state, Refusal(code, "")
}
