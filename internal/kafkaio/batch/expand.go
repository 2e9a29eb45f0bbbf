package batch

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/s2"
	"github.com/klauspost/compress/zstd"
	"github.com/pierrec/lz4/v4"
)

type codec uint8

const (
	codecNone codec = iota
	codecGzip
	codecSnappy
	codecLZ4
	codecZstd
)

// Java's snappy library frames its blocks: this mark, two int32 versions, and then
// each block after its int32 length.
const (
	xerialMark       = "\x82SNAPPY\x00"
	xerialHeaderSize = 16
)

// ErrTooLarge means that a batch expands past the Decoder's limit.
var ErrTooLarge = errors.New("the record batch is too large once decompressed")

// Arena holds decompressed records. What does not fit is allocated on its own,
// and Reset then makes room for as much.
type Arena struct {
	block []byte
	size  int
}

// Size is the number of bytes decompressed since Reset.
func (a *Arena) Size() int { return a.size }

// Reset makes the arena's memory free for new records.
func (a *Arena) Reset() {
	if a.size > cap(a.block) {
		a.block = make([]byte, 0, a.size+a.size/4)
	}
	a.block, a.size = a.block[:0], 0
}

func (a *Arena) free() []byte { return a.block[len(a.block):] }

// keep accounts for data, which was appended to free.
func (a *Arena) keep(data []byte) {
	a.size += len(data)
	if cap(data) == cap(a.free()) {
		a.block = a.block[:len(a.block)+len(data)]
	}
}

// Decoder turns batches into messages, for one goroutine at a time.
type Decoder struct {
	// Limit is the most bytes that one batch may expand to.
	Limit int

	source bytes.Reader
	gzip   gzip.Reader
	lz4    *lz4.Reader
	zstd   *zstd.Decoder
}

func (d *Decoder) expand(c codec, data []byte, arena *Arena) (out []byte, err error) {
	switch c {
	case codecNone:
		return data, nil
	case codecGzip:
		out, err = d.expandGzip(arena.free(), data)
	case codecSnappy:
		out, err = d.expandSnappy(arena.free(), data)
	case codecLZ4:
		out, err = d.expandLZ4(arena.free(), data)
	case codecZstd:
		out, err = d.expandZstd(arena.free(), data)
	default:
		err = fmt.Errorf("unknown compression %d", c)
	}
	if errors.Is(err, ErrTooLarge) {
		return nil, fmt.Errorf("%w: the limit is %d bytes", err, d.Limit)
	}
	if err != nil {
		return nil, fmt.Errorf("%w: decompressing: %w", ErrCorrupt, err)
	}
	arena.keep(out)
	return out, nil
}

func (d *Decoder) expandGzip(out, data []byte) ([]byte, error) {
	d.source.Reset(data)
	if err := d.gzip.Reset(&d.source); err != nil {
		return nil, err
	}
	return d.drain(out, &d.gzip)
}

func (d *Decoder) expandLZ4(out, data []byte) ([]byte, error) {
	if d.lz4 == nil {
		d.lz4 = lz4.NewReader(nil)
	}
	d.source.Reset(data)
	d.lz4.Reset(&d.source)
	return d.drain(out, d.lz4)
}

func (d *Decoder) drain(out []byte, from io.Reader) ([]byte, error) {
	for {
		if len(out) == cap(out) {
			out = slices.Grow(out, min(max(len(out), 4096), d.Limit+1-len(out)))
		}
		n, err := from.Read(out[len(out):min(cap(out), d.Limit+1)])
		switch out = out[:len(out)+n]; {
		case len(out) > d.Limit:
			return nil, ErrTooLarge
		case errors.Is(err, io.EOF):
			return out, nil
		case err != nil:
			return nil, err
		}
	}
}

func (d *Decoder) expandZstd(out, data []byte) (_ []byte, err error) {
	if d.zstd == nil {
		d.zstd, err = zstd.NewReader(nil, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxMemory(uint64(d.Limit)))
		if err != nil {
			return nil, err
		}
	}
	out, err = d.zstd.DecodeAll(data, out)
	if errors.Is(err, zstd.ErrDecoderSizeExceeded) || errors.Is(err, zstd.ErrWindowSizeExceeded) {
		return nil, ErrTooLarge
	}
	return out, err
}

func (d *Decoder) expandSnappy(out, data []byte) (_ []byte, err error) {
	if len(data) < xerialHeaderSize || string(data[:len(xerialMark)]) != xerialMark {
		return d.expandSnappyBlock(out, data)
	}
	for data = data[xerialHeaderSize:]; len(data) > 0; {
		if len(data) < 4 || int64(binary.BigEndian.Uint32(data)) > int64(len(data)-4) {
			return nil, io.ErrUnexpectedEOF
		}
		end := 4 + int(binary.BigEndian.Uint32(data))
		if out, err = d.expandSnappyBlock(out, data[4:end]); err != nil {
			return nil, err
		}
		data = data[end:]
	}
	return out, nil
}

func (d *Decoder) expandSnappyBlock(out, block []byte) ([]byte, error) {
	size, err := s2.DecodedLen(block)
	if err != nil {
		return nil, err
	}
	if size > d.Limit-len(out) {
		return nil, ErrTooLarge
	}
	start := len(out)
	out = slices.Grow(out, size)[:start+size]
	_, err = s2.Decode(out[start:], block)
	return out, err
}
