package format

import (
	"bytes"
	"errors"
	"fmt"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// schemaCacheBytes bounds the text of the schemas that one reader keeps parsed.
const schemaCacheBytes = 1 << 20

// schema is the part of a Kafka Connect schema that says how values are encoded.
// Defaults are left out: one never replaces null.
type schema struct {
	Type       string    `json:"type"`
	Name       string    `json:"name"`  // of the logical type
	Field      string    `json:"field"` // its name in the struct that it is in
	Fields     []*schema `json:"fields"`
	Items      *schema   `json:"items"`  // of an array's elements
	Values     *schema   `json:"values"` // of a map's
	Parameters struct {
		Scale jsontext.Value `json:"scale"`
	} `json:"parameters"`
}

// member is the schema of the field that a column matches, or nil. So may s be.
func (s *schema) member(name string) *schema {
	if s == nil {
		return nil
	}
	if s.Values != nil {
		return s.Values
	}
	var variant *schema
	for _, field := range s.Fields {
		switch {
		case field == nil:
		case field.Field == name:
			return field
		case variant == nil && strings.EqualFold(field.Field, name):
			variant = field
		}
	}
	return variant
}

// elements is the schema of an array's elements, or nil. So may s be.
func (s *schema) elements() *schema {
	if s == nil {
		return nil
	}
	return s.Items
}

// schemaCache parses each schema once, though every message repeats it.
type schemaCache struct {
	lastText []byte
	last     *schema
	byText   map[string]*schema
	size     int
}

func (c *schemaCache) parse(text []byte) (*schema, error) {
	if bytes.Equal(text, c.lastText) {
		return c.last, nil
	}
	parsed := c.byText[string(text)]
	if parsed == nil {
		var err error
		if parsed, err = parseSchema(text); err != nil {
			return nil, err
		}
		if c.size += len(text); c.byText == nil || c.size > schemaCacheBytes {
			c.byText, c.size = map[string]*schema{}, len(text)
		}
		c.byText[string(text)] = parsed
	}
	c.lastText, c.last = append(c.lastText[:0], text...), parsed
	return parsed, nil
}

func parseSchema(text []byte) (*schema, error) {
	parsed := new(schema)
	err := json.Unmarshal(text, parsed)
	if misfit, ok := errors.AsType[*json.SemanticError](err); ok {
		return nil, fmt.Errorf("the schema is not Kafka Connect's: %q is the wrong kind of value", misfit.JSONPointer)
	}
	if err != nil {
		return nil, fmt.Errorf("read the schema: %w", err)
	}
	return parsed, nil
}
