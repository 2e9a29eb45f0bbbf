package replayio

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/base64"
	"fmt"
	"io"
	"slices"
	"strconv"
	"time"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"

	"viewd/internal/topic"
)

// Record is one message of an epoch's output. A nil Key or Value is null.
type Record struct {
	Topic      string
	Key, Value []byte
	Headers    topic.Headers // printed unless JSON is set
	JSON       bool          // Key and Value are compact JSON objects, to be embedded
	TextKey    bool          // Key is a string all the same
}

// Writer prints epochs as lines that a Reader accepts.
type Writer struct {
	out  *bufio.Writer
	line []byte
}

// NewWriter returns a Writer that prints to w.
func NewWriter(w io.Writer) *Writer { return &Writer{out: bufio.NewWriter(w)} }

// Epoch sorts records in place by topic, key and value, prints them and the commit
// line, and flushes.
func (w *Writer) Epoch(epoch uint64, now time.Time, records []Record) error {
	slices.SortStableFunc(records, func(a, b Record) int {
		return cmp.Or(cmp.Compare(a.Topic, b.Topic), bytes.Compare(a.Key, b.Key), compareValues(a.Value, b.Value))
	})
	for i := range records {
		w.line = appendRecord(w.line[:0], &records[i])
		if _, err := w.out.Write(w.line); err != nil {
			return fmt.Errorf("write epoch %d: %w", epoch, err)
		}
	}
	_, err := w.out.Write(appendCommit(w.line[:0], epoch, now))
	if err = cmp.Or(err, w.out.Flush()); err != nil {
		return fmt.Errorf("write epoch %d: %w", epoch, err)
	}
	return nil
}

// compareValues puts null last, so that a tombstone follows the delete event of its key.
func compareValues(a, b []byte) int {
	if a == nil || b == nil {
		return cmp.Compare(len(b), len(a))
	}
	return bytes.Compare(a, b)
}

func appendCommit(dst []byte, epoch uint64, now time.Time) []byte {
	dst = strconv.AppendUint(append(dst, `{"commit":true,"epoch":`...), epoch, 10)
	dst = now.UTC().AppendFormat(append(dst, `,"now":"`...), time.RFC3339Nano)
	return append(dst, "\"}\n"...)
}

func appendRecord(dst []byte, r *Record) []byte {
	dst = appendString(append(dst, `{"topic":`...), []byte(r.Topic))
	dst = appendBytes(dst, "key", r.Key, r.JSON && !r.TextKey)
	dst = appendBytes(dst, "payload", r.Value, r.JSON)
	if !r.JSON {
		dst = appendHeaders(dst, r.Headers)
	}
	return append(dst, "}\n"...)
}

func appendBytes(dst []byte, name string, data []byte, embed bool) []byte {
	dst = append(append(dst, `,"`...), name...)
	switch {
	case embed && data != nil:
		return append(append(dst, `":`...), data...)
	case utf8.Valid(data):
		return appendString(append(dst, `":`...), data)
	}
	dst = base64.StdEncoding.AppendEncode(append(dst, `_base64":"`...), data)
	return append(dst, '"')
}

// appendHeaders prints names and values in turn in one array, as kcat does, because
// a name may repeat. If any is not UTF-8, all are printed in base64.
func appendHeaders(dst []byte, headers topic.Headers) []byte {
	var parts [][]byte
	for name, value := range headers.All() {
		parts = append(parts, name, value)
	}
	if len(parts) == 0 {
		return dst
	}
	binary := slices.ContainsFunc(parts, func(part []byte) bool { return !utf8.Valid(part) })
	if dst = append(dst, `,"headers`...); binary {
		dst = append(dst, "_base64"...)
	}
	dst = append(dst, `":[`...)
	for i, part := range parts {
		if i > 0 {
			dst = append(dst, ',')
		}
		if binary && part != nil {
			part = base64.StdEncoding.AppendEncode([]byte{}, part)
		}
		dst = appendString(dst, part)
	}
	return append(dst, ']')
}

// appendString appends UTF-8 text as a JSON string, or null for nil.
func appendString(dst, text []byte) []byte {
	if text == nil {
		return append(dst, "null"...)
	}
	dst, _ = jsontext.AppendQuote(dst, text) // it fails only on text that is not UTF-8
	return dst
}
