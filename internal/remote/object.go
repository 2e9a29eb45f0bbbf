package remote

import (
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/zeebo/xxh3"
)

const (
	// formatVersion covers what objects hold. Their names and frames are the same in every version.
	formatVersion = 1

	magic       = "viewd\x00"
	headerSize  = len(magic) + 2
	trailerSize = 8
)

// errDamaged means that an object is not what was written under its name.
var errDamaged = errors.New("it is damaged")

type kind string

const (
	claimKind    kind = "claim"
	dataKind     kind = "data"
	manifestKind kind = "manifest"
)

// name names an object. A generation has one writer, which counts its objects, so no name
// is used for two things.
type name struct {
	generation, serial uint64
	kind               kind
}

func (n name) String() string { return fmt.Sprintf("%012d-%08d.%s", n.generation, n.serial, n.kind) }

func (n name) compare(other name) int {
	return cmp.Or(cmp.Compare(n.generation, other.generation), cmp.Compare(n.serial, other.serial), cmp.Compare(n.kind, other.kind))
}

func (n name) MarshalText() ([]byte, error) { return []byte(n.String()), nil }

func (n *name) UnmarshalText(text []byte) error {
	numbers, suffix, _ := strings.Cut(string(text), ".")
	generation, serial, _ := strings.Cut(numbers, "-")
	n.generation, _ = strconv.ParseUint(generation, 10, 64)
	n.serial, _ = strconv.ParseUint(serial, 10, 64)
	n.kind = kind(suffix)
	if n.String() != string(text) || n.kind != claimKind && n.kind != dataKind && n.kind != manifestKind {
		return fmt.Errorf("%q is not the name of an object", text)
	}
	return nil
}

// beginFrame starts an object, to which its payload is appended.
func beginFrame(buffer []byte) []byte {
	return binary.LittleEndian.AppendUint16(append(buffer[:0], magic...), formatVersion)
}

// endFrame ends an object. Its key seeds the checksum, so that it is valid under no other.
func endFrame(key string, object []byte) []byte {
	return binary.LittleEndian.AppendUint64(object, xxh3.HashSeed(object, xxh3.HashString(key)))
}

// unframe returns the payload. It believes the version only once the checksum holds, so
// that damage is not taken for a later release's work.
func unframe(key string, object []byte) ([]byte, error) {
	end := len(object) - trailerSize
	if end < headerSize || string(object[:len(magic)]) != magic ||
		binary.LittleEndian.Uint64(object[end:]) != xxh3.HashSeed(object[:end], xxh3.HashString(key)) {
		return nil, fmt.Errorf("%s: %w", key, errDamaged)
	}
	if version := binary.LittleEndian.Uint16(object[len(magic):]); version != formatVersion {
		return nil, fmt.Errorf("%w: %s has version %d, and this viewd reads version %d", ErrNewer, key, version, formatVersion)
	}
	return object[headerSize:end], nil
}
