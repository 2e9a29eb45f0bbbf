package remote

import (
	"context"
	"encoding/binary"
	"iter"
	"slices"

	"viewd/state"
)

// defaultObjectSize bounds the memory of an upload and of a restore.
const defaultObjectSize = 8 << 20

// packer lays batches end to end and cuts the stream into data objects, so that many
// small batches cost one request and a large one needs no multipart upload.
type packer struct {
	*Writer
	frame []byte
	open  []*packed // the batches that have bytes in frame
}

type packed struct {
	batch    state.Digest
	extents  []extent // the last is in the frame
	complete bool
}

func (p *packer) add(ctx context.Context, batch state.Digest, parts iter.Seq2[[]byte, error]) error {
	current := &packed{batch: batch}
	var length [binary.MaxVarintLen64]byte
	for part, err := range parts {
		if err == nil {
			err = p.write(ctx, current, binary.AppendUvarint(length[:0], uint64(len(part))))
		}
		if err == nil {
			err = p.write(ctx, current, part)
		}
		if err != nil {
			return err
		}
	}
	current.complete = true
	return nil
}

// write flushes only to make room, so a batch is complete before its last object is put.
func (p *packer) write(ctx context.Context, to *packed, data []byte) error {
	for len(data) > 0 {
		if len(p.frame) == headerSize+p.objectSize {
			if err := p.flush(ctx); err != nil {
				return err
			}
		}
		if len(p.open) == 0 {
			p.frame = beginFrame(p.frame)
		}
		if len(p.open) == 0 || p.open[len(p.open)-1] != to {
			p.open, to.extents = append(p.open, to), append(to.extents, extent{Offset: len(p.frame) - headerSize})
		}
		size := min(len(data), headerSize+p.objectSize-len(p.frame))
		p.frame, data = append(slices.Grow(p.frame, size+trailerSize), data[:size]...), data[size:]
		to.extents[len(to.extents)-1].Size += size
	}
	return nil
}

func (p *packer) flush(ctx context.Context) error {
	if len(p.open) == 0 {
		return nil
	}
	n := p.nextName(dataKind)
	size, err := p.put(ctx, n, p.frame)
	if err != nil {
		return err
	}
	for _, b := range p.open {
		last := &b.extents[len(b.extents)-1]
		if last.Object, last.ObjectSize = n, size; b.complete {
			p.known[b.batch] = b.extents
		}
	}
	p.frame, p.open = p.frame[:0], p.open[:0]
	return nil
}
