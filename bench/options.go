package main

import (
	"flag"
	"fmt"
	"io"
	"runtime"
	"slices"
	"strings"
	"time"

	"viewd/bench/workload"
)

type options struct {
	workloads      []workload.Workload
	systems        []system
	sizes          workload.Sizes
	rate           int
	runs           int
	partitions     int
	workers        int
	commitInterval time.Duration
	quick          bool
	timeout        time.Duration
	json           bool
}

func parseOptions(args []string, usage io.Writer) (options, error) {
	o := options{workloads: workload.All(), systems: []system{viewd{}, flink(), kafkaStreams()}}
	flags := flag.NewFlagSet("bench/run", flag.ContinueOnError)
	flags.SetOutput(usage)
	counts := []struct {
		to          *int
		name        string
		full, quick int
		usage       string
	}{
		{&o.sizes.Rows, "rows", 2_000_000, 100_000, "orders in a changelog workload's backfill"},
		{&o.sizes.Events, "events", 500_000, 50_000, "events in a Nexmark backfill"},
		{&o.sizes.Changes, "changes", 400_000, 60_000, "live changes after the backfill"},
		{&o.sizes.Groups, "groups", 10_000, 10_000, "groups that the rows fall into"},
		{&o.rate, "rate", 20_000, 20_000, "live changes a second; every system must be able to keep up"},
		{&o.runs, "runs", 3, 1, "runs of each system, of which the median is reported"},
		{&o.partitions, "partitions", runtime.NumCPU(), runtime.NumCPU(), "partitions of each topic"},
		{&o.workers, "workers", runtime.NumCPU(), runtime.NumCPU(), "workers or threads of each system"},
	}
	for _, c := range counts {
		flags.IntVar(c.to, c.name, c.full, c.usage)
	}
	flags.Uint64Var(&o.sizes.Seed, "seed", 1, "seed of the generated messages")
	flags.DurationVar(&o.commitInterval, "commit-interval", time.Second, "how often every system commits")
	flags.DurationVar(&o.timeout, "timeout", 10*time.Minute, "how long one run of one system may take")
	flags.BoolVar(&o.json, "json", false, "print a line of JSON for each measurement, in place of the table")
	flags.BoolVar(&o.quick, "quick", false, "default to small sizes and one run, and keep the peers' state in memory only")
	only := flags.String("only", "", "comma-separated `names` of the workloads, families (changelog, nexmark) or systems to run")
	if err := flags.Parse(args); err != nil {
		return o, err
	}
	if flags.NArg() > 0 {
		return o, fmt.Errorf("unexpected argument %q", flags.Arg(0))
	}

	given := map[string]bool{}
	flags.Visit(func(f *flag.Flag) { given[f.Name] = true })
	for _, c := range counts {
		if o.quick && !given[c.name] {
			*c.to = c.quick
		}
		if *c.to < 1 {
			return o, fmt.Errorf("--%s must be at least 1", c.name)
		}
	}
	if *only == "" {
		return o, nil
	}
	err := o.narrow(strings.Split(*only, ","))
	return o, err
}

// narrow keeps the named workloads and systems. Where none of a kind is named, all of that kind stay.
func (o *options) narrow(names []string) error {
	var workloads []workload.Workload
	var systems []system
	var known []string
	for _, w := range o.workloads {
		if !slices.Contains(known, w.Family) {
			known = append(known, w.Family)
		}
		if known = append(known, w.Name); slices.Contains(names, w.Name) || slices.Contains(names, w.Family) {
			workloads = append(workloads, w)
		}
	}
	for _, s := range o.systems {
		if known = append(known, s.name()); slices.Contains(names, s.name()) {
			systems = append(systems, s)
		}
	}
	for _, name := range names {
		if !slices.Contains(known, name) {
			return fmt.Errorf("--only: %q is not one of %s", name, strings.Join(known, ", "))
		}
	}
	if workloads != nil {
		o.workloads = workloads
	}
	if systems != nil {
		o.systems = systems
	}
	return nil
}
