package pipeline

import (
	"context"
	"errors"
	"slices"

	"viewd/internal/plan"
	"viewd/internal/topic"
	"viewd/state"
)

// Losses lists, once for each topic, what would refuse a start that has no checkpoint. It writes nothing.
func Losses(ctx context.Context, log topic.Log, planned *plan.Pipeline) ([]Loss, error) {
	_, losses, err := surveyLosses(ctx, log, planned, false)
	return losses, err
}

func surveyLosses(ctx context.Context, log topic.Log, planned *plan.Pipeline, claimed bool) (survey, []Loss, error) {
	if err := checkInputs(ctx, log, planned); err != nil {
		return survey{}, nil, err
	}
	var losses []Loss
	s, err := takeSurvey(ctx, log, planned, claimed)
	if bad, ok := errors.AsType[Loss](err); ok {
		losses = append(losses, bad)
	} else if err != nil {
		return s, nil, err
	}
	for _, table := range planned.Tables {
		if loss, lost := s.brokenInput(table); lost {
			losses = append(losses, loss)
		}
	}
	if s.committed.Epoch == 0 && slices.ContainsFunc(planned.Views, func(view *plan.View) bool { return s.topics.used(view.Topic) }) {
		s = *s.assumingWhole()
	}
	losses = append(losses, s.lostHistory(new(state.Position))...)
	listed := map[string]bool{}
	return s, slices.DeleteFunc(losses, func(loss Loss) bool {
		again := listed[loss.Topic]
		listed[loss.Topic] = true
		return again
	}), nil
}

// Reset accepts some of the Losses. It fences the pipeline's process, and commits a
// progress record that sets aside what older checkpoints have of those topics. The next
// start publishes the difference.
func Reset(ctx context.Context, log topic.Log, planned *plan.Pipeline, accepted []Loss) error {
	if err := log.Create(ctx, progressSpec(planned.Name)); err != nil {
		return err
	}
	if err := log.Claim(ctx); err != nil {
		return err
	}
	s, losses, err := surveyLosses(ctx, log, planned, true)
	if err != nil {
		return err
	}
	next := s.committed.clone()
	next.Epoch++
	for _, agreed := range accepted {
		i := slices.IndexFunc(losses, func(loss Loss) bool { return loss.Topic == agreed.Topic && loss.Effect == agreed.Effect })
		if i < 0 {
			return errors.New("topic " + agreed.Topic + " has changed since its loss was described, so nothing was reset; run viewd reset again")
		}
		losses[i].accept(&next)
	}
	record := &topic.Records{Topic: progressTopic(planned.Name), Partitions: 1}
	record.SetHeaders(topic.EncodeHeaders(ownerOf(planned.Name, next.Epoch)))
	record.Add([]byte(progressKey), next.encode())
	_, err = log.Commit(ctx, topic.Transaction{Outputs: []*topic.Records{record}})
	return err
}
