package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"viewd/bench/workload"
)

const (
	backfillStage = "backfill"
	liveStage     = "live"
)

// maxLag is how long after the last live message was due its effect may appear, besides two commits. A system that
// takes longer has worked off a backlog, which is cheaper than keeping up.
const maxLag = 2 * time.Second

// A measurement is one stage of one run of one system.
type measurement struct {
	Workload            string   `json:"workload"`
	Family              string   `json:"family"`
	System              string   `json:"system"`
	Variant             string   `json:"variant,omitempty"`
	Stage               string   `json:"stage"`
	Run                 int      `json:"run"`
	Events              int      `json:"events"`
	Rate                int      `json:"rate,omitempty"`
	EventsPerCPUSecond  float64  `json:"events_per_cpu_second"`
	CPUSeconds          float64  `json:"cpu_seconds"`
	WallSeconds         float64  `json:"wall_seconds"`
	PeakRSSBytes        int64    `json:"peak_rss_bytes"`
	OutputRecords       int      `json:"output_records"`
	AllocationsPerEvent *float64 `json:"allocations_per_event,omitempty"`
	FellBehind          bool     `json:"fell_behind"`
}

// A meter divides an instance's running totals among the stages.
type meter struct {
	*instance
	broker         *broker
	job            job
	output         *output
	commitInterval time.Duration

	// The totals at the start of the stage.
	cpuBefore         time.Duration
	recordsBefore     int
	allocationsBefore float64
}

// measure follows an instance that has just begun its backfill through the whole history.
func measure(in *instance, b *broker, j job, h workload.History, rate int, commitInterval time.Duration) ([]measurement, error) {
	out, err := followOutput(b.address, j.output())
	if err != nil {
		return nil, err
	}
	defer out.client.Close()
	m := meter{instance: in, broker: b, job: j, output: out, commitInterval: commitInterval, cpuBefore: in.startUp}

	backfill, err := m.backfill(h.Backfill)
	if err != nil {
		return nil, fmt.Errorf("backfill: %w", err)
	}
	if _, err := m.live(h.LeadIn, rate); err != nil {
		return nil, fmt.Errorf("lead-in: %w", err)
	}
	live, err := m.live(h.Live, rate)
	if err != nil {
		return nil, fmt.Errorf("live: %w", err)
	}
	return []measurement{backfill, live}, nil
}

func (m *meter) backfill(s workload.Stage) (measurement, error) {
	began := time.Now()
	m.output.rows.expect(s.Rows)
	if err := m.output.await(m.alive); err != nil {
		return measurement{}, err
	}
	result := measurement{Stage: backfillStage, Events: s.Messages.Len(), WallSeconds: time.Since(began).Seconds()}
	return m.finish(result, m.deferral)
}

func (m *meter) live(s workload.Stage, rate int) (measurement, error) {
	ctx, cancel := context.WithCancelCause(m.alive)
	defer cancel(nil)
	m.output.rows.expect(s.Rows)
	var err error
	if m.cpuBefore, err = m.cpu(); err != nil {
		return measurement{}, err
	}
	began := time.Now()
	produced := make(chan error)
	go func() {
		err := m.broker.produce(ctx, m.job.inputs(), &s.Messages, rate)
		if err != nil {
			cancel(err)
		}
		produced <- err
	}()
	if err = m.output.await(ctx); err != nil {
		cancel(err)
	}
	if err := cmp.Or(err, <-produced); err != nil {
		return measurement{}, err
	}
	wall := time.Since(began)
	result := measurement{
		Stage: liveStage, Events: s.Messages.Len(), Rate: rate, WallSeconds: wall.Seconds(),
		FellBehind: wall > timeToProduce(s.Messages.Len(), rate)+maxLag+2*m.commitInterval,
	}
	// What this stage puts off is matched by what the stage before it put off, so there is no waiting for it.
	return m.finish(result, 0)
}

// finish lets the system settle, checks its output again, and fills in what the stage cost.
func (m *meter) finish(result measurement, wait time.Duration) (measurement, error) {
	if !m.busyWhenIdle {
		if err := m.settle(wait); err != nil {
			return result, err
		}
	}
	cpu, cpuErr := m.cpu()
	rss, rssErr := m.peakRSS()
	if err := errors.Join(cpuErr, rssErr, m.output.confirm(m.alive)); err != nil {
		return result, err
	}
	// A stage too small to register counts as one tick, which keeps its rate finite.
	result.CPUSeconds = max(cpu-m.cpuBefore, cpuTick).Seconds()
	result.EventsPerCPUSecond = float64(result.Events) / result.CPUSeconds
	result.PeakRSSBytes = rss
	result.OutputRecords = m.output.records - m.recordsBefore
	m.recordsBefore = m.output.records

	if m.allocations != nil {
		total, err := m.allocations(m.alive)
		if err != nil {
			return result, fmt.Errorf("counting allocations: %w", err)
		}
		result.AllocationsPerEvent = new((total - m.allocationsBefore) / float64(result.Events))
		m.allocationsBefore = total
	}
	return result, nil
}
