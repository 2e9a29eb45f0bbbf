// Package replaydiff compares what a replay printed with what its author expects, as rows
// and not as text: the order of an epoch's records and of fields, and spacing, do not count.
package replaydiff

import (
	"bytes"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"viewd/internal/replayio"
)

// Epoch is the records of one commit.
type Epoch struct {
	records []record
	now     time.Time // zero if the commit line does not give it
}

type record struct {
	topic    string
	key      value
	contents value // the payload, and then any headers
}

// value is JSON as it was written but for spaces, and in the form that is compared.
type value struct {
	shown, canonical string
}

// Error is a line that is neither a record nor a commit.
type Error struct {
	Line  int // counted from 1
	Cause error
}

func (e *Error) Error() string { return fmt.Sprintf("line %d: %v", e.Line, e.Cause) }

// Parse reads the output of a replay. Its error is an *Error.
func Parse(output []byte) ([]Epoch, error) {
	var epochs []Epoch
	var open Epoch
	for i, text := range bytes.Split(output, []byte("\n")) {
		if text = bytes.TrimSpace(bytes.TrimPrefix(text, []byte("\ufeff"))); len(text) == 0 {
			continue
		}
		committed, err := open.add(text)
		if err != nil {
			if cause, ok := replayio.Missaved(text); ok {
				err = errors.New(cause)
			}
			return nil, &Error{i + 1, err}
		}
		if committed {
			epochs, open = append(epochs, open), Epoch{}
		}
	}
	if len(open.records) > 0 {
		epochs = append(epochs, open)
	}
	return epochs, nil
}

var (
	commitFields = []string{"commit", "epoch", "now"}
	recordFields = []string{"topic", "key", "key_base64", "payload", "payload_base64", "headers", "headers_base64"}
)

type line map[string]jsontext.Value

func (e *Epoch) add(text []byte) (committed bool, err error) {
	var l line
	if err := json.Unmarshal(text, &l); err != nil {
		if syntax, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
			return false, fmt.Errorf("malformed JSON at byte %d: %w", syntax.ByteOffset+1, syntax.Err)
		}
		return false, errors.New("expected a JSON object")
	}
	if l["commit"].Kind() == 't' {
		if l["now"] != nil && json.Unmarshal(l["now"], &e.now) != nil {
			return false, errors.New(`"now" must be a time, such as "2030-01-01T00:00:00Z"`)
		}
		return true, l.only(commitFields)
	}
	r := record{key: l.value("key"), contents: l.value("payload")}
	if json.Unmarshal(l["topic"], &r.topic) != nil || r.topic == "" {
		return false, errors.New(`expected a record with a "topic", or {"commit":true}`)
	}
	if headers := l.value("headers"); headers.canonical != null {
		r.contents = value{r.contents.shown + " headers " + headers.shown, r.contents.canonical + headers.canonical}
	}
	e.records = append(e.records, r)
	return false, l.only(recordFields)
}

func (l line) only(known []string) error {
	for _, name := range slices.Sorted(maps.Keys(l)) {
		if !slices.Contains(known, name) {
			return fmt.Errorf("unknown field %q; this line may have %q", name, known)
		}
	}
	return nil
}

const null = "null"

// value keeps numbers as they are written, since consumers see the difference between 1.0 and 1.00.
func (l line) value(name string) value {
	raw, prefix := l[name], ""
	if raw == nil {
		raw, prefix = l[name+"_base64"], "base64 "
	}
	if raw == nil {
		return value{null, null}
	}
	shown, canonical := raw.Clone(), raw.Clone()
	_, _ = shown.Format(), canonical.Format(jsontext.ReorderRawObjects(true)) // Unmarshal has validated them
	return value{prefix + string(shown), prefix + string(canonical)}
}
