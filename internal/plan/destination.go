package plan

import "viewd/internal/row"

// Destination is what only a view's topic and the schema registry can say. Compiling
// leaves it zero, and each start fills it in, in a copy. No checkpoint depends on it.
type Destination struct {
	// Room is the most bytes that the key and the rows of one record may take; 0 for no limit.
	Room int
	// KeySchema and ValueSchema are the registry's ids of Avro schemas.
	KeySchema, ValueSchema int32
	// Readable asks for JSON in place of Avro, where people read the output and no registry does.
	Readable bool
}

// KeyColumns lists the columns of the view's message keys.
func (v *View) KeyColumns() []row.Column {
	columns := make([]row.Column, len(v.Key))
	for i, column := range v.Key {
		columns[i] = v.Columns[column]
	}
	return columns
}

// WithDestinations returns a copy of the pipeline whose views have these destinations, in their order.
func (p *Pipeline) WithDestinations(destinations []Destination) *Pipeline {
	bound := *p
	bound.Views = make([]*View, len(p.Views))
	for i, view := range p.Views {
		own := *view
		own.Destination, bound.Views[i] = destinations[i], &own
	}
	return &bound
}
