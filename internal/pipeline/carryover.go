package pipeline

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	"viewd/internal/dataflow"
	"viewd/internal/plan"
	"viewd/state"
)

// distrust names the topics for which a checkpoint is not to be believed, and says why.
// Such an input is read again from its first offsets, and what depends on it is rebuilt.
// The view of such an output owes all its rows, and reads the topic from its beginning.
type distrust map[string]string

func (d distrust) has(name string) bool {
	_, found := d[name]
	return found
}

// saved is a checkpoint without its batches. The zero one is no checkpoint.
type saved struct {
	state.Position
	holds func(arrangement string) bool
}

// carryOver is the decision on what a plan takes from a checkpoint. A start acts on it,
// and Predict only reports it.
type carryOver struct {
	from       saved
	reuse      *dataflow.Reuse
	distrusted distrust
	// position has only the topics that are carried on from where the checkpoint left them.
	position state.Position
	// read is the tables whose messages are needed from their topics' first offsets.
	read []*plan.Table
}

// decideCarryOver reads and writes nothing.
func (s *survey) decideCarryOver(e *engine, from saved, distrusted distrust) *carryOver {
	c, at := &carryOver{from: from, distrusted: distrust{}, position: from.Position}, s.topics
	c.position.Inputs, c.position.Outputs = map[string]state.TopicPosition{}, map[string]state.TopicPosition{}
	if from.holds == nil {
		from.holds = func(string) bool { return false }
	}
	for _, positions := range [...]map[string]state.TopicPosition{from.Inputs, from.Outputs} {
		for name, position := range positions {
			if _, inPlan := at[name]; inPlan && !at.reaches(name, position.ID, position.Next) {
				c.distrusted[name] = "it was deleted or recreated"
			}
		}
	}
	maps.Copy(c.distrusted, distrusted)
	for settled := false; !settled; settled = !c.distrustThinned(e.plan, at) {
		c.reuse = e.flow.Reuse(from.holds, c.distrusted.has)
	}

	keeps, reads := map[string]bool{}, map[string]bool{}
	for _, table := range e.plan.Tables {
		kept, read := c.reuse.Table(table)
		if keeps[table.Topic], reads[table.Topic] = keeps[table.Topic] || kept, reads[table.Topic] || read; read {
			c.read = append(c.read, table)
		}
	}
	// A topic that is needed again, and has given nothing that is kept, is simply read as on a first start.
	for name := range keeps {
		if position, found := from.Inputs[name]; found && !c.distrusted.has(name) && (keeps[name] || !reads[name]) {
			c.position.Inputs[name] = position
		}
	}
	for _, o := range e.outputs {
		name := o.Plan.Topic
		if position, found := from.Outputs[name]; found && !c.distrusted.has(name) && from.holds(o.owedName()) && c.reuse.View(o.View).Kept {
			c.position.Outputs[name] = position
		}
	}
	return c
}

// distrustThinned finds the append tables that would be read again from a compacted topic
// beside state that saw more of their rows. It reports whether there are any.
func (c *carryOver) distrustThinned(planned *plan.Pipeline, at topics) (found bool) {
	for _, table := range planned.Tables {
		if kept, read := c.reuse.Table(table); kept && read && at[table.Topic].Compacted {
			c.distrusted[table.Topic] = fmt.Sprintf("it is compacted, so reading it again may not give table %q the rows that it had", table.Name)
			found = true
		}
	}
	return found
}

// resumes reports whether a topic is carried on from the checkpoint's offsets.
func (c *carryOver) resumes(name string) bool {
	_, input := c.position.Inputs[name]
	_, output := c.position.Outputs[name]
	return input || output
}

// checkEdits refuses the tables that an edit needs to read again, if retention has taken
// messages that the published views were computed from.
func (s *survey) checkEdits(c *carryOver) error {
	var refusals []error
	for _, table := range s.planned.Tables {
		name := table.Topic
		_, checkpointed := c.from.Inputs[name]
		if !checkpointed || c.distrusted.has(name) || !c.reads(table.Name) {
			continue
		}
		if removed := s.topics.removed(name, s.inputFirst(name)); removed != "" {
			refusals = append(refusals, fmt.Errorf("the edit needs table %q to be read again, but retention removed %s; undo the edit, "+
				"or, to compute all the views of that topic from what it still holds, run viewd reset --topic %s", table.Name, removed, name))
		}
	}
	return errors.Join(refusals...)
}

// checkHistory refuses a start that needs records which retention has taken.
func (s *survey) checkHistory(c *carryOver) error {
	if err := s.checkEdits(c); err != nil {
		return err
	}
	return joinLosses(s.lostHistory(&c.position))
}

func (c *carryOver) reads(table string) bool {
	return slices.ContainsFunc(c.read, func(t *plan.Table) bool { return t.Name == table })
}

// backfilled lists the tables that are read again while their topics carry on.
func (c *carryOver) backfilled() []*plan.Table {
	return slices.DeleteFunc(slices.Clone(c.read), func(t *plan.Table) bool { return !c.resumes(t.Topic) })
}
