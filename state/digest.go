package state

import (
	"encoding/hex"
	"errors"
	"fmt"
	"iter"
	"slices"

	"github.com/zeebo/xxh3"

	"viewd/arrange"
)

// ErrMismatch means that the parts of a batch are not those that its digest names.
var ErrMismatch = errors.New("a batch does not match its digest")

// Digest names a batch by its contents. It is the hash of its index, which has the hash of each block.
type Digest [16]byte

func digestOf(index []byte) Digest { return xxh3.Hash128(index).Bytes() }

// MarshalText gives hexadecimal digits.
func (d Digest) MarshalText() ([]byte, error) { return hex.AppendEncode(nil, d[:]), nil }

// UnmarshalText is the inverse of MarshalText.
func (d *Digest) UnmarshalText(text []byte) error {
	if len(text) != hex.EncodedLen(len(d)) {
		return fmt.Errorf("%q is not a digest", text)
	}
	_, err := hex.Decode(d[:], text)
	return err
}

// check passes a batch's parts on, and ends with ErrMismatch unless they were all that
// the digest names, and no more.
func (d Digest) check(parts iter.Seq2[[]byte, error]) iter.Seq2[[]byte, error] {
	return func(yield func([]byte, error) bool) {
		var sums []uint64
		matches := false
		for part, err := range parts {
			if matches = err == nil && digestOf(part) == d; matches {
				matches = slices.Equal(sums, arrange.Checksums(part))
			}
			sums = append(sums, xxh3.Hash(part))
			if !yield(part, err) || err != nil {
				return
			}
		}
		if !matches {
			yield(nil, ErrMismatch)
		}
	}
}
