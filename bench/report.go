package main

import (
	"encoding/json"
	"fmt"
	"io"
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
	if slices.ContainsFunc(summaries, func(s summary) bool { return s.fellBehind }) {
		fmt.Fprintln(table, "\nA system that fell behind worked off a backlog, so its figure is not a live one. Lower --rate.")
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
		s.medianOf(func(m measurement) float64 { return float64(m.PeakRSSBytes) / (1 << 20) }),
		s.medianOf(func(m measurement) float64 { return float64(m.OutputRecords) }),
		allocations, verdict)
}

// verdict is viewd's events per CPU-second over those of s, where s is a peer at its best and both kept up.
func verdict(summaries []summary, s summary) string {
	ours := best(summaries, s.workload, s.stage, viewd{}.name())
	switch {
	case s.fellBehind:
		return "(fell behind)"
	case ours.runs == nil || ours.fellBehind || s.system == ours.system,
		best(summaries, s.workload, s.stage, s.system).variant != s.variant:
		return "-"
	default:
		return fmt.Sprintf("%.2fx", ours.median()/s.median())
	}
}
