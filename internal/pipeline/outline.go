package pipeline

import (
	"bytes"
	"encoding/hex"
	"slices"

	"viewd/internal/dataflow"
	"viewd/internal/plan"
)

// shortBytes is how much of an identity an outline keeps, as every commit writes it.
// Checkpoints go by whole identities, so a collision could only mislead a forecast.
const shortBytes = 8

func short(identity string) string { return identity[:2*shortBytes] }

// outline is what a progress record says of the plan that wrote it: enough to tell,
// with no state folder, what that plan's checkpoints hold.
type outline struct {
	Tables []tableOutline `json:"tables"`
	Views  []viewOutline  `json:"views"`
	// Stored is the start of each landmark's name, one after another.
	Stored []byte `json:"stored"`
}

type tableOutline struct {
	Name    string   `json:"name"`
	Topic   string   `json:"topic"`
	ID      string   `json:"id"`
	Columns []string `json:"columns"` // those that are decoded for the stored row's value
}

type viewOutline struct {
	Name  string `json:"name"`
	Topic string `json:"topic"`
	ID    string `json:"id"`
}

func (e *engine) outline() (o outline) {
	for _, table := range e.plan.Tables {
		o.Tables = append(o.Tables, outlineOf(table))
	}
	for _, view := range e.outputs {
		o.Views = append(o.Views, viewOutline{view.Plan.Name, view.Plan.Topic, short(view.Identity())})
	}
	for _, name := range e.flow.Landmarks() {
		o.Stored = append(o.Stored, shortName(name)...)
	}
	return o
}

func shortName(name string) []byte {
	decoded, _ := hex.DecodeString(short(name)) // identities are written in hexadecimal
	return decoded
}

func outlineOf(table *plan.Table) tableOutline {
	o := tableOutline{Name: table.Name, Topic: table.Topic, ID: short(dataflow.TableIdentity(table)), Columns: []string{}}
	for _, column := range table.ValueColumns() {
		o.Columns = append(o.Columns, table.Columns[column].Name)
	}
	return o
}

func (o *outline) equal(other *outline) bool {
	return bytes.Equal(o.Stored, other.Stored) && slices.Equal(o.Views, other.Views) &&
		slices.EqualFunc(o.Tables, other.Tables, func(a, b tableOutline) bool { return a.Name == b.Name && a.ID == b.ID })
}

// holds reports whether the plan's checkpoints have a landmark, or a view's debt.
func (o *outline) holds(name string) bool {
	wanted := shortName(name)
	for stored := range slices.Chunk(o.Stored, shortBytes) {
		if bytes.Equal(stored, wanted) {
			return true
		}
	}
	return slices.ContainsFunc(o.Views, func(v viewOutline) bool { return v.ID == short(name) })
}

// tablesLike lists the tables that this one may have been: those of its topic, with its namesake first.
func (o *outline) tablesLike(table *plan.Table) (like []tableOutline) {
	for _, was := range o.Tables {
		if was.Topic == table.Topic && was.Name == table.Name {
			like = slices.Insert(like, 0, was)
		} else if was.Topic == table.Topic {
			like = append(like, was)
		}
	}
	return like
}

// withStoredColumns returns the plan with the tables that it must run on, given what was
// committed. A table goes on decoding columns that have fallen out of use, as long as that
// leaves it the table that it was, so that removing a view rebuilds no other.
//
// The decoded columns decide which messages are bad. That is why they are in the progress
// record, where a start without a checkpoint, and verify, find them too.
func withStoredColumns(planned *plan.Pipeline, committed *progress) *plan.Pipeline {
	widened := *planned
	widened.Tables = slices.Clone(planned.Tables)
	for i, table := range planned.Tables {
		for _, was := range committed.Plan.tablesLike(table) {
			wide := *table
			wide.Columns = slices.Clone(table.Columns)
			for j, column := range wide.Columns {
				wide.Columns[j].Used = column.Used || slices.Contains(was.Columns, column.Name)
			}
			if outlineOf(&wide).ID == was.ID {
				widened.Tables[i] = &wide
				break
			}
		}
	}
	return &widened
}
