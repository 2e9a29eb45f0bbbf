package catalog

import (
	"slices"

	pg "github.com/pganalyze/pg_query_go/v6"

	"viewd/internal/expr"
	"viewd/internal/row"
	"viewd/views/internal/parse"
	"viewd/views/internal/source"
)

// serials are integer columns that the source database fills in.
var serials = map[string]row.Kind{
	"smallserial": row.Int2, "serial2": row.Int2, "serial": row.Int4, "serial4": row.Int4, "bigserial": row.Int8, "serial8": row.Int8,
}

// userType is a type that a statement declares. Declaring one is harmless: it is judged where it is used.
type userType struct {
	labels  []string // of an enum
	what    string   // for any other type, its kind
	standIn string
}

func typeName(list []*pg.Node) qualifiedName {
	names := append([]string{""}, parse.Names(list)...)
	return qualified(names[len(names)-2], names[len(names)-1])
}

func (c *Catalog) declareType(name qualifiedName, t userType, at source.Place) error {
	if _, taken := c.types[name]; taken {
		return at.Mistakef("type %q already exists", name.name)
	}
	c.types[name] = t
	return nil
}

// userTypeOf finds a declared type, unless one of PostgreSQL's own hides it.
func (c *Catalog) userTypeOf(node *pg.TypeName) (userType, bool) {
	t, declared := c.types[typeName(node.Names)]
	return t, declared && !expr.PostgresHasType(parse.BuiltinName(node.Names))
}

// columnType is like Type, and also knows serial and declared types. A serial column is NOT NULL.
func (c *Catalog) columnType(script *parse.Script, node *pg.TypeName) (t row.Type, notNull bool, err error) {
	if kind, serial := serials[parse.BuiltinName(node.Names)]; serial && len(node.ArrayBounds)+len(node.Typmods) == 0 {
		return row.Type{Kind: kind}, true, nil
	}
	if declared, ok := c.userTypeOf(node); ok {
		t, err = declared.asText(script, node)
	} else {
		t, err = Type(script, node)
	}
	return t, false, err
}

// CastType is the type that a cast gives. Only a label can be cast to an enum, since text would take any value.
func (c *Catalog) CastType(script *parse.Script, cast *pg.TypeCast) (row.Type, error) {
	declared, ok := c.userTypeOf(cast.TypeName)
	if !ok {
		return Type(script, cast.TypeName)
	}
	t, err := declared.asText(script, cast.TypeName)
	label := cast.Arg.GetAConst().GetSval()
	if err == nil && (label == nil || t.Kind.IsArray() || !slices.Contains(declared.labels, label.Sval)) {
		err = script.Place(cast.TypeName.Location).Unsupported("a cast to an enum of anything but one of its labels").Hintf("cast to text")
	}
	return t, err
}

// asText reads an enum as text where the two sort alike, and refuses any other type.
func (u userType) asText(script *parse.Script, node *pg.TypeName) (row.Type, error) {
	at, name, text := script.Place(node.Location), typeName(node.Names).name, row.Type{Kind: row.Text}
	switch {
	case u.what != "":
		return text, at.Mistakef("type %q is %s, which is not supported yet", name, u.what).Hintf("use %s", u.standIn)
	case !slices.IsSorted(u.labels):
		return text, at.Mistakef("enum %q does not sort as its labels do, so ORDER BY, <, min and max would differ from PostgreSQL's", name).
			Hintf("use text, which sorts by label; array_position(ARRAY[...], column) gives the enum's order")
	case len(node.Typmods) > 0:
		return text, at.Mistakef("type modifier is not allowed for type %q", name)
	case len(node.ArrayBounds) > 1:
		return text, at.Unsupported("an array of more than one dimension")
	case len(node.ArrayBounds) == 1:
		text = text.Array()
	}
	return text, script.Only(node, node.Location, "names", "typemod", "array_bounds")
}
