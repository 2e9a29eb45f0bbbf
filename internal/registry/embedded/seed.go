package embedded

import (
	"context"

	"viewd/internal/registry"
)

// FromFolder returns a registry that has a folder's schemas under their ids.
func FromFolder(ctx context.Context, folder registry.Folder) (*Registry, error) {
	ids, err := folder.IDs()
	if err != nil {
		return nil, err
	}
	r := New()
	for _, id := range ids { // so that no reference takes one of their numbers
		if number, ok := id.Number(); ok {
			r.last = max(r.last, number)
		}
	}
	for _, id := range ids {
		found, err := folder.Schema(ctx, id)
		if err != nil {
			return nil, err
		}
		schema := Schema{Type: found.Type, Text: found.Text}
		for _, reference := range found.References {
			added := r.Add(reference.Name, Schema{Type: found.Type, Text: reference.Text})
			schema.References = append(schema.References, Reference{reference.Name, added.Subject, added.Version})
		}
		r.Put(id, schema)
	}
	return r, nil
}
