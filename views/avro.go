package views

import (
	"viewd/internal/format"
	"viewd/internal/plan"
	"viewd/views/internal/source"
)

// checkAvroNames refuses columns whose names differ only in characters that Avro lacks.
func checkAvroNames(view *plan.View, place source.Place) error {
	columns := view.Columns
	if view.Format != plan.Avro {
		if columns = view.KeyColumns(); view.KeyFormat != plan.Avro {
			return nil
		}
	}
	taken := map[string]string{}
	for _, column := range columns {
		name := format.AvroName(column.Name)
		if other, clash := taken[name]; clash {
			return place.Mistakef("columns %q and %q of view %q would both be the Avro field %s", other, column.Name, view.Name, name).
				Hintf("rename one with AS, using ASCII letters, digits and underscores")
		}
		taken[name] = column.Name
	}
	return nil
}
