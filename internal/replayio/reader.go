// Package replayio reads and writes the lines of viewd replay: one JSON object a
// line, either a message with the field names of kcat -J or the end of an epoch.
package replayio

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"time"

	"viewd/internal/topic"
)

// Line is one line of input: the end of an epoch, or else a message. It owns its bytes.
type Line struct {
	Commit    bool
	Now       time.Time // the clock that a commit sets; zero if not given
	Partition topic.Partition
	Message   topic.Message
}

// Error is a line that is neither a message nor a commit.
type Error struct {
	Line  int // counted from 1
	Cause string
}

func (e *Error) Error() string { return fmt.Sprintf("line %d: %s", e.Line, e.Cause) }

// maxLineBytes leaves room for the largest message that a table reads, in base64.
const maxLineBytes = 128 << 20

// Reader reads lines.
type Reader struct {
	in      *bufio.Reader
	wanted  func(topic string) bool
	parser  parser
	number  int
	maxLine int
	offsets topic.Offsets
}

// NewReader returns a Reader of the commits in r, and of its messages on wanted topics.
func NewReader(r io.Reader, wanted func(topic string) bool) *Reader {
	return &Reader{in: bufio.NewReaderSize(r, 64<<10), wanted: wanted, offsets: topic.Offsets{}, maxLine: maxLineBytes}
}

// Next returns the next line that matters, an *Error if it is malformed, or io.EOF.
// A message without an offset follows the previous one of its partition.
func (r *Reader) Next() (Line, error) {
	for {
		text, err := r.nextText()
		if err != nil {
			return Line{}, err
		}
		line, err := r.parser.parse(text)
		switch {
		case err != nil:
			cause, ok := Missaved(text)
			if !ok {
				cause = err.Error()
			}
			return Line{}, &Error{Line: r.number, Cause: cause}
		case line.Commit:
			return Line{Commit: true, Now: line.Now}, nil
		case !r.wanted(line.Partition.Topic):
			continue
		case line.Message.Offset == noOffset:
			line.Message.Offset = r.offsets[line.Partition]
		}
		r.offsets[line.Partition] = line.Message.Offset + 1
		return line, nil
	}
}

// nextText returns the next line that is not blank. Any line may start with a
// byte-order mark, since files get concatenated.
func (r *Reader) nextText() ([]byte, error) {
	for {
		text, err := r.readLine()
		if len(text) > r.maxLine {
			return nil, &Error{Line: r.number + 1, Cause: fmt.Sprintf("it is longer than %d MiB", r.maxLine>>20)}
		}
		if err != nil && !errors.Is(err, io.EOF) {
			return nil, fmt.Errorf("read line %d: %w", r.number+1, err)
		}
		r.number++
		if text = bytes.Trim(bytes.TrimPrefix(text, []byte("\ufeff")), " \t\r\n"); len(text) > 0 {
			return text, nil
		}
		if err != nil {
			return nil, io.EOF
		}
	}
}

// readLine gives up once the line is too long.
func (r *Reader) readLine() (line []byte, err error) {
	for err = bufio.ErrBufferFull; errors.Is(err, bufio.ErrBufferFull) && len(line) <= r.maxLine; {
		var piece []byte
		piece, err = r.in.ReadSlice('\n')
		line = append(line, piece...)
	}
	return line, err
}
