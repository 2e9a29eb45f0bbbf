package main

import (
	"encoding/json"
	"fmt"
	"io"
	"math"
	"slices"
	"text/tabwriter"
)

func writeJSON(out io.Writer, m measurement) error {
	return json.NewEncoder(out).Encode(m)
}

// writeTable prints medians, the live stage first, and compares viewd with the best variant of each peer.
func writeTable(out io.Writer, all []measurement) error {
	if len(all) == 0 {
		return nil
	}
	summaries := summarize(all)
	table := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "workload\tstage\tsystem\truns\tevents/CPU-s\tleast\tmost\twall s\tpeak RSS MiB\toutput records\tallocs/event\tviewd is")
	for _, stage := range []string{liveStage, backfillStage} {
		for _, s := range summaries {
			if s.stage == stage {
				writeRow(table, s, verdict(summaries, s))
			}
		}
	}
	writeMeans(table, summaries)
	if slices.ContainsFunc(summaries, func(s summary) bool { return s.fellBehind }) {
		fmt.Fprintln(table, "\nA system that fell behind worked off a backlog, which costs less than keeping up. Lower --rate for its live figure.")
	}
	return table.Flush()
}

func writeRow(table io.Writer, s summary, verdict string) {
	allocations := "-"
	if s.runs[0].AllocationsPerEvent != nil {
		allocations = fmt.Sprintf("%.2f", s.medianOf(func(m measurement) float64 { return *m.AllocationsPerEvent }))
	}
	spread := s.sorted(efficiency)
	fmt.Fprintf(table, "%s\t%s\t%s\t%d\t%.0f\t%.0f\t%.0f\t%.1f\t%.0f\t%.0f\t%s\t%s\n",
		s.workload, s.stage, label(s.system, s.variant), len(s.runs), s.median(), spread[0], spread[len(spread)-1],
		s.medianOf(func(m measurement) float64 { return m.WallSeconds }),
		s.medianOf(peakMiB),
		s.medianOf(func(m measurement) float64 { return float64(m.OutputRecords) }),
		allocations, verdict)
}

// versus returns viewd's runs beside s, where s is a peer at its best and viewd kept up.
func versus(summaries []summary, s summary) (ours summary, ok bool) {
	ours = best(summaries, s.workload, s.stage, viewd{}.name())
	return ours, ours.runs != nil && !ours.fellBehind && s.system != ours.system &&
		best(summaries, s.workload, s.stage, s.system).variant == s.variant
}

// verdict is viewd's events per CPU-second over those of s.
func verdict(summaries []summary, s summary) string {
	text := "-"
	if ours, ok := versus(summaries, s); ok {
		text = fmt.Sprintf("%.2fx", ours.median()/s.median())
	}
	if s.fellBehind {
		text += " (fell behind)"
	}
	return text
}

// writeMeans sums up viewd against each peer, over the workloads of each stage.
func writeMeans(table io.Writer, summaries []summary) {
	type group struct{ stage, peer string }
	var groups []group
	speed, memory := map[group][]float64{}, map[group][]float64{}
	for _, s := range summaries {
		if ours, ok := versus(summaries, s); ok {
			g := group{s.stage, s.system}
			if speed[g] == nil {
				groups = append(groups, g)
			}
			speed[g], memory[g] = append(speed[g], ours.median()/s.median()), append(memory[g], ours.medianOf(peakMiB)/s.medianOf(peakMiB))
		}
	}
	if len(groups) > 0 {
		fmt.Fprintln(table, "\nagainst\tstage\tworkloads\tevents/CPU-s, geometric mean\tleast\tpeak RSS, geometric mean\tmost")
	}
	for _, g := range groups {
		fmt.Fprintf(table, "%s\t%s\t%d\t%.2fx\t%.2fx\t%.2fx\t%.2fx\n", g.peer, g.stage, len(speed[g]),
			geometricMean(speed[g]), slices.Min(speed[g]), geometricMean(memory[g]), slices.Max(memory[g]))
	}
}

func geometricMean(values []float64) float64 {
	sum := 0.0
	for _, value := range values {
		sum += math.Log(value)
	}
	return math.Exp(sum / float64(len(values)))
}

func peakMiB(m measurement) float64 { return float64(m.PeakRSSBytes) / (1 << 20) }
