package wire

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"

	"github.com/segmentio/kafka-go/protocol"
)

// maxResponse bounds what a damaged size field can make us allocate.
const maxResponse = 1 << 30

var errMalformed = errors.New("its answer is malformed")

// startRequest returns a request's header, with room for the size that send fills in.
func startRequest(key protocol.ApiKey, version int16) []byte {
	out := make([]byte, 4, 256)
	out = binary.BigEndian.AppendUint16(out, uint16(key))
	out = binary.BigEndian.AppendUint16(out, uint16(version))
	out = binary.BigEndian.AppendUint32(out, correlationID)
	return appendString(out, clientID)
}

func appendString(out []byte, s string) []byte {
	return append(binary.BigEndian.AppendUint16(out, uint16(len(s))), s...)
}

func appendCompactString(out []byte, s string) []byte {
	return append(binary.AppendUvarint(out, uint64(len(s)+1)), s...)
}

// ask sends a request that startRequest began, and reads the answer.
func ask(rw io.ReadWriter, request []byte) (*scanner, error) {
	binary.BigEndian.PutUint32(request, uint32(len(request)-4))
	if _, err := rw.Write(request); err != nil {
		return nil, err
	}
	return receive(rw, func(size int) []byte { return make([]byte, size) })
}

// receive reads a response into the buffer that allocate gives.
func receive(r io.Reader, allocate func(size int) []byte) (*scanner, error) {
	var head [8]byte
	if _, err := io.ReadFull(r, head[:]); err != nil {
		return nil, err
	}
	size := int64(binary.BigEndian.Uint32(head[:])) - 4
	if size < 0 || size > maxResponse || binary.BigEndian.Uint32(head[4:]) != correlationID {
		return nil, fmt.Errorf("%w: it starts with %x", errMalformed, head)
	}
	body := allocate(int(size))
	_, err := io.ReadFull(r, body)
	return &scanner{rest: body}, err
}

// scanner reads a response's fields. Past the end it gives zeros and sets err.
type scanner struct {
	rest []byte
	err  error
}

// take gives nil for a negative size, which stands for null.
func (s *scanner) take(size int) []byte {
	if size > len(s.rest) {
		s.rest, s.err = nil, errMalformed
	}
	if size < 0 || s.err != nil {
		return nil
	}
	field := s.rest[:size:size]
	s.rest = s.rest[size:]
	return field
}

func (s *scanner) number(size int) (n int64) {
	for _, b := range s.take(size) {
		n = n<<8 | int64(b)
	}
	return n
}

func (s *scanner) int16() int16 { return int16(s.number(2)) }
func (s *scanner) int32() int32 { return int32(s.number(4)) }
func (s *scanner) int64() int64 { return s.number(8) }

// length reads the size of an array or a byte string.
func (s *scanner) length() int { return s.plausible(int64(s.int32())) }

func (s *scanner) compactLength() int { return s.plausible(s.uvarint() - 1) }

func (s *scanner) plausible(length int64) int {
	if length > int64(len(s.rest)) {
		s.rest, s.err = nil, errMalformed
		return 0
	}
	return int(length)
}

func (s *scanner) compactBytes() []byte { return s.take(s.compactLength()) }

func (s *scanner) uvarint() int64 {
	n, size := binary.Uvarint(s.rest)
	if size <= 0 {
		s.rest, s.err = nil, errMalformed
		return 0
	}
	s.rest = s.rest[size:]
	return int64(n)
}

func (s *scanner) skipTags() {
	for range s.plausible(s.uvarint()) {
		s.uvarint()
		s.take(s.plausible(s.uvarint()))
	}
}
