package pipeline

import (
	"fmt"
	"slices"
	"strings"

	"viewd/internal/plan"
)

// Action is what a start does with a table or a view.
type Action string

// The actions.
const (
	Keep    Action = "keep"
	Add     Action = "add"
	Rebuild Action = "rebuild"
	Reread  Action = "reread" // an unchanged table whose rows are not stored, for the views that need them
	Remove  Action = "remove"
	Refuse  Action = "refuse"
)

// Outlook is what a start does with one table or view, and why.
type Outlook struct {
	Name   string `json:"name"`
	Topic  string `json:"topic"`
	Action Action `json:"action"`
	// Why includes the way out of a refusal.
	Why string `json:"why,omitempty"`
	// FromState is the tables whose rows come out of the checkpoint, and FromTopics the
	// input topics that are read from their first offsets.
	FromState  []string `json:"from_state,omitempty"`
	FromTopics []string `json:"from_topics,omitempty"`
	Note       string   `json:"note,omitempty"`
}

const noCheckpoint = "there is no checkpoint"

// refuseFor takes the first refusal, if there is one. Those after it may only follow from it.
func (o *Outlook) refuseFor(refusals ...error) {
	for _, refusal := range refusals {
		if refusal != nil {
			*o = Outlook{Name: o.Name, Topic: o.Topic, Action: Refuse, Why: refusal.Error()}
			return
		}
	}
}

func (s *survey) tableOutlook(c *carryOver, e *engine, table *plan.Table) Outlook {
	o := Outlook{Name: table.Name, Topic: table.Topic, Action: Rebuild, FromTopics: []string{table.Topic}}
	is, like := outlineOf(table), s.committed.Plan.tablesLike(table)
	was, existed := s.committed.Plan.predecessor(table, e.plan)
	switch {
	case !c.reads(table.Name) && c.resumes(table.Topic):
		o.Action, o.FromTopics = Keep, nil
	case !existed:
		o.Action = Add
	case c.from.holds == nil:
		o.Why = noCheckpoint
	case c.distrusted.has(table.Topic):
		o.Why = c.doubt(table.Topic)
	case slices.ContainsFunc(like, func(other tableOutline) bool { return other.ID == is.ID }):
		o.Action, o.Why = Reread, "its rows are not stored, and "+c.readersOf(e, table)
	default:
		o.Why = "its columns or options have changed"
		if added := without(is.Columns, was.Columns); len(added) > 0 {
			o.Why = "it has not stored " + listed("column", added)
		}
	}
	declared := s.planned.Tables[slices.Index(e.plan.Tables, table)]
	if unused := without(is.Columns, outlineOf(declared).Columns); len(unused) > 0 {
		o.Note = "it goes on decoding " + listed("column", unused) + ", which no view reads any more"
	}
	return o
}

func (c *carryOver) doubt(name string) string {
	return fmt.Sprintf("the checkpoint no longer holds for topic %s: %s", name, c.distrusted[name])
}

func (c *carryOver) readersOf(e *engine, table *plan.Table) string {
	var names []string
	for _, o := range e.outputs {
		if slices.Contains(c.reuse.View(o.View).Read, table) {
			names = append(names, o.Plan.Name)
		}
	}
	return "are needed for " + listed("view", names)
}

func (s *survey) viewOutlook(c *carryOver, view *output) Outlook {
	name, sources := view.Plan.Topic, c.reuse.View(view.View)
	o := Outlook{Name: view.Plan.Name, Topic: name, Action: Rebuild}
	for _, table := range sources.Stored {
		o.FromState = append(o.FromState, table.Name)
	}
	for _, table := range sources.Read {
		if !slices.Contains(o.FromTopics, table.Topic) {
			o.FromTopics = append(o.FromTopics, table.Topic)
		}
	}
	was := slices.IndexFunc(s.committed.Plan.Views, func(v viewOutline) bool { return v.Topic == name })
	switch {
	case sources.Kept:
		if o.Action = Keep; c.distrusted.has(name) {
			o.Note = c.doubt(name) + ", so the view's rows are compared with all of it"
		}
	case was < 0:
		o.Action = Add
	case c.from.holds == nil:
		o.Why = noCheckpoint
	default:
		o.Why = s.whyRebuilt(c, sources.Read, s.committed.Plan.Views[was].ID == short(view.Identity()))
		if view.Plan.Envelope == plan.Append {
			o.Note = "if it no longer has a row that it has published, the start is refused once it has caught up"
		}
	}
	return o
}

func (s *survey) whyRebuilt(c *carryOver, read []*plan.Table, unchanged bool) string {
	var changed []string
	for _, table := range read {
		if c.distrusted.has(table.Topic) {
			return c.doubt(table.Topic)
		}
		like, id := s.committed.Plan.tablesLike(table), outlineOf(table).ID
		if len(like) > 0 && !slices.ContainsFunc(like, func(was tableOutline) bool { return was.ID == id }) {
			changed = append(changed, table.Name)
		}
	}
	switch {
	case unchanged:
		return "the checkpoint is of an earlier plan"
	case len(changed) > 0:
		return "it depends on the rebuilt " + listed("table", changed)
	}
	return "its query or options have changed"
}

// predecessor finds what a table was: its namesake, or else one of its topic whose name is gone.
func (o *outline) predecessor(table *plan.Table, next *plan.Pipeline) (was tableOutline, existed bool) {
	for _, like := range o.tablesLike(table) {
		if like.Name == table.Name {
			return like, true
		}
		gone := !slices.ContainsFunc(next.Tables, func(t *plan.Table) bool { return t.Name == like.Name && t.Topic == like.Topic })
		if gone && (!existed || like.ID == outlineOf(table).ID) {
			was, existed = like, true
		}
	}
	return was, existed
}

// addRemoved lists what only the committed plan has.
func (f *Forecast) addRemoved(committed *outline, next *plan.Pipeline) {
	for _, was := range committed.Tables {
		if !slices.ContainsFunc(next.Tables, func(t *plan.Table) bool {
			before, existed := committed.predecessor(t, next)
			return existed && before.Name == was.Name
		}) {
			f.Tables = append(f.Tables, Outlook{Name: was.Name, Topic: was.Topic, Action: Remove})
		}
	}
	for _, was := range committed.Views {
		if !slices.ContainsFunc(next.Views, func(v *plan.View) bool { return v.Topic == was.Topic }) {
			f.Views = append(f.Views, Outlook{Name: was.Name, Topic: was.Topic, Action: Remove, Note: "topic " + was.Topic + " keeps its records, and gets no more"})
		}
	}
}

func without(names, others []string) []string {
	return slices.DeleteFunc(slices.Clone(names), func(name string) bool { return slices.Contains(others, name) })
}

// listed gives `view "a"`, or `views "a", "b"`.
func listed(noun string, names []string) string {
	quoted := make([]string, len(names))
	for i, name := range names {
		quoted[i] = fmt.Sprintf("%q", name)
	}
	if len(names) > 1 {
		noun += "s"
	}
	return noun + " " + strings.Join(quoted, ", ")
}
