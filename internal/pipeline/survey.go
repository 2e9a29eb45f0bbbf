package pipeline

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"viewd/internal/plan"
	"viewd/internal/topic"
	"viewd/state"
)

// survey is what Kafka says of a pipeline at one moment. Taking one writes nothing, and
// its methods only compute, so a start and the commands that predict one share them.
type survey struct {
	planned *plan.Pipeline
	// topics has no partitions for a topic that a start would create.
	topics topics
	// committed is the last progress record. A run keeps it as of the last transaction
	// that was handed to the writer.
	committed progress
}

// takeSurvey reads the progress record before the offsets, so that beside a running
// pipeline it never names offsets that the topics seem to lack. Unless the caller has
// just claimed the transactional id, it does not wait for an open transaction.
//
// If the error is a Loss, the survey is of the last sound record.
func takeSurvey(ctx context.Context, log topic.Log, planned *plan.Pipeline, claimed bool) (survey, error) {
	s, name := survey{planned: planned}, progressTopic(planned.Name)
	description, err := log.Describe(ctx, name)
	if err == nil {
		bounds := description.Partitions[0]
		if !claimed {
			bounds.End = bounds.Stable
		}
		s.committed, err = readProgress(ctx, log, name, bounds)
	} else if errors.Is(err, topic.ErrUnknownTopic) {
		err = nil
	}
	if err != nil && !errors.As(err, new(Loss)) {
		return s, err
	}
	var failure error
	if s.topics, failure = describeTopics(ctx, log, planned); failure != nil {
		return s, failure
	}
	return s, err
}

// refusals lists why a start would be refused whatever its checkpoint, but for what only
// the output topics' records can show.
func (s *survey) refusals() (all []error) {
	for _, view := range s.planned.Views {
		name, entry := view.Topic, shapeOf(view)
		committed, known := s.knownOutput(name)
		switch {
		case s.topics[name].Compacted && !view.Envelope.Keyed():
			all = append(all, fmt.Errorf("view %q writes %s records, but its topic %s is compacted, which would drop all but a key's last; give the view a new topic", view.Name, view.Envelope, name))
		case known && s.topics.used(name) && !entry.sameShape(committed):
			all = append(all, reshaped(view, committed))
		}
	}
	for _, table := range s.planned.Tables {
		if loss, lost := s.brokenInput(table); lost {
			all = append(all, loss)
		}
	}
	return all
}

func reshaped(view *plan.View, was outputProgress) error {
	return fmt.Errorf("topic %s holds %s, and view %q now has %s; give the view a new topic", view.Topic, was.shape(), view.Name, shapeOf(view).shape())
}

// distrusted names the topics for which a checkpoint is no longer to be believed, other
// than those that were recreated.
func (s *survey) distrusted(checkpoint *state.Position) distrust {
	reasons := distrust{}
	for name := range checkpoint.Inputs {
		if checkpoint.Commit < s.committed.Inputs[name].Reset {
			reasons[name] = "it was reset"
		}
	}
	for _, view := range s.planned.Views {
		name := view.Topic
		switch position, ok := checkpoint.Outputs[name]; {
		case !ok:
		case checkpoint.Commit < s.committed.Outputs[name].Reset:
			reasons[name] = "it was reset"
		case view.Envelope == plan.Upsert && s.topics.removed(name, position.Next) != "":
			reasons[name] = "retention removed records that came after the checkpoint"
		}
	}
	return reasons
}

// inputFirst is where an input's history begins, by partition.
func (s *survey) inputFirst(name string) []int64 {
	entry, starts := s.committed.Inputs[name], s.topics.starts(name)
	first := padded(entry.First, len(starts)) // a new partition began at 0
	if entry.First == nil || entry.SkipRemoved {
		for i, start := range starts {
			first[i] = max(first[i], start)
		}
	}
	return first
}

// knownOutput returns an output's entry, and whether that is about the topic that now has the name.
func (s *survey) knownOutput(name string) (outputProgress, bool) {
	entry := s.committed.Outputs[name]
	return entry, s.topics.reaches(name, entry.ID, entry.First) && 0 < entry.Partitions && entry.Partitions <= len(s.topics[name].Partitions)
}

// outputEntry is what the next progress record says of a view's topic.
func (s *survey) outputEntry(view *plan.View) outputProgress {
	name, entry := view.Topic, shapeOf(view)
	committed, known := s.knownOutput(name)
	entry.ID, entry.Partitions, entry.First, entry.Reset = s.topics[name].ID, len(s.topics[name].Partitions), s.topics.starts(name), committed.Reset
	if committed.First != nil && s.topics.reaches(name, committed.ID, committed.First) {
		entry.First = padded(committed.First, entry.Partitions)
	}
	// A process may have written to a recreated topic before it noticed.
	if known || committed.Partitions > 0 && s.topics.used(name) {
		entry.Partitions = min(entry.Partitions, committed.Partitions)
	}
	return entry
}

// unlessEmpty is why a start is refused if a view's topic has any record, or nil.
func (s *survey) unlessEmpty(view *plan.View) error {
	name := view.Topic
	committed, known := s.knownOutput(name)
	switch {
	case s.committed.Epoch == 0:
		losses := s.assumingWhole().lostHistory(new(state.Position))
		for i := range losses {
			losses[i].Cause, losses[i].Restorable = "the progress record is gone, and "+losses[i].Cause, false
		}
		return joinLosses(losses)
	case known || committed.Partitions == 0:
	case !shapeOf(view).sameShape(committed):
		return reshaped(view, committed)
	case committed.Partitions > len(s.topics[name].Partitions):
		return fmt.Errorf("topic %s was recreated with fewer partitions while view %q was writing to it, so keys may be in the wrong ones; stop viewd, and delete the topic again",
			name, view.Name)
	}
	return nil
}

// padded copies offsets, with zeros for the partitions that they lack.
func padded(offsets []int64, partitions int) []int64 {
	return append(slices.Clone(offsets), make([]int64, max(0, partitions-len(offsets)))...)
}
