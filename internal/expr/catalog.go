package expr

import (
	_ "embed"
	"slices"
	"strings"

	"viewd/internal/row"
)

// postgresCatalog tells what viewd lacks from what is misspelt. Each line is the name
// of a function or operator of PostgreSQL 15 and its forms, such as (text,int4...),
// and the last lists the types. TestCatalogIsCurrent writes it.
//
//go:embed catalog.txt
var postgresCatalog string

const typesEntry = "::"

func catalogEntry(name string) []string {
	for line := range strings.Lines(postgresCatalog) {
		if entry, rest, _ := strings.Cut(line, " "); entry == name {
			return strings.Fields(rest)
		}
	}
	return nil
}

// PostgresHasType reports whether PostgreSQL has a type of this name in its catalog, such as inet or bpchar.
func PostgresHasType(name string) bool { return slices.Contains(catalogEntry(typesEntry), name) }

// PostgresHasFunction reports whether PostgreSQL has a function or an aggregate of this name.
func PostgresHasFunction(name string) bool { return name != typesEntry && catalogEntry(name) != nil }

// postgresAccepts reports whether PostgreSQL has a form of name that takes args.
func postgresAccepts(name string, args kinds) bool {
	return slices.ContainsFunc(catalogEntry(name), func(form string) bool {
		var s signature
		form, s.variadic = strings.CutSuffix(strings.Trim(form, "()"), "...")
		for param := range strings.FieldsFuncSeq(form, func(r rune) bool { return r == ',' }) {
			s.params = append(s.params, catalogKind(param))
		}
		return s.accepts(args, implicitly)
	})
}

// catalogKind is the kind that takes the same arguments as a type in the catalog.
func catalogKind(name string) row.Kind {
	element, isArray := strings.CutPrefix(name, "_")
	k, known := map[string]row.Kind{
		"bool": row.Boolean, "int2": row.Int2, "int4": row.Int4, "int8": row.Int8, "numeric": row.Numeric,
		"float4": row.Float4, "float8": row.Float8, "text": row.Text, "varchar": row.Varchar, "name": row.Text, "bpchar": row.Text,
		"date": row.Date, "time": row.Time, "timetz": row.Time, "timestamp": row.Timestamp, "timestamptz": row.Timestamptz,
		"interval": row.Interval, "jsonb": row.JSONB, "uuid": row.UUID, "bytea": row.Bytea,
		"any": anyKind, "anynonarray": anyAsText, "anyelement": anyElement, "anyarray": anyArray,
		"anycompatible": anyCompatible, "anycompatiblearray": anyCompatibleArray,
	}[element]
	switch {
	case !known:
		return absent
	case isArray:
		return row.ArrayOf(k)
	}
	return k
}
