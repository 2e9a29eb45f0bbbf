package replayio

import (
	"bytes"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"viewd/internal/topic"
)

const (
	noOffset     = -1
	base64Suffix = "_base64"
	knownFields  = "a message has topic, partition, offset, ts, headers, key, payload, key_base64 and payload_base64; " +
		"a commit has commit, epoch and now"
)

// parser reads one line at a time, and keeps its memory between them.
type parser struct {
	decoder jsontext.Decoder
	line    Line
	names   []string // the fields read so far
}

func (p *parser) parse(text []byte) (Line, error) {
	p.line, p.names = Line{Message: topic.Message{Offset: noOffset, Timestamp: -1}}, p.names[:0]
	// What is wrong inside a key or payload makes a bad message, not a bad line.
	p.decoder.Reset(bytes.NewBuffer(text), jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
	if open, err := p.decoder.ReadToken(); err != nil || open.Kind() != '{' {
		return Line{}, errors.New(`expected a JSON object, such as {"topic":"orders","key":{...},"payload":{...}}`)
	}
	for p.decoder.PeekKind() != '}' {
		if err := p.parseField(); err != nil {
			return Line{}, err
		}
	}
	if _, err := p.decoder.ReadToken(); err != nil {
		return Line{}, malformed(err)
	}
	if _, err := p.decoder.ReadToken(); !errors.Is(err, io.EOF) {
		return Line{}, errors.New("more follows the JSON object")
	}
	return p.line, p.checkFields()
}

func malformed(err error) error {
	if syntax, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
		return fmt.Errorf("malformed JSON at byte %d: %w", syntax.ByteOffset+1, syntax.Err)
	}
	return fmt.Errorf("malformed JSON: %w", err)
}

func (p *parser) parseField() error {
	token, err := p.decoder.ReadToken()
	if err != nil {
		return malformed(err)
	}
	name := token.String()
	value, err := p.decoder.ReadValue()
	if err != nil {
		return malformed(err)
	}
	plain := strings.TrimSuffix(name, base64Suffix)
	if slices.Contains(p.names, plain) {
		return fmt.Errorf("%q is given twice", plain)
	}
	p.names = append(p.names, plain)
	if err := p.set(name, value); err != nil {
		return fmt.Errorf("%q %w", name, err)
	}
	return nil
}

func (p *parser) set(name string, value jsontext.Value) (err error) {
	message, encoded := &p.line.Message, strings.HasSuffix(name, base64Suffix)
	switch name {
	case "topic":
		p.line.Partition.Topic, err = parseTopic(value)
	case "partition":
		var index int64
		index, err = parseInteger(value, 0, math.MaxInt32)
		p.line.Partition.Index = int32(index)
	case "offset":
		message.Offset, err = parseInteger(value, 0, math.MaxInt64-1)
	case "ts":
		message.Timestamp, err = parseInteger(value, -1, math.MaxInt64) // Kafka's -1 is no timestamp
	case "key", "key_base64":
		message.Key, err = parseBytes(value, encoded)
	case "payload", "payload_base64":
		message.Value, err = parseBytes(value, encoded)
	case "headers", "headers_base64":
		message.Headers, err = parseHeaders(value, encoded)
	case "tstype", "broker", "key_schema_id", "value_schema_id": // kcat's, and no part of a message
	case "commit":
		if p.line.Commit = value.Kind() == 't'; !p.line.Commit {
			err = errors.New("must be true")
		}
	case "epoch":
		_, err = parseInteger(value, 0, math.MaxInt64)
	case "now":
		p.line.Now, err = parseTime(value)
	default:
		err = errors.New("is not a known field: " + knownFields)
	}
	return err
}

// checkFields refuses a line that mixes the fields of a message and of a commit.
func (p *parser) checkFields() error {
	for _, name := range p.names {
		ofCommit := name == "commit" || name == "epoch" || name == "now"
		switch {
		case ofCommit && !p.line.Commit:
			return fmt.Errorf(`%q belongs on a line with "commit":true`, name)
		case !ofCommit && p.line.Commit:
			return fmt.Errorf("%q does not belong on a commit line", name)
		}
	}
	if !p.line.Commit && p.line.Partition.Topic == "" {
		return errors.New(`a line needs "topic" or "commit"`)
	}
	return nil
}

