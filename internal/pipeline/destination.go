package pipeline

import (
	"context"
	"fmt"
	"slices"
	"strconv"

	"github.com/zeebo/xxh3"

	"viewd/internal/plan"
	"viewd/internal/plan/viewformat"
	"viewd/internal/registry"
)

// recordFraming is more than a batch of one record takes beside its key, its rows and the
// pipeline's name: Kafka's framing, the owner header and the longest envelope.
const recordFraming = 160

// room is the most bytes that the key and the rows of a record may take, or 0 for no limit.
func (r *run) room(name string) int {
	limit := r.topics[name].MessageLimit
	if limit == 0 {
		return 0
	}
	return max(1, limit-recordFraming-len(r.options.Plan.Name))
}

// registerSchemas returns a destination for each view, with the ids of its Avro schemas.
// It waits while the registry is down.
func (p *Pipeline) registerSchemas(ctx context.Context) ([]plan.Destination, error) {
	destinations := make([]plan.Destination, len(p.options.Plan.Views))
	for i, view := range p.options.Plan.Views {
		var err error
		if view.KeyFormat == plan.Avro && view.Keyed {
			destinations[i].KeySchema, err = p.register(ctx, view, "key", viewformat.AvroKeySchema(view))
		}
		if view.Format == plan.Avro && err == nil {
			destinations[i].ValueSchema, err = p.register(ctx, view, "value", viewformat.AvroValueSchema(view))
		}
		if err != nil {
			return nil, err
		}
	}
	return destinations, nil
}

func (p *Pipeline) register(ctx context.Context, view *plan.View, part, schema string) (int32, error) {
	if p.options.Schemas == nil {
		return 0, fmt.Errorf("view %q writes Avro, which needs a schema registry; add registry: {url: ...} to viewd.yaml", view.Name)
	}
	subject := view.Topic + "-" + part
	id, err := p.options.Schemas.Register(ctx, subject, registry.Avro, schema)
	if err == nil || ctx.Err() != nil {
		return id, err
	}
	// Where only operators may register schemas, one may have registered this.
	if id, missing := p.options.Schemas.Lookup(ctx, subject, registry.Avro, schema); missing == nil || ctx.Err() != nil {
		return id, missing
	}
	return 0, fmt.Errorf("view %q cannot register its %s schema: %w; undo the edit, give the view a new topic, or see that subject %s accepts %s",
		view.Name, part, err, subject, schema)
}

// bind gives the run the plan that its topics and the registry have completed, unless
// the ids of its schemas are not those of the published records.
func (r *run) bind(destinations []plan.Destination) error {
	for i, view := range r.options.Plan.Views {
		destinations[i].Room = r.room(view.Topic)
	}
	r.bound = r.options.Plan.WithDestinations(destinations)
	for _, view := range r.bound.Views {
		if committed, known := r.knownOutput(view.Topic); known && r.topics.used(view.Topic) {
			if err := avroShapeOf(view).checkIDs(committed.Avro, view); err != nil {
				return err
			}
		}
	}
	return nil
}

// readable is a plan for replay, which has no registry, and no topic to limit a row.
func readable(planned *plan.Pipeline) *plan.Pipeline {
	return planned.WithDestinations(slices.Repeat([]plan.Destination{{Readable: true}}, len(planned.Views)))
}

// avroShape is what a progress record keeps of a topic's Avro schemas.
type avroShape struct {
	KeyID   int32 `json:"key_id,omitempty"`
	ValueID int32 `json:"value_id,omitempty"`
	// ValueHash tells an edited view from a registry that has renumbered its schemas.
	ValueHash string `json:"value_hash,omitempty"`
}

func avroShapeOf(view *plan.View) avroShape {
	shape := avroShape{KeyID: view.Destination.KeySchema, ValueID: view.Destination.ValueSchema}
	if view.Format == plan.Avro {
		shape.ValueHash = strconv.FormatUint(xxh3.HashString(viewformat.AvroValueSchema(view)), 16)
	}
	return shape
}

// checkIDs refuses a registry that gives unchanged schemas other ids than the topic's records
// have. New keys would not replace the old, and consumers would misread the old values.
func (s avroShape) checkIDs(committed avroShape, view *plan.View) error {
	part, was, is := "key", committed.KeyID, s.KeyID
	if was == is && s.ValueHash == committed.ValueHash {
		part, was, is = "value", committed.ValueID, s.ValueID
	}
	if was == is {
		return nil
	}
	return fmt.Errorf("the %ss in topic %s have the schema id %d, and the registry now gives the %s schema of view %q the id %d; restore the registry, or give the view a new topic",
		part, view.Topic, was, part, view.Name, is)
}
