package pipeline

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"time"

	"viewd/internal/format"
	"viewd/internal/plan"
	"viewd/internal/plan/viewformat"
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
	Version int `json:"version"`
	// Lineage is drawn for the first record, and tells this pipeline's checkpoints from those of others of its name.
	Lineage string                    `json:"lineage"`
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
	// Reset is the epoch of the topic's last reset. No checkpoint from before it is believed.
	Reset uint64 `json:"reset,omitempty"`
	// SkipRemoved, which only a reset sets, lets the next start move First past what retention has removed.
	SkipRemoved bool `json:"skip_removed,omitempty"`
}

// outputProgress is what must stay the same for a topic's records to correct each other.
type outputProgress struct {
	ID         string   `json:"id"`
	Partitions int      `json:"partitions"`
	First      []int64  `json:"first"`           // null after a reset, for the next start to find
	Reset      uint64   `json:"reset,omitempty"` // as an input's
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
		o.KeySchemas = []string{viewformat.AvroKeySchema(view)}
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

// sameFirst takes no notice of partitions that the topic has gained, which are never written.
func (o outputProgress) sameFirst(other outputProgress) bool {
	return (o.First == nil) == (other.First == nil) && slices.Equal(padded(o.First, len(other.First)), padded(other.First, len(o.First)))
}

func progressTopic(pipeline string) string { return TransactionalID(pipeline) + ".progress" }

func (p *progress) clone() progress {
	clone := *p
	clone.Version, clone.Inputs, clone.Outputs = progressVersion, map[string]inputProgress{}, map[string]outputProgress{}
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
	return p.Lineage == other.Lineage && p.Plan.equal(&other.Plan) && maps.EqualFunc(p.Inputs, other.Inputs, func(a, b inputProgress) bool {
		return a.ID == b.ID && slices.Equal(a.First, b.First) && slices.Equal(a.Next, b.Next) && a.SkipRemoved == b.SkipRemoved
	}) && maps.EqualFunc(p.Outputs, other.Outputs, func(a, b outputProgress) bool {
		return a.ID == b.ID && a.Partitions == b.Partitions && a.sameFirst(b) && a.sameShape(b) && a.Avro == b.Avro
	})
}
