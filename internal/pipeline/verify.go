package pipeline

import (
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"time"

	"viewd/arrange"
	"viewd/internal/dataflow"
	"viewd/internal/plan"
)

// VerifyOptions is what Verify needs beside the pipeline's own options.
type VerifyOptions struct {
	// Limit is the most differences, and foreign records, to list for each view.
	Limit int
	// Patience is how long to wait for a commit or for the end of a transaction, where that would settle a doubt.
	Patience time.Duration
}

// Verify recomputes the views as of the pipeline's last commit, and compares them with
// what their topics held then. It only reads the log, so the pipeline may be running
// elsewhere. Options.Store, if any, must be a scratch one: it is spilled to.
func (p *Pipeline) Verify(ctx context.Context, options VerifyOptions) (verdict Verdict, err error) {
	defer arrange.Catch(&err)
	v := &verifier{run: &run{Pipeline: p}, VerifyOptions: options, loggedAt: time.Now()}
	if err := checkInputs(ctx, p.options.Log, p.options.Plan); err != nil {
		return Verdict{}, err
	}
	if v.cut, err = v.lastCut(ctx); err != nil {
		return Verdict{}, err
	}
	v.survey = v.cut.survey
	if err := v.openEmptyEngine(); err != nil {
		return Verdict{}, err
	}
	defer v.engine.budget.Release()
	inputs := v.newRecomputation()
	if err := inputs.reachLatest(ctx); err != nil {
		return Verdict{}, err
	}
	views, err := v.judgeViews(ctx, inputs)
	return Verdict{Epoch: v.committed.Epoch, Clock: v.committed.Clock, Views: views, BadMessages: inputs.badMessages}, err
}

// verifier is a run that never claims or commits.
type verifier struct {
	*run
	VerifyOptions
	cut      cut // that the engine stands at, or is on its way to
	loggedAt time.Time
}

// cut is a commit, with what tells its records from those of later ones. The survey's
// topics were described after it, so they reach past all that it wrote.
type cut struct {
	survey
	// earlier was described before the commit was read. Nothing later is below its stable
	// offsets, but for the next commit if that was open, as markers arrive one by one.
	earlier  topics
	nextOpen bool
}

func (v *verifier) lastCut(ctx context.Context) (c cut, err error) {
	log, planned, name := v.options.Log, v.options.Plan, progressTopic(v.options.Plan.Name)
	if c.earlier, err = describeTopics(ctx, log, planned); err != nil {
		return c, err
	}
	if c.survey, err = takeSurvey(ctx, log, planned, false); err != nil {
		return c, err
	}
	if c.committed.Epoch == 0 {
		if !slices.Equal(c.earlier[name].Partitions, c.topics[name].Partitions) { // a later record may have replaced the one that was sought
			return v.lastCut(ctx)
		}
		return c, fmt.Errorf("pipeline %s has committed nothing to topic %s, so there is nothing to verify; check name and kafka.brokers in viewd.yaml, or let viewd run catch up first", planned.Name, name)
	}
	was, is := c.earlier[name].Partitions, c.topics[name].Partitions
	c.nextOpen = len(was) == 0 || len(is) == 0 || was[0].Stable < is[0].End
	return c, nil
}

// follows reports whether the commit only went further than an earlier one, with the same plan on the same topics.
func (c *cut) follows(earlier *progress) bool {
	rewound := c.committed.clone()
	for name, entry := range rewound.Inputs {
		was := earlier.Inputs[name].Next
		if !slices.EqualFunc(entry.Next, was, func(is, was int64) bool { return is >= was }) {
			return false
		}
		entry.Next = was
		rewound.Inputs[name] = entry
	}
	return c.committed.Epoch >= earlier.Epoch && rewound.sameTopics(earlier)
}

// openEmptyEngine builds an engine that encodes as the commit's did. Its tables pass over
// bad messages, as compaction can make one of a message that the pipeline applied.
func (v *verifier) openEmptyEngine() error {
	destinations := make([]plan.Destination, len(v.planned.Views))
	for i, view := range v.planned.Views {
		published := v.committed.Outputs[view.Topic].Avro
		if destinations[i].KeySchema = published.KeyID; published.ValueHash == avroShapeOf(view).ValueHash {
			destinations[i].ValueSchema = published.ValueID
		}
	}
	if err := v.bind(destinations); err != nil {
		return err
	}
	planned := withStoredColumns(v.bound, &v.committed)
	for i, table := range planned.Tables {
		lenient := *table
		lenient.DeadLetterTopic, planned.Tables[i] = "never written", &lenient
	}
	config := dataflow.Config{Pool: newPool(v.options.Workers), Hash: arrange.SeededHash(rand.Uint64()), Budget: v.options.Store.NewBudget(v.options.Memory)}
	v.tune(&config)
	v.engine = newEngine(planned, config, v.options.Logger)
	return nil
}
