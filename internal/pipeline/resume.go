package pipeline

import (
	"context"
	"math/rand/v2"
	"slices"

	"viewd/arrange"
	"viewd/internal/dataflow"
	"viewd/state"
)

// openEngine builds the engine, from as much of the checkpoint as still fits. It returns
// the position that the engine stands at, which lacks the topics to be read from their beginnings.
func (r *run) openEngine(ctx context.Context, distrusted distrust) (state.Position, error) {
	budget := r.options.Store.NewBudget(r.options.Memory)
	checkpoint, arrangements, err := r.loadCheckpoint(budget)
	if err != nil {
		return state.Position{}, err
	}
	if r.hashSeed = checkpoint.HashSeed; checkpoint.holds == nil {
		r.hashSeed = rand.Uint64()
	}
	config := dataflow.Config{Pool: newPool(r.options.Workers), Hash: arrange.SeededHash(r.hashSeed), Budget: budget}
	r.tune(&config)
	r.engine = newEngine(withStoredColumns(r.bound, &r.committed), config, r.options.Logger)
	r.progress.Plan = r.engine.outline()

	c := decideCarryOver(r.engine, checkpoint, r.topics, distrusted)
	kept, missing := c.reuse.Arrangements()
	if slices.ContainsFunc(kept, func(name string) bool { return !checkpoint.holds(name) }) {
		r.options.Logger.Info("not using the checkpoint; reading the input from its beginning", "reason", "it lacks part of an operator's state")
		c, kept = decideCarryOver(r.engine, saved{}, r.topics, distrusted), nil
	}
	for _, table := range c.read {
		if err := c.checkHistory(table, checkpoint, r.topics, &r.committed); err != nil {
			return state.Position{}, err
		}
	}
	if r.rebuilt.any = checkpoint.holds != nil && len(missing) > 0; len(kept) == 0 {
		return c.position, nil
	}
	r.options.Logger.Info("resuming from a checkpoint", "epoch", checkpoint.Commit, "committed_epoch", r.committed.Epoch)
	for _, o := range r.engine.outputs {
		if c.resumes(o.Plan.Topic) {
			kept = append(kept, o.owedName())
		}
	}
	r.engine.restore(checkpoint.Epoch, arrangements, kept)
	if len(missing) > 0 {
		if err := r.backfill(ctx, c, missing); err != nil {
			return state.Position{}, err
		}
	}
	r.engine.flow.Resume()
	for _, o := range r.engine.outputs {
		if !c.resumes(o.Plan.Topic) {
			o.Forget()
		}
	}
	return c.position, nil
}

// loadCheckpoint returns the zero values if there is none that Kafka has committed.
func (r *run) loadCheckpoint(budget *arrange.Budget) (saved, state.Arrangements, error) {
	var position state.Position
	found := false
	if r.options.Store != nil {
		position, found = r.options.Store.Position()
	}
	switch {
	case !found:
		r.options.Logger.Info("no checkpoint; reading the input from its beginning")
		return saved{}, nil, nil
	case position.Lineage != r.committed.Lineage:
		r.options.Logger.Info("not using the checkpoint; reading the input from its beginning", "reason", "it is of another pipeline, or the progress topic was recreated")
		return saved{}, nil, nil
	case position.Commit > r.committed.Epoch:
		r.options.Logger.Info("not using the checkpoint; reading the input from its beginning", "reason", "it is ahead of the progress topic")
		return saved{}, nil, nil
	}
	arrangements, err := r.options.Store.Load(budget)
	return saved{position, func(name string) bool {
		_, listed := arrangements[name]
		return listed
	}}, arrangements, err
}
