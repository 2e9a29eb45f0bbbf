package pipeline

import (
	"fmt"
	"slices"

	"viewd/internal/plan"
	"viewd/state"
)

// Loss is history that a topic no longer has. A start that needs it is refused until Reset accepts the loss.
type Loss struct {
	Topic string
	Cause string
	// Effect is what accepting it does to the views.
	Effect string
	// Restorable is set if a recent enough checkpoint makes up for it.
	Restorable bool

	// accept edits the progress record of the reset, whose epoch is set.
	accept func(*progress)
}

func (l Loss) Error() string {
	remedy := "to accept the loss"
	if l.Restorable {
		remedy = "restore a checkpoint from after that, or, to accept the loss"
	}
	return fmt.Sprintf("%s; %s, run viewd reset --topic %s", l.Cause, remedy, l.Topic)
}

// lostHistory lists what retention has taken of the records that a start needs, given
// the positions that it takes from its checkpoint.
func (s *survey) lostHistory(checkpoint *state.Position) (losses []Loss) {
	for _, table := range s.planned.Tables {
		name := table.Topic
		from := s.inputFirst(name)
		copy(from, checkpoint.Inputs[name].Next)
		if removed := s.topics.removed(name, from); removed != "" {
			losses = append(losses, s.trimmedInput(name, fmt.Sprintf("retention removed %s, which table %q needs", removed, table.Name)))
		}
	}
	for _, view := range s.planned.Views {
		name := view.Topic
		from := s.outputEntry(view).First
		copy(from, checkpoint.Outputs[name].Next)
		// A lost upsert is merely written again. Any other record would be counted twice.
		if removed := s.topics.removed(name, from); removed != "" && view.Envelope != plan.Upsert {
			losses = append(losses, Loss{
				Topic: name, Restorable: true,
				Cause: fmt.Sprintf("retention removed %s, so what view %q has published is unknown", removed, view.Name),
				Effect: "The records that are left are taken for all that was published, and the rest is published again. " +
					"Consumers that read the removed records must start again from the topic's beginning.",
				accept: func(next *progress) {
					entry := next.Outputs[name]
					entry.First, entry.Reset = nil, next.Epoch
					next.Outputs[name] = entry
				},
			})
		}
	}
	return losses
}

// trimmedInput leaves the new beginning for the next start to find, as retention goes on meanwhile.
func (s *survey) trimmedInput(name, cause string) Loss {
	return Loss{
		Topic: name, Cause: cause, Restorable: true,
		Effect: "Its tables are rebuilt from the messages that are left. Rows that only the removed ones held leave the views.",
		accept: func(next *progress) {
			entry := next.Inputs[name]
			entry.ID, entry.Reset, entry.SkipRemoved = s.topics[name].ID, next.Epoch, true
			next.Inputs[name] = entry
		},
	}
}

// assumingWhole is the survey for when the views' topics have records and the progress topic
// has none. Nothing then says where each history began, so it is taken to be at offset 0.
func (s *survey) assumingWhole() *survey {
	whole := *s
	whole.committed = s.committed.clone()
	for _, table := range s.planned.Tables {
		now := s.topics[table.Topic]
		whole.committed.Inputs[table.Topic] = inputProgress{ID: now.ID, First: make([]int64, len(now.Partitions))}
	}
	for _, view := range s.planned.Views {
		now := s.topics[view.Topic]
		whole.committed.Outputs[view.Topic] = outputProgress{ID: now.ID, First: make([]int64, len(now.Partitions))}
	}
	return &whole
}

// brokenInput finds an input whose offsets no longer mean what they did.
func (s *survey) brokenInput(table *plan.Table) (Loss, bool) {
	name, now := table.Topic, s.topics[table.Topic]
	committed, known := s.committed.Inputs[name]
	switch had := len(committed.Next); {
	case known && !s.topics.reaches(name, committed.ID, committed.Next):
		return Loss{
			Topic: name, Cause: fmt.Sprintf("the input topic %s was recreated after the views were published from it", name),
			Effect: "Its tables are rebuilt from the new topic. Rows that only the old one held leave the views.",
			accept: func(next *progress) {
				next.Inputs[name] = inputProgress{ID: now.ID, Next: make([]int64, len(now.Partitions)), Reset: next.Epoch}
			},
		}, true
	case table.Envelope.Keyed() && had > 0 && had < len(now.Partitions) && !slices.Equal(s.inputFirst(name)[:had], s.topics.ends(name)[:had]):
		// Nothing says which of a key's messages in two partitions is the later, so none can be kept.
		return Loss{
			Topic: name, Cause: fmt.Sprintf("the input topic %s of table %q went from %d to %d partitions, so a key's messages are no longer in order", name, table.Name, had, len(now.Partitions)),
			Effect: "All that the topic holds now is passed over, and its tables start empty. " +
				"Have its writer send every row again before the next run, or those rows leave the views.",
			accept: func(next *progress) {
				ends := s.topics.ends(name)
				next.Inputs[name] = inputProgress{ID: now.ID, First: ends, Next: ends, Reset: next.Epoch}
			},
		}, true
	}
	return Loss{}, false
}
