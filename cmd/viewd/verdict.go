package main

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"viewd/internal/pipeline"
)

// lines gathers a report. Each line is escaped whole, so a user's text cannot start another.
type lines struct{ strings.Builder }

func (l *lines) addf(format string, args ...any) {
	l.WriteString(escape(fmt.Sprintf(format, args...)) + "\n")
}

func describeVerdict(name string, verdict *pipeline.Verdict) string {
	var report lines
	report.addf("Pipeline %s at epoch %d, with the clock at %s", name, verdict.Epoch, verdict.Clock.Format(time.RFC3339Nano))
	for i := range verdict.Views {
		report.addView(&verdict.Views[i])
	}
	for _, table := range slices.Sorted(maps.Keys(verdict.BadMessages)) {
		report.addf("Left out of table %s: %s", table, counted(int(verdict.BadMessages[table]), "bad message"))
	}
	return report.String()
}

func (l *lines) addView(v *pipeline.ViewVerdict) {
	l.addf("%s (topic %s): %s", v.View, v.Topic, summary(v))
	if v.Edited {
		l.addf("  note: the topic was published from another definition of the view or its tables")
	}
	for _, doubt := range v.Doubts {
		l.addf("  unsure because %s", doubt)
	}
	for _, where := range v.ForeignRecords {
		l.addf("  foreign record at %s", where)
	}
	for _, d := range v.Differences {
		l.addDifference(d)
	}
	if unlisted := v.Sure.Total() + v.Unsure.Total() + v.Foreign - int64(len(v.Differences)+len(v.ForeignRecords)); unlisted > 0 {
		l.addf("  and %d more; --limit lists them", unlisted)
	}
}

func summary(v *pipeline.ViewVerdict) string {
	var parts []string
	switch {
	case v.Unpublished != "":
		return "DIFFERS: " + v.Unpublished
	case v.Agrees():
		return "agrees, " + counted(int(v.Rows), "row")
	case v.Sure.Total() > 0:
		parts = append(parts, describeTally(v.Sure))
	}
	if v.Foreign > 0 {
		parts = append(parts, counted(int(v.Foreign), "foreign record"))
	}
	if v.Differs() {
		parts[0] = "DIFFERS: " + parts[0]
	}
	if v.Unsure.Total() > 0 {
		parts = append(parts, "unsure: "+describeTally(v.Unsure))
	}
	if v.Skipped != "" {
		return strings.Join(append(parts, "not compared: "+v.Skipped), "; ")
	}
	return strings.Join(append(parts, "the view has "+counted(int(v.Rows), "row")), "; ")
}

func describeTally(t pipeline.Tally) string {
	return fmt.Sprintf("%d missing, %d extra, %d different", t.Missing, t.Extra, t.Different)
}

func (l *lines) addDifference(d pipeline.Difference) {
	heading := string(d.Kind)
	if d.Copies > 1 {
		heading += fmt.Sprintf(" %d times", d.Copies)
	}
	if !d.Sure {
		heading += " (unsure)"
	}
	if d.Key != "" {
		heading += " " + d.Key
	}
	l.addf("  %s", heading)
	if d.Kind != pipeline.Extra {
		l.addf("    view:  %s", d.View)
	}
	if d.Kind != pipeline.Missing {
		l.addf("    topic: %s", d.Topic)
	}
}
