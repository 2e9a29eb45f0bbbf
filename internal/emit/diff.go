package emit

import (
	"bytes"
	"encoding/binary"
	"errors"
	"strconv"

	"viewd/internal/format"
)

// A diff message in JSON is diffOpen, the row, diffMiddle, the count and a closing brace.
const (
	diffOpen   = `{"row":`
	diffMiddle = `,"diff":`
)

var (
	errNotDiff     = errors.New(`it is not of the form {"row":...,"diff":N}`)
	errNotAvroDiff = errors.New("it is not an Avro record of diff and row")
)

// diffs is how one format writes the diff envelope around its rows.
type diffs interface {
	// write returns a message, in buffer's memory, and a stretch of it that the row alone decides.
	write(buffer, row []byte, diff int64) (message []byte, from, to int)
	// read undoes write. The row is valid until the next call.
	read(message []byte) (row []byte, diff int64, err error)
}

func diffsOf(rows format.Encoder) diffs {
	if avro, ok := rows.(*format.AvroEncoder); ok {
		return &avroDiffs{frameSize: len(avro.Frame())}
	}
	return jsonDiffs{}
}

type jsonDiffs struct{}

func (jsonDiffs) write(buffer, row []byte, diff int64) (message []byte, from, to int) {
	message = append(append(buffer[:0], diffOpen...), row...)
	to = len(message)
	return append(strconv.AppendInt(append(message, diffMiddle...), diff, 10), '}'), 0, to
}

func (jsonDiffs) read(message []byte) (row []byte, diff int64, err error) {
	body, opened := bytes.CutPrefix(message, []byte(diffOpen))
	body, closed := bytes.CutSuffix(body, []byte("}"))
	middle := bytes.LastIndex(body, []byte(diffMiddle))
	if !opened || !closed || middle < 0 {
		return nil, 0, errNotDiff
	}
	if diff, err = strconv.ParseInt(string(body[middle+len(diffMiddle):]), 10, 64); err != nil {
		return nil, 0, errNotDiff
	}
	return body[:middle], diff, nil
}

// avroDiffs puts the count between a row's own frame and its record. There it is found
// without the schema, so a row of an earlier schema can be taken back under that one.
type avroDiffs struct {
	frameSize int
	row       []byte
}

func (a *avroDiffs) write(buffer, row []byte, diff int64) (message []byte, from, to int) {
	message = binary.AppendVarint(append(buffer[:0], row[:a.frameSize]...), diff)
	from = len(message)
	message = append(message, row[a.frameSize:]...)
	return message, from, len(message)
}

func (a *avroDiffs) read(message []byte) (row []byte, diff int64, err error) {
	if len(message) <= a.frameSize || message[0] != 0 {
		return nil, 0, errNotAvroDiff
	}
	diff, size := binary.Varint(message[a.frameSize:])
	if size <= 0 {
		return nil, 0, errNotAvroDiff
	}
	a.row = append(append(a.row[:0], message[:a.frameSize]...), message[a.frameSize+size:]...)
	return a.row, diff, nil
}
