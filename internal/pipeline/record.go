package pipeline

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc32"
	"maps"
	"slices"

	"viewd/internal/topic"
)

const checksumField = `,"checksum":"`

// sealed ends a JSON object, which lacks its closing brace, with the checksum of its bytes so far.
func sealed(open []byte) []byte {
	return fmt.Appendf(bytes.Clone(open), `%s%08x"}`, checksumField, crc32.Checksum(open, crc32.MakeTable(crc32.Castagnoli)))
}

func (p *progress) encode() []byte {
	encoded, err := json.Marshal(p)
	if err != nil {
		panic(err) // it is only numbers, strings and a time of this era
	}
	return sealed(encoded[:len(encoded)-1])
}

// newerProgressError is the version of a record that only a later viewd can judge.
type newerProgressError int

func (version newerProgressError) Error() string {
	return fmt.Sprintf("has version %d, and this viewd reads version %d; use the viewd that wrote it", int(version), progressVersion)
}

func decodeProgress(m *topic.Message) (p progress, err error) {
	if string(m.Key) != progressKey || len(m.Value) == 0 {
		return p, errors.New("a record that viewd did not write")
	}
	// The version is read alone first: a later format may differ in everything else.
	var header struct {
		Version int `json:"version"`
	}
	if json.Unmarshal(m.Value, &header) == nil && header.Version > progressVersion {
		return p, newerProgressError(header.Version)
	}
	if end := bytes.LastIndex(m.Value, []byte(checksumField)); end < 0 || !bytes.Equal(m.Value, sealed(m.Value[:end])) {
		return p, errors.New("a progress record that fails its checksum")
	}
	if err := json.Unmarshal(m.Value, &p); err != nil {
		return p, fmt.Errorf("a progress record that cannot be read (%w)", err)
	}
	return p, nil
}

// readProgress returns the last sound record, or the zero one, and a Loss if another
// comes after it. It reads the end of the topic, and further back only while it finds none.
func readProgress(ctx context.Context, log topic.Log, name string, bounds topic.Bounds) (last progress, unsound error) {
	partition := topic.Partition{Topic: name}
	for reach, to := int64(8), bounds.End; to > bounds.Start; reach *= 8 {
		var messages []topic.Message
		from := max(bounds.Start, to-reach)
		err := readRange(ctx, log, topic.Offsets{partition: from}, topic.Offsets{partition: to}, func(_ topic.Partition, m *topic.Message) error {
			messages = append(messages, topic.Message{Offset: m.Offset, Key: bytes.Clone(m.Key), Value: bytes.Clone(m.Value)})
			return nil
		})
		if to = from; err != nil {
			return progress{}, err
		}
		for _, m := range slices.Backward(messages) {
			switch last, err = decodeProgress(&m); {
			case err == nil:
				return last, unsound
			case errors.As(err, new(newerProgressError)):
				return progress{}, fmt.Errorf("the progress record in topic %s %w", name, err)
			case unsound == nil:
				unsound = Loss{
					Topic: name, Cause: fmt.Sprintf("topic %s ends with %v, at offset %d", name, err, m.Offset),
					Effect: "The pipeline goes on from the last sound record, if one is left. Dead letters since then may be sent again.",
					accept: func(*progress) {},
				}
			}
		}
	}
	return progress{}, unsound
}

// readRange visits the committed messages of some partitions, up to an offset in each.
func readRange(ctx context.Context, log topic.Log, from, to topic.Offsets, visit func(topic.Partition, *topic.Message) error) error {
	unread := maps.Clone(from)
	maps.DeleteFunc(unread, func(p topic.Partition, offset int64) bool { return offset >= to[p] })
	if len(unread) == 0 {
		return nil
	}
	reader := log.Read(maps.Clone(unread))
	defer reader.Close()
	for len(unread) > 0 {
		fetch, err := reader.Next(ctx)
		if err != nil {
			return err
		}
		for _, chunk := range fetch.Chunks {
			for i := 0; i < len(chunk.Messages) && chunk.Messages[i].Offset < to[chunk.Partition] && err == nil; i++ {
				err = visit(chunk.Partition, &chunk.Messages[i])
			}
			if chunk.Next >= to[chunk.Partition] {
				delete(unread, chunk.Partition)
			}
		}
		if fetch.Release(); err != nil {
			return err
		}
	}
	return nil
}
