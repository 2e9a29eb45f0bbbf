package pipeline

import (
	"math/rand/v2"

	"viewd/arrange"
	"viewd/internal/dataflow"
	"viewd/state"
)

// openEngine builds the engine, from the checkpoint if that still fits. It returns the
// checkpoint's position, or the zero one.
func (r *run) openEngine() (state.Position, error) {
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
	if reason := r.misfit(&checkpoint); reason != "" {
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
func (r *run) misfit(checkpoint *state.Position) string {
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
