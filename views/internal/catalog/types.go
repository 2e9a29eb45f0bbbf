package catalog

import (
	"maps"
	"slices"

	pg "github.com/pganalyze/pg_query_go/v6"

	"viewd/internal/row"
	"viewd/views/internal/parse"
)

const (
	maxNumericPrecision   = 1000
	maxTimestampPrecision = 6
)

// kinds goes by PostgreSQL's internal names, into which the grammar turns the standard's.
var kinds = map[string]row.Kind{
	"bool": row.Boolean, "int2": row.Int2, "int4": row.Int4, "int8": row.Int8, "numeric": row.Numeric,
	"float4": row.Float4, "float8": row.Float8, "text": row.Text, "date": row.Date,
	"timestamp": row.Timestamp, "timestamptz": row.Timestamptz, "jsonb": row.JSONB,
}

// standIns names a type that can be used for each of PostgreSQL's that cannot yet.
var standIns = map[string]string{
	"varchar": "text", "bpchar": "text", "uuid": "text", "bytea": "text", "time": "text", "timetz": "text",
	"inet": "text", "cidr": "text", "xml": "text", "bit": "text", "varbit": "text", "name": "text",
	"json": "jsonb", "money": "numeric", "interval": "",
	"smallserial": "smallint", "serial": "integer", "bigserial": "bigint",
}

// KindNamed is the kind that has this internal name, such as int4.
func KindNamed(name string) (row.Kind, bool) {
	kind, ok := kinds[name]
	return kind, ok
}

// Type resolves a type's name and modifiers.
func Type(script *parse.Script, node *pg.TypeName) (row.Type, error) {
	if err := script.Only(node, node.Location, "names", "typmods", "typemod"); err != nil {
		return row.Type{}, err
	}
	name, at := parse.BuiltinName(node.Names), script.Place(node.Location)
	kind, known := kinds[name]
	if standIn, later := standIns[name]; later && standIn == "" {
		return row.Type{}, at.Unsupported("the type " + name)
	} else if later {
		return row.Type{}, at.Unsupported("the type "+name).Hintf("use %s", standIn)
	} else if !known {
		spellings := append([]string{"int", "integer", "bigint", "smallint", "boolean", "decimal", "real"}, slices.Sorted(maps.Keys(kinds))...)
		return row.Type{}, at.Mistakef("type %q does not exist", name).Suggest(name, spellings)
	}
	var modifiers [2]int32
	for i, modifier := range node.Typmods {
		number := modifier.GetAConst().GetIval()
		if number == nil || i == len(modifiers) {
			return row.Type{}, at.Mistakef("invalid type modifier")
		}
		modifiers[i] = number.Ival
	}
	t := row.Type{Kind: kind, Modified: len(node.Typmods) > 0, Precision: modifiers[0], Scale: modifiers[1]}
	switch {
	case !t.Modified:
	case isTimestamp(kind) && len(node.Typmods) == 1 && t.Precision >= 0:
		t.Precision = min(t.Precision, maxTimestampPrecision)
	case isTimestamp(kind):
		return t, at.Mistakef("invalid type modifier")
	case kind != row.Numeric:
		return t, at.Mistakef("type modifier is not allowed for type %q", name)
	case t.Precision < 1 || t.Precision > maxNumericPrecision:
		return t, at.Mistakef("NUMERIC precision %d must be between 1 and %d", t.Precision, maxNumericPrecision)
	case t.Scale < -maxNumericPrecision || t.Scale > maxNumericPrecision:
		return t, at.Mistakef("NUMERIC scale %d must be between %d and %d", t.Scale, -maxNumericPrecision, maxNumericPrecision)
	}
	return t, nil
}

func isTimestamp(kind row.Kind) bool { return kind == row.Timestamp || kind == row.Timestamptz }
