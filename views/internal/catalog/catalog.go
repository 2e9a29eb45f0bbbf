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
	StandIns  []*StandIn

	pipeline string
	env      source.Environment
	byName   map[string]*Relation
	topics   [output + 1][]topicUse

	types       map[qualifiedName]userType
	alterations map[string][]alteration // by the table's name
	equated     map[*pg.TypeCast]bool
}

// Relation is a table or a view.
type Relation struct {
	Name   string
	Schema string
	Place  source.Place // of the name
	Table  *plan.Table  // nil for a view
	View   *View        // nil for a table
}

// Build declares every statement of scripts.
func Build(pipeline string, scripts []*parse.Script, env source.Environment) (*Catalog, error) {
	c := &Catalog{
		pipeline: pipeline, env: env, byName: map[string]*Relation{},
		types: map[qualifiedName]userType{}, alterations: map[string][]alteration{}, equated: map[*pg.TypeCast]bool{},
	}
	// Relations come last, since any other statement may bear on them.
	var mistakes []error
	for _, relations := range []bool{false, true} {
		for _, script := range scripts {
			for _, statement := range script.Statements {
				if declaresRelation(statement.Stmt) == relations {
					mistakes = append(mistakes, c.declare(script, statement))
				}
			}
		}
	}
	if err := errors.Join(mistakes...); err != nil {
		return nil, err
	}
	return c, errors.Join(c.checkAltered(), c.checkStandInKeys(), c.checkTopics())
}

func declaresRelation(statement *pg.Node) bool {
	return statement.GetCreateStmt() != nil || statement.GetViewStmt() != nil || statement.GetCreateTableAsStmt() != nil
}

// Lookup is the relation of this name, or nil.
func (c *Catalog) Lookup(name string) *Relation { return c.byName[name] }

// Names lists the relations' names in order.
func (c *Catalog) Names() []string { return slices.Sorted(maps.Keys(c.byName)) }

func (c *Catalog) declare(script *parse.Script, statement *pg.RawStmt) error {
	at := script.Place(script.Start(statement))
	switch node := statement.Stmt.Node.(type) {
	case *pg.Node_CreateStmt:
		return c.declareTable(script, node.CreateStmt)
	case *pg.Node_ViewStmt:
		return c.declareView(script, node.ViewStmt)
	case *pg.Node_CreateTableAsStmt:
		if node.CreateTableAsStmt.Objtype == pg.ObjectType_OBJECT_MATVIEW {
			return c.declareMaterializedView(script, node.CreateTableAsStmt)
		}
		return at.Mistakef("a table is read from a topic, so it cannot be made AS a query").
			Hintf("use CREATE MATERIALIZED VIEW")
	case *pg.Node_AlterTableStmt:
		return c.gatherAlterations(script, node.AlterTableStmt)
	case *pg.Node_CreateEnumStmt:
		return c.declareType(typeName(node.CreateEnumStmt.TypeName), userType{labels: parse.Names(node.CreateEnumStmt.Vals)}, at)
	case *pg.Node_CreateDomainStmt:
		return c.declareType(typeName(node.CreateDomainStmt.Domainname), userType{domain: node.CreateDomainStmt, script: script}, at)
	case *pg.Node_CompositeTypeStmt:
		name := node.CompositeTypeStmt.Typevar
		return c.declareType(qualified(name.Schemaname, name.Relname), userType{composite: true}, at)
	}
	return passOver(script, statement)
}

func (c *Catalog) add(script *parse.Script, name *pg.RangeVar) (*Relation, error) {
	r := &Relation{Name: name.Relname, Schema: qualified(name.Schemaname, name.Relname).schema, Place: script.Place(name.Location)}
	if err := script.Only(name, name.Location, "schemaname", "relname", "inh", "relpersistence"); err != nil {
		return nil, err
	}
	if name.Relpersistence == "t" {
		return nil, r.Place.Unsupported("a TEMPORARY relation")
	}
	if other := c.byName[r.Name]; other != nil {
		return nil, r.clash(other)
	}
	c.byName[r.Name] = r
	c.Relations = append(c.Relations, r)
	return r, nil
}
