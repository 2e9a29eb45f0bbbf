package catalog

import (
	"errors"
	"slices"

	pg "github.com/pganalyze/pg_query_go/v6"

	"viewd/internal/plan"
	"viewd/views/internal/source"
)

// isUnchecked reports whether the source database alone applies this kind of constraint.
func isUnchecked(kind pg.ConstrType) bool {
	return slices.Contains([]pg.ConstrType{
		pg.ConstrType_CONSTR_DEFAULT, pg.ConstrType_CONSTR_GENERATED, pg.ConstrType_CONSTR_CHECK,
		pg.ConstrType_CONSTR_UNIQUE, pg.ConstrType_CONSTR_EXCLUSION, pg.ConstrType_CONSTR_FOREIGN,
	}, kind)
}

func (t tableReader) readColumnConstraints(def *pg.ColumnDef, column *plan.TableColumn) error {
	var mistakes []error
	nullable, ofKey := false, false
	for _, node := range def.Constraints {
		switch constraint := node.GetConstraint(); constraint.Contype {
		case pg.ConstrType_CONSTR_NULL:
			nullable = true
		case pg.ConstrType_CONSTR_NOTNULL, pg.ConstrType_CONSTR_IDENTITY:
			column.NotNull = true
		case pg.ConstrType_CONSTR_ATTR_NOT_DEFERRABLE, pg.ConstrType_CONSTR_ATTR_IMMEDIATE:
		case pg.ConstrType_CONSTR_ATTR_DEFERRABLE, pg.ConstrType_CONSTR_ATTR_DEFERRED:
			if ofKey {
				return deferrableKey(t.script.Place(constraint.Location))
			}
		default:
			ofKey = constraint.Contype == pg.ConstrType_CONSTR_PRIMARY
			mistakes = append(mistakes, t.readConstraint(constraint, []string{def.Colname}))
		}
	}
	if nullable && column.NotNull {
		mistakes = append(mistakes, t.script.Place(def.Location).
			Mistakef("conflicting NULL/NOT NULL declarations for column %q of table %q", def.Colname, t.table.Name))
	}
	return errors.Join(mistakes...)
}

func deferrableKey(at source.Place) error {
	return at.Mistakef("a DEFERRABLE primary key lets two rows share a key for a while, and a changelog would lose one of them").
		Hintf("leave out DEFERRABLE if that never happens")
}

func (t tableReader) readConstraint(constraint *pg.Constraint, columns []string) error {
	at := t.script.Place(constraint.Location)
	switch {
	case isUnchecked(constraint.Contype):
		return nil
	case constraint.Contype != pg.ConstrType_CONSTR_PRIMARY:
		return at.Unsupported("this constraint")
	case constraint.Deferrable:
		return deferrableKey(at)
	case t.table.Key != nil:
		return at.Mistakef("multiple primary keys for table %q are not allowed", t.table.Name)
	}
	if err := t.script.Only(constraint, constraint.Location, "contype", "conname", "keys", "including", "options", "indexspace"); err != nil {
		return err
	}
	known := t.columnNames()
	for _, name := range columns {
		i := slices.Index(known, name)
		if i < 0 {
			return at.Mistakef("column %q named in key does not exist", name).Suggest(name, known)
		}
		if slices.Contains(t.table.Key, i) {
			return at.Mistakef("column %q appears twice in primary key constraint", name)
		}
		t.table.Key = append(t.table.Key, i)
		t.table.Columns[i].NotNull = true
	}
	return nil
}
