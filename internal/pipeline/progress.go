package pipeline

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"time"

	"viewd/internal/format"
	"viewd/internal/plan"
	"viewd/internal/topic"
)

const (
	progressVersion = 1
	progressKey     = "progress"
)

// progress is the record that every transaction carries. It, and not the checkpoint or
// the group's offsets, says what has been published. Entries for topics that the plan
// no longer has are carried forward, in case they return.
type progress struct {
	Version int                       `json:"version"`
	Epoch   uint64                    `json:"epoch"`
	Clock   time.Time                 `json:"clock"`
	Inputs  map[string]inputProgress  `json:"inputs"`
	Outputs map[string]outputProgress `json:"outputs"`
	Plan    outline                   `json:"plan"`
}

// inputProgress is the stretch of each partition that the views are computed from.
type inputProgress struct {
	ID    string  `json:"id"`
	First []int64 `json:"first"`
	Next  []int64 `json:"next"`
}

// outputProgress is what must stay the same for a topic's records to correct each other.
type outputProgress struct {
	ID         string   `json:"id"`
	Partitions int      `json:"partitions"`
	Envelope   string   `json:"envelope"`
	Key        []string `json:"key"`                  // null for a view without one
	Format     string   `json:"format,omitempty"`     // empty for JSON
	KeyFormat  string   `json:"key_format,omitempty"` // likewise
	// KeySchemas is for keys that spell out their types. A sink would take two spellings of
	// a key for one, and the tombstone of the old could delete the row of the new.
	KeySchemas []string  `json:"key_schemas,omitempty"`
	Avro       avroShape `json:"avro,omitzero"`
}

// shapeOf is a view's entry, without its topic's id and partitions.
func shapeOf(view *plan.View) outputProgress {
	o := outputProgress{Envelope: string(view.Envelope), Avro: avroShapeOf(view)}
	if view.Format != plan.JSON {
		o.Format = string(view.Format)
	}
	if view.KeyFormat != plan.JSON {
		o.KeyFormat = string(view.KeyFormat)
	}
	if view.Keyed {
		o.Key = []string{}
	}
	for _, column := range view.Key {
		if o.Key = append(o.Key, view.Columns[column].Name); view.KeyFormat == plan.ConnectJSON {
			o.KeySchemas = append(o.KeySchemas, "{"+format.ConnectSchema(view.Columns[column].Type)+"}")
		}
	}
	if view.KeyFormat == plan.Avro && view.Keyed {
		o.KeySchemas = []string{format.AvroKeySchema(view)}
	}
	return o
}

// shape describes the topic's records, for errors.
func (o outputProgress) shape() string {
	text := fmt.Sprintf("%s records in %s with the %s key %q", o.Envelope, cmp.Or(o.Format, "json"), cmp.Or(o.KeyFormat, "json"), o.Key)
	if len(o.KeySchemas) > 0 {
		text += fmt.Sprint(" of the types ", o.KeySchemas)
	}
	return text
}

func (o outputProgress) sameShape(other outputProgress) bool {
	return o.Envelope == other.Envelope && o.Format == other.Format && o.KeyFormat == other.KeyFormat &&
		slices.Equal(o.KeySchemas, other.KeySchemas) && (o.Key == nil) == (other.Key == nil) && slices.Equal(o.Key, other.Key)
}

func progressTopic(pipeline string) string { return TransactionalID(pipeline) + ".progress" }

func (p *progress) clone() progress {
	clone := progress{progressVersion, p.Epoch, p.Clock, map[string]inputProgress{}, map[string]outputProgress{}, p.Plan}
	maps.Copy(clone.Inputs, p.Inputs)
	maps.Copy(clone.Outputs, p.Outputs)
	return clone
}

// next is the offset up to which a partition's effects are published.
func (p *progress) next(partition topic.Partition) int64 {
	if next := p.Inputs[partition.Topic].Next; int(partition.Index) < len(next) {
		return next[partition.Index]
	}
	return 0
}

// sameTopics reports whether committing other after p would say nothing new.
func (p *progress) sameTopics(other *progress) bool {
	return p.Plan.equal(&other.Plan) && maps.EqualFunc(p.Inputs, other.Inputs, func(a, b inputProgress) bool {
		return a.ID == b.ID && slices.Equal(a.Next, b.Next)
	}) && maps.EqualFunc(p.Outputs, other.Outputs, func(a, b outputProgress) bool {
		return a.ID == b.ID && a.Partitions == b.Partitions && a.sameShape(b) && a.Avro == b.Avro
	})
}

// readProgress returns the last committed record, or the zero one. It reads the end of
// the topic, and further back only while all that it finds there was aborted.
func readProgress(ctx context.Context, log topic.Log, name string, bounds topic.Bounds) (progress, error) {
	var last []byte
	for reach, from := int64(64), bounds.End; last == nil && from > bounds.Start; reach *= 16 {
		from = max(bounds.Start, bounds.End-reach)
		partition := topic.Partition{Topic: name}
		err := readRange(ctx, log, topic.Offsets{partition: from}, topic.Offsets{partition: bounds.End}, func(_ topic.Partition, m *topic.Message) error {
			if string(m.Key) != progressKey || len(m.Value) == 0 {
				return fmt.Errorf("topic %s holds a record that viewd did not write, at offset %d", name, m.Offset)
			}
			last = append(last[:0], m.Value...)
			return nil
		})
		if err != nil {
			return progress{}, err
		}
	}
	var p progress
	if last == nil {
		return p, nil
	}
	err := json.Unmarshal(last, &p)
	switch {
	case p.Version > progressVersion:
		return p, fmt.Errorf("the progress record in topic %s has version %d, and this viewd reads version %d; use the viewd that wrote it", name, p.Version, progressVersion)
	case err != nil:
		return p, fmt.Errorf("cannot read the progress record in topic %s: %w", name, err)
	}
	return p, nil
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
