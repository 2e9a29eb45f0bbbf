package pipeline

import (
	"context"
	"math/rand/v2"

	"viewd/arrange"
	"viewd/internal/dataflow"
	"viewd/state"
)

// distrust names the topics for which a checkpoint is not to be believed, and says why.
// Such an input is read again from its first offsets, and what depends on it is rebuilt.
// The view of such an output owes all its rows, and reads the topic from its beginning.
type distrust map[string]string

// openEngine builds the engine, from as much of the checkpoint as still fits. It returns
// the position that the engine stands at, which lacks the topics to be read from their beginnings.
func (r *run) openEngine(_ context.Context, distrusted distrust) (state.Position, error) {
	store, logger := r.options.Store, r.options.Logger
	var checkpoint state.Position
	found := false
	if store != nil {
		checkpoint, found = store.Position()
	}
	if r.hashSeed = checkpoint.HashSeed; !found {
		r.hashSeed = rand.Uint64()
	}
	config := dataflow.Config{Pool: newPool(r.options.Workers), Hash: arrange.SeededHash(r.hashSeed)}
	r.tune(&config)
	r.engine = newEngine(r.options.Plan, config, logger)
	if !found {
		logger.Info("no checkpoint; reading the input from its beginning")
		return state.Position{}, nil
	}
	if reason := r.misfit(&checkpoint, distrusted); reason != "" {
		logger.Info("not using the checkpoint; reading the input from its beginning", "reason", reason)
		return state.Position{}, nil
	}
	arrangements, err := store.Load()
	if err != nil {
		return checkpoint, err
	}
	logger.Info("resuming from a checkpoint", "epoch", checkpoint.Commit, "committed_epoch", r.committed.Epoch)
	return checkpoint, r.engine.restore(checkpoint.Epoch, arrangements)
}

// misfit says why a checkpoint cannot be carried on from, or nothing if it can.
func (r *run) misfit(checkpoint *state.Position, distrusted distrust) string {
	for name, reason := range distrusted {
		return "topic " + name + ": " + reason
	}
	if checkpoint.Fingerprint != r.engine.flow.Fingerprint() {
		return "the tables or views have changed"
	}
	if checkpoint.Commit > r.committed.Epoch {
		return "it is ahead of the progress topic"
	}
	for _, positions := range [...]map[string]state.TopicPosition{checkpoint.Inputs, checkpoint.Outputs} {
		for name, position := range positions {
			if !r.topics.reaches(name, position.ID, position.Next) {
				return "topic " + name + " was recreated"
			}
		}
	}
	return ""
}
