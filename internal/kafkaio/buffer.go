package kafkaio

import (
	"cmp"
	"math/bits"
	"sync"
	"unsafe"

	"viewd/internal/kafkaio/batch"
	"viewd/internal/topic"
)

// buffer is all the memory of one topic.Fetch.
type buffer struct {
	response []byte
	arena    batch.Arena
	messages []topic.Message
	chunks   []topic.Chunk
	limit    int
}

func (b *buffer) size() int {
	return len(b.response) + b.arena.Size() + len(b.messages)*int(unsafe.Sizeof(topic.Message{}))
}

func (b *buffer) full() bool { return b.size() >= cmp.Or(b.limit, maxDecoded) }

// bufferPool keeps buffers by the power of two that their response fits, so that a
// caller who holds many small fetches does not pin large buffers.
type bufferPool struct {
	classes    [bits.UintSize]sync.Pool
	fetchBytes int // as in Config
}

func (p *bufferPool) limit() int {
	const least = 1 << 20
	return min(max(cmp.Or(p.fetchBytes, maxDecoded), least), maxDecoded)
}

func (p *bufferPool) get(responseSize int) *buffer {
	class := bits.Len(uint(responseSize))
	b, ok := p.classes[class].Get().(*buffer)
	if !ok {
		b = &buffer{response: make([]byte, 1<<class), limit: p.limit()}
	}
	b.response, b.messages, b.chunks = b.response[:responseSize], b.messages[:0], b.chunks[:0]
	b.arena.Reset()
	return b
}

func (p *bufferPool) put(b *buffer) { p.classes[bits.Len(uint(len(b.response)))].Put(b) }
