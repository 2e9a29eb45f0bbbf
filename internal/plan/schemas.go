package plan

import "slices"

// HasSchema reports whether the format's messages name a schema in a registry.
func (f Format) HasSchema() bool { return f == Avro || f == Protobuf }

// ReadsSchemas reports whether the table needs a schema registry.
func (t *Table) ReadsSchemas() bool {
	return t.Format.HasSchema() || t.KeyFormat.HasSchema() && t.Envelope.ReadsKeys()
}

// UsesSchemas reports whether any table or view needs a schema registry.
func (p *Pipeline) UsesSchemas() bool {
	writes := func(v *View) bool { return v.Format.HasSchema() || v.KeyFormat.HasSchema() }
	return slices.ContainsFunc(p.Tables, (*Table).ReadsSchemas) || slices.ContainsFunc(p.Views, writes)
}
