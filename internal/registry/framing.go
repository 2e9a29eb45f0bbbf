package registry

import (
	"encoding/binary"
	"encoding/hex"
	"errors"
	"fmt"
	"strconv"
	"strings"
)

// The record headers in which newer producers name their schemas.
const (
	KeyHeader   = "__key_schema_id"
	ValueHeader = "__value_schema_id"
)

// The first byte of a frame says what follows it.
const (
	numberMagic = 0
	guidMagic   = 1
)

// ID names a schema, by number or by GUID.
type ID struct {
	guid   [16]byte
	number int32
	isGUID bool
}

// Number returns the ID of the schema with this number.
func Number(n int32) ID { return ID{number: n} }

// GUID returns the ID of the schema with this GUID.
func GUID(guid [16]byte) ID { return ID{guid: guid, isGUID: true} }

// ParseID reads what String writes.
func ParseID(text string) (ID, bool) {
	if n, err := strconv.ParseInt(text, 10, 32); err == nil {
		return Number(int32(n)), true
	}
	guid, err := hex.DecodeString(strings.ReplaceAll(text, "-", ""))
	if err != nil || len(guid) != 16 {
		return ID{}, false
	}
	return GUID([16]byte(guid)), true
}

// Number returns the ID's number, unless it is a GUID.
func (id ID) Number() (int32, bool) { return id.number, !id.isGUID }

func (id ID) String() string {
	if g := id.guid; id.isGUID {
		return fmt.Sprintf("%x-%x-%x-%x-%x", g[:4], g[4:6], g[6:8], g[8:10], g[10:])
	}
	return strconv.Itoa(int(id.number))
}

// AppendFrame appends the bytes that name a schema, before a payload or in a header.
func AppendFrame(dst []byte, id ID) []byte {
	if id.isGUID {
		return append(append(dst, guidMagic), id.guid[:]...)
	}
	return binary.BigEndian.AppendUint32(append(dst, numberMagic), uint32(id.number))
}

// The errors of Unframe.
var (
	ErrNotFramed = errors.New("it does not start with a schema id, and no header holds one")
	ErrBadHeader = errors.New("the header with its schema id holds neither a number nor a GUID")
)

// Frame is a key or value, taken apart.
type Frame struct {
	ID       ID
	InHeader bool
	// Rest is what follows the id, wherever that is. Protobuf's message indexes come first in it.
	Rest []byte
}

// Unframe finds the schema id of a key or value: in its header, if that is not nil, or
// else at its start.
func Unframe(data, header []byte) (Frame, error) {
	frame, invalid := Frame{InHeader: header != nil}, ErrNotFramed
	if frame.InHeader {
		data, invalid = header, ErrBadHeader
	}
	switch {
	case len(data) >= 5 && data[0] == numberMagic:
		frame.ID, frame.Rest = Number(int32(binary.BigEndian.Uint32(data[1:]))), data[5:]
	case len(data) >= 17 && data[0] == guidMagic:
		frame.ID, frame.Rest = GUID([16]byte(data[1:])), data[17:]
	default:
		return Frame{}, invalid
	}
	return frame, nil
}
