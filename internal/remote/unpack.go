package remote

import (
	"bytes"
	"context"
	"encoding/binary"
	"fmt"
	"iter"
	"slices"
)

// unpacker reads batches out of data objects. It keeps the last object, so reading batches
// in the order of their places fetches each object once.
type unpacker struct {
	*Archive
	current name
	payload []byte
	fetched func(bytes int)
}

func (u *unpacker) read(ctx context.Context, e extent) (data []byte, err error) {
	if e.Object != u.current {
		u.current, u.payload = name{}, nil
		if u.payload, err = u.get(ctx, e.Object); err != nil {
			return nil, err
		}
		u.current = e.Object
	}
	if e.Offset < 0 || e.Size <= 0 || e.Size > len(u.payload)-e.Offset {
		return nil, fmt.Errorf("%s: %w: it is too short for a batch", u.key(e.Object), errDamaged)
	}
	u.fetched(e.Size)
	return u.payload[e.Offset:][:e.Size], nil
}

// parts yields a batch's parts. Each is valid until the next.
func (u *unpacker) parts(ctx context.Context, extents []extent) iter.Seq2[[]byte, error] {
	return func(yield func([]byte, error) bool) {
		var unread bytes.Buffer
		for _, e := range extents {
			data, err := u.read(ctx, e)
			if err != nil {
				yield(nil, err)
				return
			}
			for chunk := range slices.Chunk(data, 64<<10) {
				unread.Write(chunk)
				for part, whole := cutPart(&unread); whole; part, whole = cutPart(&unread) {
					if !yield(part, nil) {
						return
					}
				}
			}
		}
		if unread.Len() > 0 {
			yield(nil, fmt.Errorf("%s: %w: a batch ends inside a part", u.key(u.current), errDamaged))
		}
	}
}

func cutPart(from *bytes.Buffer) (part []byte, whole bool) {
	size, width := binary.Uvarint(from.Bytes())
	if width <= 0 || size > uint64(from.Len()-width) {
		return nil, false
	}
	return from.Next(width + int(size))[width:], true
}
