package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"os/signal"
	"syscall"
	"time"
)

const mebibyte = 1 << 20

// stateOptions is the sizes of a benchmark of viewd's state.
type stateOptions struct {
	rows, changes, rate int
	memoryMiB, workers  int
	duration            time.Duration
}

// allowedRSS is what viewd promises to stay within.
func (o stateOptions) allowedRSS() int64 { return int64(o.memoryMiB*3/2+200) * mebibyte }

type stateBenchmark struct {
	defaults stateOptions
	run      func(ctx context.Context, on *testbed) error
}

func stateBenchmarks() map[string]stateBenchmark {
	return map[string]stateBenchmark{
		"spill":   {stateOptions{rows: 5_000_000, changes: 300_000, rate: 5000, memoryMiB: 128}, spill},
		"restart": {stateOptions{rows: 10_000_000, changes: 20_000, memoryMiB: 1024}, restart},
		"soak":    {stateOptions{rows: 500_000, rate: 1000, memoryMiB: 32, duration: time.Hour}, soak},
	}
}

// A testbed is what a benchmark of the state runs on.
type testbed struct {
	stateOptions
	broker *broker
	dir    string
}

func stateMain(name string, args []string) (status int) {
	benchmark := stateBenchmarks()[name]
	o, flags := benchmark.defaults, flag.NewFlagSet("bench/run "+name, flag.ExitOnError)
	flags.IntVar(&o.rows, "rows", o.rows, "rows in the table")
	flags.IntVar(&o.memoryMiB, "memory", o.memoryMiB, "state.memory, in MiB")
	flags.IntVar(&o.workers, "workers", 2, "viewd's workers")
	flags.IntVar(&o.rate, "rate", o.rate, "live updates a second; 0 for all at once")
	if o.duration > 0 {
		flags.DurationVar(&o.duration, "duration", o.duration, "how long the updates go on")
	} else {
		flags.IntVar(&o.changes, "changes", o.changes, "live updates")
	}
	_ = flags.Parse(args) // it exits on a mistake
	if o.rows <= 0 || o.memoryMiB <= 0 || o.rate < 0 || o.changes < 0 || flags.NArg() > 0 {
		flags.Usage()
		return 2
	}
	if err := runStateBenchmark(benchmark, o); err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		return 1
	}
	return 0
}

func runStateBenchmark(benchmark stateBenchmark, o stateOptions) (err error) {
	ctx, cancel := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer cancel()
	on := &testbed{stateOptions: o}
	if on.dir, err = os.MkdirTemp("", "viewd-bench-"); err != nil {
		return err
	}
	defer os.RemoveAll(on.dir)
	log.Println("building viewd, and starting Apache Kafka")
	if err := (viewd{}).build(ctx, on.dir); err != nil {
		return err
	}
	if on.broker, err = startBroker(ctx, on.dir); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, on.broker.stop()) }()
	return benchmark.run(ctx, on)
}

// inTurn runs steps up to the first that fails.
func inTurn(steps ...func() error) error {
	for _, step := range steps {
		if err := step(); err != nil {
			return err
		}
	}
	return nil
}
