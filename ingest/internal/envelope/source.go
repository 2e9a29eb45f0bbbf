package envelope

import (
	"viewd/internal/format"
	"viewd/internal/plan"
)

// sourceFilter is the fields in which an event names its table.
type sourceFilter struct {
	table      format.Field
	qualifiers []format.Field // innermost first
}

func newSourceFilter(table *plan.Table, value *format.JSONReader) *sourceFilter {
	switch {
	case table.SourceTable == "":
		return nil
	case table.Envelope == plan.Debezium:
		source := value.Field("source")
		return &sourceFilter{source.Member("table"), []format.Field{source.Member("schema"), source.Member("db")}}
	}
	return &sourceFilter{value.Field("table"), []format.Field{value.Field("database")}}
}

// fromSource reports whether the event is one of the table's source_table. Names may
// hold dots themselves, so the option is matched from its end instead of being split.
func (d *Decoder) fromSource() (bool, error) {
	if d.source == nil {
		return true, nil
	}
	if d.source.table.Kind() != format.String || len(d.source.table.Text()) == 0 {
		return false, d.notThisEnvelope("source_table is set, but the event does not name its table")
	}
	rest, matches := cutName(d.table.SourceTable, d.source.table.Text())
	if !matches || rest == "" {
		return matches, nil
	}
	qualified, inner := false, rest
	for i := range d.source.qualifiers {
		if qualifier := &d.source.qualifiers[i]; qualifier.Kind() == format.String {
			name := qualifier.Text()
			if string(name) == rest || string(name) == inner {
				return true, nil
			}
			if outer, ok := cutName(rest, name); ok {
				inner = outer
			}
			qualified = true
		}
	}
	if !qualified {
		return false, d.badValue("source_table names a database, but the event does not")
	}
	return false, nil
}

// cutName takes a last name, and the dot before it, off a dotted one.
func cutName(dotted string, last []byte) (rest string, found bool) {
	switch at := len(dotted) - len(last); {
	case at < 0 || dotted[at:] != string(last):
		return "", false
	case at == 0:
		return "", true
	default:
		return dotted[:at-1], dotted[at-1] == '.'
	}
}