func parseTopic(value jsontext.Value) (string, error) {
	name, err := jsontext.AppendUnquote(nil, value)
	if err != nil || len(name) == 0 {
		return "", errors.New("must be a topic's name, as a string")
	}
	return string(name), nil
}

func parseInteger(value jsontext.Value, least, most int64) (int64, error) {
	n, err := strconv.ParseInt(string(value), 10, 64)
	if err != nil || n < least || n > most {
		return 0, fmt.Errorf("must be an integer from %d to %d", least, most)
	}
	return n, nil
}

func parseTime(value jsontext.Value) (time.Time, error) {
	if text, err := jsontext.AppendUnquote(nil, value); err == nil {
		if now, err := time.Parse(time.RFC3339Nano, string(text)); err == nil {
			return now.UTC(), nil
		}
	}
	return time.Time{}, errors.New(`must be a time such as "2030-01-01T00:00:00Z"`)
}

// parseBytes returns the bytes that a value stands for, which are nil only for null.
func parseBytes(value jsontext.Value, encoded bool) ([]byte, error) {
	switch kind := value.Kind(); {
	case kind == 'n':
		return nil, nil
	case kind != '"' && encoded:
		return nil, errors.New("must be a string of base64, or null")
	case kind != '"':
		return bytes.Clone(value), nil
	}
	text, err := unquote(value)
	if err != nil || !encoded {
		return text, err
	}
	data, err := base64.StdEncoding.AppendDecode([]byte{}, text)
	if err != nil {
		return nil, fmt.Errorf("is not base64: %w", err)
	}
	return data, nil
}

// unquote decodes a string's escapes and keeps its other bytes as they are, since
// kcat prints binary data raw.
func unquote(quoted []byte) ([]byte, error) {
	text, rest := make([]byte, 0, len(quoted)), quoted[1:len(quoted)-1]
	var run []byte
	for len(rest) > 0 {
		ascii := 0
		for ascii < len(rest) && rest[ascii] < 0x80 {
			ascii++
		}
		run = append(append(append(run[:0], '"'), rest[:ascii]...), '"')
		var err error
		if text, err = jsontext.AppendUnquote(text, run); err != nil {
			return nil, errors.New("holds half of a surrogate pair, which stands for no bytes")
		}
		for rest = rest[ascii:]; len(rest) > 0 && rest[0] >= 0x80; rest = rest[1:] {
			text = append(text, rest[0])
		}
	}
	return text, nil
}

// parseHeaders reads names and values in turn, from an array or from an object: kcat
// has printed both.
func parseHeaders(value jsontext.Value, encoded bool) (topic.Headers, error) {
	if value.Kind() == 'n' {
		return nil, nil
	}
	shape := errors.New("must be an object, or an array of names and values in turn")
	decoder := jsontext.NewDecoder(bytes.NewBuffer(value), jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
	if open, err := decoder.ReadToken(); err != nil || open.Kind() != '[' && open.Kind() != '{' {
		return nil, shape
	}
	var parts [][]byte
	for decoder.PeekKind() != ']' && decoder.PeekKind() != '}' {
		item, err := decoder.ReadValue()
		if isName := len(parts)%2 == 0; err != nil || isName && item.Kind() != '"' {
			return nil, shape
		}
		part, err := parseBytes(item, encoded)
		if err != nil {
			return nil, err
		}
		parts = append(parts, part)
	}
	if len(parts)%2 != 0 {
		return nil, shape
	}
	var headers []topic.Header
	for pair := range slices.Chunk(parts, 2) {
		headers = append(headers, topic.Header{Name: string(pair[0]), Value: pair[1]})
	}
	return topic.EncodeHeaders(headers...), nil
}
