package main

import (
	"context"
	"time"

	"viewd/bench/workload"
)

// A system is viewd or one of its peers.
type system interface {
	name() string
	// variants are the configurations worth trying. The best is reported.
	variants() []string
	runs(workload.Workload) bool
	// build prepares the system's program, and may keep it in dir, which launch is given too.
	build(ctx context.Context, dir string) error
	// launch starts the system on the setup's job, and returns when its start-up is over.
	launch(ctx context.Context, s setup) (*instance, error)
}

// A setup is what a system is launched with.
type setup struct {
	variant        string
	broker         string
	buildDir       string
	stateDir       string
	workers        int
	messages       int // in the whole history
	commitInterval time.Duration
	job            job
	// warmUp runs a small job to its end through begin, which starts a job and returns when its start-up is over.
	warmUp func(alive context.Context, begin func(job) error) error
}

// An instance is a system at work on its job.
type instance struct {
	*process
	// startUp is the CPU time that is left out.
	startUp time.Duration
	// deferral is how long the system may put off work that its input causes.
	deferral time.Duration
	// busyWhenIdle is set where waiting for it to go idle would only count work that no input caused.
	busyWhenIdle bool
	// allocations counts heap allocations so far. It is nil for a system that does not tell.
	allocations func(context.Context) (float64, error)
}

// A job is a workload on topics of its own.
type job struct {
	name     string
	workload workload.Workload
}

func (j job) inputs() (topics []string) {
	for _, table := range j.workload.Tables {
		topics = append(topics, j.name+"-"+table.Name)
	}
	return topics
}

func (j job) output() string { return j.name + "-output" }
