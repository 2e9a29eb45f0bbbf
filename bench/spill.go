package main

import (
	"context"
	"errors"
	"fmt"
	"log"
	"time"
)

// A phase is a stretch of one process's life, after which the views were right.
type phase struct {
	reading
	name    string
	records int
	ready   time.Duration // from its beginning, if that was a start
}

// A lifetime takes one table and its service through phases.
type lifetime struct {
	*service
	table  *accounts
	phases []phase
	spent  time.Duration // the CPU time of this process's earlier phases
}

func newLifetime(ctx context.Context, on *testbed, name string, copied bool, memoryMiB int) (*lifetime, error) {
	table, err := newAccounts(ctx, on, name, copied)
	if err != nil {
		return nil, err
	}
	s, err := newService(on, table, memoryMiB)
	return &lifetime{service: s, table: table}, err
}

// begin starts a process. Unless it is the first, it must publish nothing. With settle, the
// phase also pays for its merges and its checkpoint.
func (l *lifetime) begin(ctx context.Context, name string, settle bool) error {
	log.Println(l.table.name, name)
	began, published := time.Now(), l.table.records
	if err := l.start(ctx); err != nil {
		return err
	}
	l.spent = 0
	err := l.finish(phase{name: name, records: len(l.table.versions), ready: time.Since(began)}, settle)
	if err == nil && published > 0 && l.table.records > published {
		return fmt.Errorf("%s published %d records, though nothing had changed", name, l.table.records-published)
	}
	return err
}

func (l *lifetime) update(name string, count, rate int) error {
	log.Println(l.table.name, name)
	if err := l.table.update(l.alive, count, rate); err != nil {
		return err
	}
	return l.finish(phase{name: name, records: count}, true)
}

func (l *lifetime) finish(p phase, settle bool) (err error) {
	if p.reading, err = l.read(); err == nil {
		err = l.table.await(l.alive)
	}
	if err == nil && settle {
		if err = l.settle(viewdCheckpointInterval); err == nil {
			p.reading, err = l.read()
		}
	}
	p.cpu, l.spent = p.cpu-l.spent, p.cpu
	l.phases = append(l.phases, p)
	log.Printf("%.1f CPU-seconds, peak RSS %d MiB, disk %d MiB", p.cpu.Seconds(), p.peakRSS/mebibyte, p.disk/mebibyte)
	return err
}

// spill compares a state of ten times state.memory with the same all in memory.
func spill(ctx context.Context, on *testbed) error {
	const times = 10
	small, err := spillPhases(ctx, on, "spilled", on.memoryMiB)
	if err != nil {
		return err
	}
	large, err := spillPhases(ctx, on, "resident", 10*times*on.memoryMiB)
	if err != nil {
		return err
	}
	ratio := float64(small[0].state) / float64(on.memoryMiB*mebibyte)
	fmt.Printf("the state takes %d MiB in memory; %d MiB were spilled, %.1f times state.memory; RSS allowed %d MiB\n",
		large[0].state/mebibyte, small[0].state/mebibyte, ratio, on.allowedRSS()/mebibyte)
	if ratio < times {
		err = fmt.Errorf("the state is not %d times state.memory; raise --rows", times)
	}
	fmt.Println("phase                   peak RSS MiB  in memory   CPU µs a record  in memory  ratio")
	for i, p := range small {
		cost := func(p phase) float64 { return float64(p.cpu.Microseconds()) / float64(p.records) }
		fmt.Printf("%-23s %12d %10d %17.2f %10.2f %6.2f\n", p.name, p.peakRSS/mebibyte, large[i].peakRSS/mebibyte, cost(p), cost(large[i]), cost(p)/cost(large[i]))
		if p.peakRSS > on.allowedRSS() {
			err = errors.Join(err, fmt.Errorf("%s took too much memory", p.name))
		}
	}
	return err
}

func spillPhases(ctx context.Context, on *testbed, name string, memoryMiB int) ([]phase, error) {
	l, err := newLifetime(ctx, on, name, true, memoryMiB)
	if err != nil {
		return nil, err
	}
	defer l.kill()
	err = inTurn(
		func() error { return l.begin(ctx, "backfill", true) },
		func() error { return l.update("live", on.changes, on.rate) },
		l.shutDown,
		func() error { return l.begin(ctx, "restart", true) },
		func() error { return l.update("burst after it", on.changes, atOnce) },
		l.loseDisk,
		func() error { return l.begin(ctx, "lost disk", true) },
	)
	return l.phases, err
}

// restart compares a start from a checkpoint with one that has to rebuild.
func restart(ctx context.Context, on *testbed) error {
	const wanted = 5
	l, err := newLifetime(ctx, on, "restart", false, on.memoryMiB)
	if err != nil {
		return err
	}
	defer l.kill()
	if err := inTurn(
		func() error { return l.begin(ctx, "rebuild", false) },
		l.shutDown,
		func() error { return l.begin(ctx, "restart", false) },
		func() error { return l.update("updates after it", on.changes, on.rate) },
	); err != nil {
		return err
	}
	rebuilt, resumed := l.phases[0], l.phases[1]
	fmt.Printf("%d rows     ready after  CPU\n", on.rows)
	for _, p := range []phase{rebuilt, resumed} {
		fmt.Printf("%-17s %9.2f s %6.2f s\n", p.name, p.ready.Seconds(), p.cpu.Seconds())
	}
	wall, cpu := float64(rebuilt.ready)/float64(resumed.ready), float64(rebuilt.cpu)/float64(resumed.cpu)
	fmt.Printf("%-17s %9.1f x %6.1f x\n", "faster", wall, cpu)
	if min(wall, cpu) < wanted {
		return fmt.Errorf("a restart is not %d times faster than a rebuild", wanted)
	}
	return nil
}
