package replaydiff

import (
	"fmt"
	"slices"
	"time"
)

// Compare returns the lines of a report on how got departs from want, or none if it does not.
func Compare(got, want []Epoch) (report []string) {
	if len(got) != len(want) {
		report = append(report, fmt.Sprintf("epochs: expected %d, got %d", len(want), len(got)))
	}
	for i := range max(len(got), len(want)) {
		report = append(report, compareEpoch(i+1, at(got, i), at(want, i))...)
	}
	return report
}

func at(epochs []Epoch, i int) Epoch {
	if i >= len(epochs) {
		return Epoch{}
	}
	return epochs[i]
}

func compareEpoch(number int, got, want Epoch) (report []string) {
	if !got.now.IsZero() && !want.now.IsZero() && !got.now.Equal(want.now) {
		report = append(report, fmt.Sprintf("epoch %d, clock: expected %s, got %s", number, want.now.Format(time.RFC3339Nano), got.now.Format(time.RFC3339Nano)))
	}
	missing, unexpected := surplus(want.records, got.records), surplus(got.records, want.records)
	var topics []string
	for _, byTopic := range []map[string][]record{missing, unexpected} {
		for topic := range byTopic {
			topics = append(topics, topic)
		}
	}
	slices.Sort(topics)
	for _, topic := range slices.Compact(topics) {
		report = append(report, fmt.Sprintf("epoch %d, topic %s", number, topic))
		report = append(report, describe(missing[topic], unexpected[topic])...)
	}
	return report
}

// surplus lists by topic the records that the others do not match one for one.
func surplus(records, others []record) map[string][]record {
	identity := func(r record) [3]string { return [3]string{r.topic, r.key.canonical, r.contents.canonical} }
	unmatched, left := map[[3]string]int{}, map[string][]record{}
	for _, r := range others {
		unmatched[identity(r)]++
	}
	for _, r := range records {
		if unmatched[identity(r)]--; unmatched[identity(r)] < 0 {
			left[r.topic] = append(left[r.topic], r)
		}
	}
	return left
}

// describe shows a key that has one record on each side as a changed row.
func describe(missing, unexpected []record) (report []string) {
	wanted, got := byKey(missing), byKey(unexpected)
	changed := func(r record) bool {
		return r.key.canonical != null && len(wanted[r.key.canonical]) == 1 && len(got[r.key.canonical]) == 1
	}
	for _, r := range missing {
		if changed(r) {
			report = append(report, "  changed     "+r.key.shown, "    expected  "+r.contents.shown, "    got       "+got[r.key.canonical][0].contents.shown)
		} else {
			report = append(report, "  missing     "+r.String())
		}
	}
	for _, r := range unexpected {
		if !changed(r) {
			report = append(report, "  unexpected  "+r.String())
		}
	}
	return report
}

func byKey(records []record) map[string][]record {
	keyed := map[string][]record{}
	for _, r := range records {
		keyed[r.key.canonical] = append(keyed[r.key.canonical], r)
	}
	return keyed
}

func (r record) String() string {
	if r.key.canonical == null {
		return r.contents.shown
	}
	return r.key.shown + " " + r.contents.shown
}
