package pipeline

import (
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"

	"viewd/internal/topic"
)

type metrics struct {
	inputMessages, outputRecords, deadLetters *prometheus.CounterVec
	lag, viewErrors, viewHeld                 *prometheus.GaugeVec
	recoveries                                prometheus.Counter
	stateBytes, spilledBytes, lastCommit      prometheus.Gauge
	epochs, commits, checkpoints              prometheus.Histogram
}

func newMetrics(options *Options) *metrics {
	const namespace = "viewd"
	planned, schemas, factory := options.Plan, options.Schemas, promauto.With(options.Registry)
	counters := func(name, help string, labels ...string) *prometheus.CounterVec {
		return factory.NewCounterVec(prometheus.CounterOpts{Namespace: namespace, Name: name, Help: help}, labels)
	}
	gauges := func(name, help string, labels ...string) *prometheus.GaugeVec {
		return factory.NewGaugeVec(prometheus.GaugeOpts{Namespace: namespace, Name: name, Help: help}, labels)
	}
	durations := func(name, help string) prometheus.Histogram {
		return factory.NewHistogram(prometheus.HistogramOpts{Namespace: namespace, Name: name, Help: help, Buckets: prometheus.ExponentialBuckets(0.001, 3, 10)})
	}
	m := &metrics{
		inputMessages: counters("input_messages_total", "Messages applied, those read again after a restart included.", "topic"),
		outputRecords: counters("output_records_total", "Records committed to a view's topic.", "view"),
		deadLetters:   counters("dead_letters_total", "Bad messages sent to a dead letter topic.", "table"),
		recoveries:    counters("recoveries_total", "Times that the pipeline went back to its last checkpoint.").WithLabelValues(),
		lag:           gauges("input_lag_offsets", "Offsets between what is applied and the last stable offset seen.", "topic", "partition"),
		viewErrors:    gauges("view_errors", "Rows that fail on their way to a view.", "view"),
		viewHeld:      gauges("view_held", "1 while a view publishes nothing because of failing rows.", "view"),
		stateBytes:    gauges("state_bytes", "Memory taken by batches, their cache and the indexes.").WithLabelValues(),
		spilledBytes:  gauges("state_spilled_bytes", "State that is read from disk because it does not fit state.memory.").WithLabelValues(),
		lastCommit:    gauges("last_commit_timestamp_seconds", "When this process last committed a transaction.").WithLabelValues(),
		epochs:        durations("epoch_duration_seconds", "Time to compute an epoch."),
		commits:       durations("commit_duration_seconds", "Time to commit an epoch's transaction."),
		checkpoints:   durations("checkpoint_duration_seconds", "Time to write a checkpoint."),
	}
	factory.NewGaugeFunc(prometheus.GaugeOpts{Namespace: namespace, Name: "registry_waiting", Help: "1 while the pipeline waits for the schema registry."}, func() float64 {
		if schemas.Waiting() {
			return 1
		}
		return 0
	})
	// A series that starts at zero makes its first increase visible to rate().
	for _, table := range planned.Tables {
		m.inputMessages.WithLabelValues(table.Topic)
		m.deadLetters.WithLabelValues(table.Name)
	}
	for _, view := range planned.Views {
		m.outputRecords.WithLabelValues(view.Name)
		m.viewErrors.WithLabelValues(view.Name)
		m.viewHeld.WithLabelValues(view.Name)
	}
	return m
}

// countInput counts the first messages of some chunks.
func (m *metrics) countInput(chunks []topic.Chunk, messages int) {
	for _, chunk := range chunks {
		count := min(messages, len(chunk.Messages))
		m.inputMessages.WithLabelValues(chunk.Topic).Add(float64(count))
		messages -= count
	}
}
