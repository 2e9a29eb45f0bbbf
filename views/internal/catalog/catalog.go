// Package catalog reads CREATE statements into tables, and into views whose
// queries are still to be bound.
package catalog

import (
	"errors"
	"maps"
	"slices"

	pg "github.com/pganalyze/pg_query_go/v6"

	"viewd/internal/plan"
	"viewd/views/internal/parse"
	"viewd/views/internal/source"
)

// MaxColumns is the most that a table or a query may have, as in PostgreSQL.
const MaxColumns = 1600

// Catalog is every relation of a pipeline.
type Catalog struct {
	Relations []*Relation // as written

	pipeline string
	env      source.Environment
	byName   map[string]*Relation
	topics   [output + 1][]topicUse
}

// Relation is a table or a view.
type Relation struct {
	Name  string
	Place source.Place // of the name
	Table *plan.Table  // nil for a view
	View  *View        // nil for a table
}

// Build declares every statement of scripts.
func Build(pipeline string, scripts []*parse.Script, env source.Environment) (*Catalog, error) {
	c := &Catalog{pipeline: pipeline, env: env, byName: map[string]*Relation{}}
	var mistakes []error
	for _, script := range scripts {
		for _, statement := range script.Statements {
			mistakes = append(mistakes, c.declare(script, statement))
		}
	}
	if err := errors.Join(mistakes...); err != nil {
		return nil, err
	}
	return c, c.checkTopics()
}

// Lookup is the relation of this name, or nil.
func (c *Catalog) Lookup(name string) *Relation { return c.byName[name] }

// CheckSchema refuses any schema but public, which holds every relation. No name is no schema.
func CheckSchema(name string, at source.Place) error {
	if name == "" || name == "public" {
		return nil
	}
	return at.Unsupported("a schema other than public").Hintf("leave it out; a table's topic option says where its rows come from")
}

// Names lists the relations' names in order.
func (c *Catalog) Names() []string { return slices.Sorted(maps.Keys(c.byName)) }

func (c *Catalog) declare(script *parse.Script, statement *pg.RawStmt) error {
	switch node := statement.Stmt.Node.(type) {
	case *pg.Node_CreateStmt:
		return c.declareTable(script, node.CreateStmt)
	case *pg.Node_ViewStmt:
		return c.declareView(script, node.ViewStmt)
	case *pg.Node_CreateTableAsStmt:
		if node.CreateTableAsStmt.Objtype == pg.ObjectType_OBJECT_MATVIEW {
			return c.declareMaterializedView(script, node.CreateTableAsStmt)
		}
		return script.Place(script.Start(statement)).Mistakef("a table is read from a topic, so it cannot be made AS a query").
			Hintf("use CREATE MATERIALIZED VIEW")
	}
	start := script.Start(statement)
	words := script.Words(start, 1)
	switch words {
	case "CREATE", "ALTER", "DROP":
		words = script.Words(start, 2)
	case "":
		words = "a query"
	}
	return script.Place(start).Mistakef("%s cannot stand in a pipeline", words).
		Hintf("a file holds CREATE TABLE, CREATE VIEW and CREATE MATERIALIZED VIEW")
}

func (c *Catalog) add(script *parse.Script, name *pg.RangeVar) (*Relation, error) {
	r := &Relation{Name: name.Relname, Place: script.Place(name.Location)}
	if err := script.Only(name, name.Location, "schemaname", "relname", "inh", "relpersistence"); err != nil {
		return nil, err
	}
	if err := CheckSchema(name.Schemaname, r.Place); err != nil {
		return nil, err
	}
	if name.Relpersistence != "p" {
		return nil, r.Place.Unsupported("a TEMPORARY or UNLOGGED relation")
	}
	if other := c.byName[r.Name]; other != nil {
		return nil, r.Place.Mistakef("relation %q already exists", r.Name).Hintf("it is declared at %s", other.Place)
	}
	c.byName[r.Name] = r
	c.Relations = append(c.Relations, r)
	return r, nil
}
