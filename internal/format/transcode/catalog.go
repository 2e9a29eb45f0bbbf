package transcode

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"maps"
	"time"

	"viewd/internal/registry"
)

// maxDoubted bounds what a topic of stray bytes, each a new id, leaves in memory.
const maxDoubted = 10_000

// Catalog holds the schemas that messages have named. Any number of Readers may use it at
// once, but none during Fetch.
type Catalog struct {
	source  registry.Source
	schemas map[registry.ID]*schema
	refused map[registry.ID]error // in the last Fetch
	doubted map[registry.ID]bool  // the refusals that have been given their lag
}

// schema is a parsed schema, or the reason why it could not be parsed.
type schema struct {
	id       registry.ID
	language registry.Type
	root     *Type
	err      error
}

// NewCatalog returns an empty catalog.
func NewCatalog(source registry.Source) *Catalog {
	return &Catalog{source: source, schemas: map[registry.ID]*schema{}, doubted: map[registry.ID]bool{}}
}

// Fetch gets the schemas that it lacks. Its error is the source's, and says nothing of the
// messages: a schema that does not exist, or does not parse, is an error of Reader.Read.
//
// A refusal is not remembered, since the schema may yet be registered. And it is believed
// only if it is repeated after lag, which a registry's servers may need to agree.
func (c *Catalog) Fetch(ctx context.Context, ids iter.Seq[registry.ID], lag time.Duration) error {
	if err := c.fetch(ctx, ids); err != nil || lag == 0 {
		return err
	}
	if len(c.doubted) > maxDoubted {
		clear(c.doubted)
	}
	earlier := len(c.doubted)
	for id := range c.refused {
		c.doubted[id] = true
	}
	if len(c.doubted) == earlier {
		return nil
	}
	select {
	case <-ctx.Done():
		return ctx.Err()
	case <-time.After(lag):
		return c.fetch(ctx, maps.Keys(c.refused))
	}
}

func (c *Catalog) fetch(ctx context.Context, ids iter.Seq[registry.ID]) error {
	c.refused = map[registry.ID]error{}
	for id := range ids {
		if c.schemas[id] != nil || c.refused[id] != nil {
			continue
		}
		found, err := c.source.Schema(ctx, id)
		if _, refused := errors.AsType[*registry.Refusal](err); refused {
			c.refused[id] = err
			continue
		} else if err != nil {
			return err
		}
		c.schemas[id] = parse(id, found)
	}
	return nil
}

func parse(id registry.ID, found *registry.Schema) *schema {
	s := &schema{id: id, language: found.Type}
	switch found.Type {
	case registry.Avro:
		s.root, s.err = parseAvro(found)
	case registry.Protobuf:
		s.root, s.err = parseProto(found)
	default:
		s.err = fmt.Errorf("its type is %q, not Avro or Protobuf", found.Type)
	}
	if s.err != nil {
		s.err = fmt.Errorf("schema %s cannot be read: %w", id, s.err)
	}
	return s
}

func (c *Catalog) schema(id registry.ID) (*schema, error) {
	if s := c.schemas[id]; s != nil {
		return s, s.err
	}
	if err := c.refused[id]; err != nil {
		return nil, err
	}
	return nil, fmt.Errorf("schema %s was not fetched", id)
}

// Language is the type of a schema that has been fetched, and otherwise empty.
func (c *Catalog) Language(id registry.ID) registry.Type {
	if s := c.schemas[id]; s != nil {
		return s.language
	}
	return ""
}
