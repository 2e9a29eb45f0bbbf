// Bench compares the cost of viewd and of its peers, on the same Apache Kafka broker and the same messages.
// It runs from the repository's root, through bench/run.
//
// Each system gets fresh topics and takes a workload in three stages: a backfill, which is in the topic before the
// system starts; a lead-in of paced changes, which is not reported; and the live changes, at the same pace. A stage ends
// when the system's committed output is the right one, and its background work has died down. Its cost
// is the CPU time of the system's whole process.
//
// With spill, restart or soak as its first argument it measures viewd's state instead.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"log"
	"os"
	"os/signal"
	"slices"
	"syscall"
)

func main() {
	log.SetFlags(log.Ltime)
	if len(os.Args) > 1 && stateBenchmarks()[os.Args[1]].run != nil {
		os.Exit(stateMain(os.Args[1], os.Args[2:]))
	}
	opts, err := parseOptions(os.Args[1:], os.Stderr)
	if errors.Is(err, flag.ErrHelp) {
		return
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(2)
	}
	if err := run(opts, os.Stdout); err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

func run(opts options, out io.Writer) (err error) {
	ctx, cancel := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer cancel()
	dir, err := os.MkdirTemp("", "viewd-bench-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)

	// viewd is needed even when it is not measured, for the answers.
	for _, s := range slices.CompactFunc(append([]system{viewd{}}, opts.systems...), func(a, b system) bool { return a.name() == b.name() }) {
		log.Println("building", s.name())
		if err := s.build(ctx, dir); err != nil {
			return err
		}
	}
	log.Println("starting Apache Kafka")
	kafka, err := startBroker(ctx, dir)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, kafka.stop()) }()

	c := comparison{options: opts, broker: kafka, dir: dir}
	if opts.json {
		return c.run(ctx, func(m measurement) error { return writeJSON(out, m) })
	}
	var all []measurement
	err = c.run(ctx, func(m measurement) error {
		all = append(all, m)
		return nil
	})
	return errors.Join(err, writeTable(out, all))
}
