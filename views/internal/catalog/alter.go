package catalog

import (
	"errors"
	"maps"
	"slices"

	pg "github.com/pganalyze/pg_query_go/v6"

	"viewd/views/internal/parse"
	"viewd/views/internal/source"
)

// alteration is an action of ALTER TABLE that adds to a table's declaration. None takes
// anything back, so their order does not matter.
type alteration struct {
	script *parse.Script
	target *pg.RangeVar
	action *pg.AlterTableCmd
	ifAny  bool // IF EXISTS
}

// gatherAlterations keeps the actions that matter for when their table is declared.
// The rest may name anything: pg_dump also writes ALTER TABLE for sequences and views.
func (c *Catalog) gatherAlterations(script *parse.Script, stmt *pg.AlterTableStmt) error {
	for _, node := range stmt.Cmds {
		switch action := node.GetAlterTableCmd(); {
		case isSourcesBusiness(action, stmt.Objtype):
		case stmt.Objtype == pg.ObjectType_OBJECT_TABLE && addsToTable(action):
			name := stmt.Relation.Relname
			c.alterations[name] = append(c.alterations[name], alteration{script, stmt.Relation, action, stmt.MissingOk})
		default:
			return script.Place(stmt.Relation.Location).Unsupported("this action of ALTER").
				Hintf("ALTER TABLE can add a primary key, NOT NULL and options; declare the rest in the CREATE statement")
		}
	}
	return nil
}

func addsToTable(action *pg.AlterTableCmd) bool {
	return slices.Contains([]pg.AlterTableType{
		pg.AlterTableType_AT_AddConstraint, pg.AlterTableType_AT_SetNotNull, pg.AlterTableType_AT_SetRelOptions,
	}, action.Subtype)
}

func isSourcesBusiness(action *pg.AlterTableCmd, object pg.ObjectType) bool {
	switch action.Subtype {
	case pg.AlterTableType_AT_AddConstraint:
		return isUnchecked(action.Def.GetConstraint().GetContype())
	case pg.AlterTableType_AT_ChangeOwner, pg.AlterTableType_AT_ReplicaIdentity, pg.AlterTableType_AT_ColumnDefault,
		pg.AlterTableType_AT_AddIdentity, pg.AlterTableType_AT_SetIdentity, pg.AlterTableType_AT_ValidateConstraint,
		pg.AlterTableType_AT_SetStatistics, pg.AlterTableType_AT_SetOptions, pg.AlterTableType_AT_SetStorage,
		pg.AlterTableType_AT_SetCompression, pg.AlterTableType_AT_SetTableSpace, pg.AlterTableType_AT_ClusterOn,
		pg.AlterTableType_AT_EnableTrig, pg.AlterTableType_AT_EnableAlwaysTrig, pg.AlterTableType_AT_EnableReplicaTrig,
		pg.AlterTableType_AT_DisableTrig, pg.AlterTableType_AT_EnableRowSecurity, pg.AlterTableType_AT_ForceRowSecurity:
		return true
	default:
		return object == pg.ObjectType_OBJECT_INDEX || object == pg.ObjectType_OBJECT_SEQUENCE
	}
}

// alter applies the table's alterations, and adds the options that they set to o.
func (t tableReader) alter(o *options) {
	for _, a := range t.alterations[t.relation.Name] {
		if !t.relation.isIn(a.target.Schemaname) {
			continue
		}
		t.script = a.script
		switch constraint := a.action.Def.GetConstraint(); {
		case constraint != nil:
			o.note(t.readConstraint(constraint, parse.Names(constraint.Keys)))
		case a.action.Subtype == pg.AlterTableType_AT_SetNotNull:
			o.note(t.setNotNull(a.action.Name, a.script.Place(a.target.Location)))
		default:
			o.merge(t.readOptions(a.script, withoutStorage(a.action.Def.GetList().GetItems()), tableOptions))
		}
	}
}

func (t tableReader) setNotNull(column string, at source.Place) error {
	known := t.columnNames()
	i := slices.Index(known, column)
	if i < 0 {
		return at.Mistakef("column %q of relation %q does not exist", column, t.table.Name).Suggest(column, known)
	}
	t.table.Columns[i].NotNull = true
	return nil
}

// merge refuses a second value for an option: statements stand in any order, so neither is the later.
func (o *options) merge(more *options) {
	o.note(more.err())
	for _, name := range slices.Sorted(maps.Keys(more.values)) {
		if first, given := o.values[name]; given {
			o.note(more.values[name].Mistakef("the option %s is given twice", name).Hintf("it is also set at %s", first.Place))
		} else {
			o.values[name] = more.values[name]
		}
	}
}

// checkAltered refuses the alterations that found no table.
func (c *Catalog) checkAltered() error {
	var mistakes []error
	for _, name := range slices.Sorted(maps.Keys(c.alterations)) {
		for _, a := range c.alterations[name] {
			at := a.script.Place(a.target.Location)
			switch r := c.byName[name]; {
			case r == nil && !a.ifAny:
				mistakes = append(mistakes, at.Mistakef("relation %q does not exist", name).Suggest(name, c.Names()))
			case r == nil:
			case !r.isIn(a.target.Schemaname):
				mistakes = append(mistakes, r.notIn(a.target.Schemaname, at))
			case r.View != nil:
				mistakes = append(mistakes, at.Mistakef("%q is not a table", r.Name).Hintf("a view takes its options in its CREATE statement"))
			}
		}
	}
	return errors.Join(mistakes...)
}
