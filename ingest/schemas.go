package ingest

import (
	"context"
	"iter"
	"slices"
	"time"

	"viewd/internal/format/transcode"
	"viewd/internal/plan"
	"viewd/internal/registry"
	"viewd/internal/topic"
)

// registryLag is how long a schema may take to reach all of a registry's servers.
const registryLag = time.Second

// FetchSchemas must come before each Apply where a table is in Avro or Protobuf, always with
// the same source. It does all the waiting for a registry, so that Apply judges only messages.
// Its error is ctx's, or that of a folder that cannot be read.
func (t *Tables) FetchSchemas(ctx context.Context, source registry.Source, chunks []topic.Chunk) error {
	if !slices.ContainsFunc(t.all, func(table *Table) bool { return table.plan.ReadsSchemas() }) {
		return nil
	}
	if t.schemas == nil {
		t.schemas = transcode.NewCatalog(source)
		for _, table := range t.all {
			for _, d := range table.decoders {
				d.envelope.UseSchemas(t.schemas)
			}
		}
	}
	var lag time.Duration
	if _, remote := source.(*registry.Client); remote {
		lag = registryLag
	}
	return t.schemas.Fetch(ctx, t.schemaIDs(chunks), lag)
}

func (t *Tables) schemaIDs(chunks []topic.Chunk) iter.Seq[registry.ID] {
	return func(yield func(registry.ID) bool) {
		for i := range chunks {
			for _, part := range []transcode.Part{transcode.Key, transcode.Value} {
				reads := func(table *Table) bool { return readsSchemaOf(table.plan, part) }
				if slices.ContainsFunc(t.byTopic[chunks[i].Topic], reads) && !eachID(chunks[i].Messages, part, yield) {
					return
				}
			}
		}
	}
}

func readsSchemaOf(table *plan.Table, part transcode.Part) bool {
	if part == transcode.Key {
		return table.KeyFormat.HasSchema() && table.Envelope.ReadsKeys()
	}
	return table.Format.HasSchema()
}

// eachID yields one id for each run of messages that share it.
func eachID(messages []topic.Message, part transcode.Part, yield func(registry.ID) bool) bool {
	var last registry.ID
	started := false
	for i := range messages {
		frame, given, err := part.Frame(&messages[i])
		if !given || err != nil || started && frame.ID == last {
			continue
		}
		if last, started = frame.ID, true; !yield(last) {
			return false
		}
	}
	return true
}
