package catalog

import (
	"cmp"

	"viewd/views/internal/source"
)

// qualifiedName is a name with its schema.
type qualifiedName struct{ schema, name string }

// qualified puts a name that has no schema in public.
func qualified(schema, name string) qualifiedName {
	return qualifiedName{cmp.Or(schema, "public"), name}
}

func (q qualifiedName) String() string { return q.schema + "." + q.name }

// CheckSchema refuses a reference that puts a relation in a schema other than its own.
// No two relations share a name, so one without a schema is found in any.
func (c *Catalog) CheckSchema(schema, name string, at source.Place) error {
	if r := c.byName[name]; r != nil && !r.isIn(schema) {
		return r.notIn(schema, at)
	}
	return nil
}

func (r *Relation) isIn(schema string) bool { return schema == "" || schema == r.Schema }

func (r *Relation) notIn(schema string, at source.Place) error {
	return at.Mistakef("relation %q does not exist", qualified(schema, r.Name)).
		Hintf("%q is declared in schema %q, at %s", r.Name, r.Schema, r.Place)
}

// clash is the mistake of declaring r when other has its name.
func (r *Relation) clash(other *Relation) error {
	if r.Schema == other.Schema {
		return r.Place.Mistakef("relation %q already exists", r.Name).Hintf("it is declared at %s", other.Place)
	}
	return r.Place.Mistakef("%q and %q have one name, and a pipeline tells relations apart by name alone",
		qualified(r.Schema, r.Name), qualified(other.Schema, other.Name)).
		Hintf("rename this one or the one at %s, and give its topic with the option topic", other.Place)
}
