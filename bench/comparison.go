package main

import (
	"context"
	"errors"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"viewd/bench/workload"
)

// A comparison gives the systems their turns.
type comparison struct {
	options
	broker *broker
	dir    string
	jobs   int
}

// A contender is one variant of a system.
type contender struct {
	system  system
	variant string
}

func label(system, variant string) string {
	return strings.TrimSuffix(system+"/"+variant, "/")
}

func (c *comparison) run(ctx context.Context, report func(measurement) error) error {
	for _, w := range c.workloads {
		if err := c.runWorkload(ctx, w, report); err != nil {
			return fmt.Errorf("%s: %w", w.Name, err)
		}
	}
	return nil
}

func (c *comparison) runWorkload(ctx context.Context, w workload.Workload, report func(measurement) error) error {
	var contenders []contender
	for _, s := range c.systems {
		for i, variant := range s.variants() {
			if s.runs(w) && (i == 0 || !c.quick) {
				contenders = append(contenders, contender{s, variant})
			}
		}
	}
	if len(contenders) == 0 {
		return nil
	}
	log.Println("generating", w.Name)
	input, small := w.Generate(c.sizes), w.Generate(warmUpSizes(c.sizes))
	if err := errors.Join(fillAnswers(ctx, c.dir, w, &input), fillAnswers(ctx, c.dir, w, &small)); err != nil {
		return err
	}
	var all []measurement
	for run := 1; run <= c.runs; run++ {
		for _, who := range contenders {
			name := label(who.system.name(), who.variant)
			log.Printf("run %d of %d: %s", run, c.runs, name)
			stages, err := c.turn(ctx, who, w, input, small)
			if err != nil {
				return fmt.Errorf("%s: %w", name, err)
			}
			for _, m := range stages {
				m.Workload, m.Family, m.System, m.Variant, m.Run = w.Name, w.Family, who.system.name(), who.variant, run
				all = append(all, m)
				if err := report(m); err != nil {
					return err
				}
			}
		}
		contenders = slices.DeleteFunc(contenders, func(who contender) bool {
			return outclassed(all, who.system.name(), who.variant)
		})
	}
	return nil
}

// outclassed tells whether, in every stage, another variant of the same system is so far ahead that more runs of this
// one are a waste of time.
func outclassed(all []measurement, system, variant string) bool {
	const margin = 1.25
	summaries := summarize(all)
	for _, s := range summaries {
		if s.system != system || s.variant != variant {
			continue
		}
		if leader := best(summaries, s.workload, s.stage, system); leader.fellBehind || leader.median() < margin*s.median() {
			return false
		}
	}
	return true
}

// turn takes one contender through a history, on fresh topics and fresh state.
func (c *comparison) turn(ctx context.Context, who contender, w workload.Workload, h, small workload.History) ([]measurement, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, c.timeout, fmt.Errorf("not done after %s (see --timeout)", c.timeout))
	defer cancel()
	j, err := c.newJob(ctx, w, &h.Backfill)
	if err != nil {
		return nil, err
	}
	stateDir := filepath.Join(c.dir, j.name)
	if err := os.Mkdir(stateDir, 0o700); err != nil {
		return nil, err
	}
	defer os.RemoveAll(stateDir)

	in, err := who.system.launch(ctx, setup{
		variant: who.variant, broker: c.broker.address, buildDir: c.dir, stateDir: stateDir,
		workers: c.workers, commitInterval: c.commitInterval, job: j,
		messages: h.Backfill.Messages.Len() + h.LeadIn.Messages.Len() + h.Live.Messages.Len(),
		warmUp:   func(alive context.Context, begin func(job) error) error { return c.warmUp(alive, w, small, begin) },
	})
	if err != nil {
		return nil, err
	}
	stages, err := measure(in, c.broker, j, h, c.rate, c.commitInterval)
	in.stop()
	if err != nil {
		return nil, err
	}
	return stages, c.broker.deleteTopics(ctx, j)
}

// newJob makes topics, with the given stages in the input.
func (c *comparison) newJob(ctx context.Context, w workload.Workload, stages ...*workload.Stage) (job, error) {
	c.jobs++
	j := job{name: fmt.Sprintf("bench%05d", c.jobs), workload: w}
	if err := c.broker.createTopics(ctx, j, c.partitions); err != nil {
		return j, err
	}
	for _, s := range stages {
		if err := c.broker.produce(ctx, j.inputs(), &s.Messages, atOnce); err != nil {
			return j, err
		}
	}
	return j, nil
}

func warmUpSizes(s workload.Sizes) workload.Sizes {
	s.Rows, s.Events, s.Changes = min(s.Rows, 100_000), min(s.Events, 100_000), min(s.Changes, 200_000)
	return s
}

// warmUp takes a system through a small history with every kind of change, so that its hot code is compiled.
func (c *comparison) warmUp(ctx context.Context, w workload.Workload, h workload.History, begin func(job) error) error {
	j, err := c.newJob(ctx, w, h.Stages()...)
	if err != nil {
		return err
	}
	out, err := followOutput(c.broker.address, j.output())
	if err != nil {
		return err
	}
	defer out.client.Close()
	if err := begin(j); err != nil {
		return err
	}
	out.rows.expect(h.Live.Rows)
	return out.await(ctx)
}
