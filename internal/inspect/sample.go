package inspect

import (
	"bytes"
	"cmp"
	"context"
	"slices"

	"viewd/internal/topic"
)

// Source is the part of a [topic.Log] that reads.
type Source interface {
	Describe(ctx context.Context, name string) (topic.Description, error)
	Read(from topic.Offsets) topic.Reader
}

// Sample is some of a topic's committed messages.
type Sample struct {
	Topic     string
	Compacted bool
	Messages  []Message // in order within each partition

	transcoded bool
}

// Message is a message that owns its bytes, and knows its partition.
type Message struct {
	topic.Message
	Partition int32

	keySchema, valueSchema writtenWith
}

// Take reads up to limit messages: an equal share of each partition, half from its start and half from its end.
func Take(ctx context.Context, source Source, name string, limit int) (Sample, error) {
	description, err := source.Describe(ctx, name)
	if err != nil {
		return Sample{}, err
	}
	var spans []span
	for index, bounds := range description.Partitions {
		spans = append(spans, span{source, topic.Partition{Topic: name, Index: int32(index)}, bounds.Start, bounds.Stable})
	}
	// The shortest come first, and leave what they cannot use to the others.
	slices.SortStableFunc(spans, func(a, b span) int { return cmp.Compare(a.to-a.from, b.to-b.from) })
	sample := Sample{Topic: name, Compacted: description.Compacted}
	for i, s := range spans {
		left := len(spans) - i
		messages, err := s.ends(ctx, (limit-len(sample.Messages)+left-1)/left)
		if err != nil {
			return Sample{}, err
		}
		sample.Messages = append(sample.Messages, messages...)
	}
	return sample, nil
}

// span is the offsets of a partition from one up to, but not including, another.
type span struct {
	source    Source
	partition topic.Partition
	from, to  int64
}

// ends reads up to n messages from the span's two ends.
func (s span) ends(ctx context.Context, n int) ([]Message, error) {
	var head, tail []Message
	if n == 0 {
		return nil, nil
	}
	err := s.each(ctx, func(m Message) bool {
		head = append(head, m)
		return len(head) < (n+1)/2
	})
	if err != nil || len(head) < (n+1)/2 {
		return head, err
	}
	// Markers, aborted records and compaction take up offsets, so the last few may hold no message.
	floor := head[len(head)-1].Offset + 1
	for reach := int64(n / 2); len(tail) < n/2 && s.to > floor; reach *= 4 {
		s.from = max(s.to-reach, floor)
		var found []Message
		err := s.each(ctx, func(m Message) bool {
			if found = append(found, m); len(found)+len(tail) > n/2 {
				found = found[1:]
			}
			return true
		})
		if err != nil {
			return nil, err
		}
		tail, s.to = append(found, tail...), s.from
	}
	return append(head, tail...), nil
}

// each gives the span's messages to visit until that returns false.
func (s span) each(ctx context.Context, visit func(Message) bool) error {
	if s.from >= s.to {
		return nil
	}
	reader := s.source.Read(topic.Offsets{s.partition: s.from})
	defer reader.Close()
	for more := true; more; {
		fetch, err := reader.Next(ctx)
		if err != nil {
			return err
		}
		for _, chunk := range fetch.Chunks {
			for _, m := range chunk.Messages {
				more = more && m.Offset < s.to && visit(s.own(m))
			}
			more = more && chunk.Next < s.to
		}
		fetch.Release()
	}
	return nil
}

func (s span) own(m topic.Message) Message {
	m.Key, m.Value, m.Headers = bytes.Clone(m.Key), bytes.Clone(m.Value), bytes.Clone(m.Headers)
	return Message{Message: m, Partition: s.partition.Index}
}
