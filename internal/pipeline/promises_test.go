package pipeline

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"testing"

	"viewd/internal/topic"
)

const modelName = "model"

// auditor follows the output topics as a consumer would, and holds each commit to the model.
type auditor struct {
	t       *testing.T
	history *history
	epoch   uint64
	offsets topic.Offsets
	// holds has each topic's "key row" with their counts.
	holds   map[string]map[string]int
	current map[[2]string]string // by upsert topic and key
	homes   map[[2]string]int32  // the partition, by topic and key or row
	dead    map[string]int
}

func newAuditor(t *testing.T, h *history) *auditor {
	return &auditor{t: t, history: h, offsets: topic.Offsets{}, holds: map[string]map[string]int{},
		current: map[[2]string]string{}, homes: map[[2]string]int32{}, dead: map[string]int{}}
}

func (a *auditor) failf(format string, args ...any) {
	if !a.t.Failed() {
		a.t.Errorf("epoch %d: %s", a.epoch, fmt.Sprintf(format, args...))
	}
}

func (a *auditor) audit(views []modelView, records []written, consumed topic.Offsets) {
	a.epoch++
	byTopic := map[string][]written{}
	for _, r := range records {
		byTopic[r.Topic] = append(byTopic[r.Topic], r)
		if got := string(r.Headers.Get("viewd")); got != fmt.Sprintf("%s/%d", modelName, a.epoch) {
			a.failf("a record of %s has the header %q", r.Topic, got)
		}
	}
	a.auditProgress(byTopic["viewd.model.progress"], consumed)
	tables, bad := a.history.at(a.offsets)
	for _, r := range byTopic["viewd.model.dead"] {
		a.dead[fmt.Sprintf("%s/%s/%s %s %s", r.Headers.Get("viewd.topic"), r.Headers.Get("viewd.partition"), r.Headers.Get("viewd.offset"), r.Key, r.Value)]++
	}
	if !maps.Equal(a.dead, bad) {
		a.failf("the dead letters are\n%v, want\n%v", a.dead, bad)
	}
	for _, view := range views {
		a.fold(&view, byTopic[view.name])
		a.compare(&view, tables, len(byTopic[view.name]))
	}
}

func (a *auditor) auditProgress(records []written, consumed topic.Offsets) {
	var record struct {
		Epoch  uint64
		Inputs map[string]struct{ Next []int64 }
	}
	if len(records) != 1 || json.Unmarshal(records[0].Value, &record) != nil || record.Epoch != a.epoch {
		a.failf("the progress records are %v", records)
	}
	for name, input := range record.Inputs {
		for i, next := range input.Next {
			p := topic.Partition{Topic: name, Index: int32(i)}
			if next < a.offsets[p] {
				a.failf("%v went back from %d to %d", p, a.offsets[p], next)
			}
			if next > 0 && a.history.cluster.partition(p).slots[next-1].open {
				a.failf("%v was cut at %d, inside a transaction", p, next)
			}
			a.offsets[p] = next
		}
	}
	for p, next := range consumed {
		if next != a.offsets[p] {
			a.failf("the group is at %d of %v, and the progress record at %d", next, p, a.offsets[p])
		}
	}
}

func (a *auditor) fold(view *modelView, records []written) {
	if a.holds[view.name] == nil {
		a.holds[view.name] = map[string]int{}
	}
	holds, seen := a.holds[view.name], map[[2]string]bool{}
	if view.envelope == "debezium" {
		records = a.asUpserts(view, records)
	}
	for _, r := range records {
		subject := [2]string{view.name, string(r.Key)}
		switch view.envelope {
		case "append":
			holds[subject[1]+" "+string(r.Value)]++
			continue
		case "diff":
			var body struct {
				Row  json.RawMessage
				Diff int
			}
			if err := json.Unmarshal(r.Value, &body); err != nil || body.Diff == 0 {
				a.failf("%s has the record %s", view.name, r.Value)
			}
			subject[1] += " " + string(body.Row)
			holds[subject[1]] += body.Diff
		default:
			if a.current[subject] == string(r.Value) {
				a.failf("%s has a record that changes nothing: %s %s", view.name, r.Key, r.Value)
			}
			delete(holds, subject[1]+" "+a.current[subject])
			if a.current[subject] = string(r.Value); r.Value != nil {
				holds[subject[1]+" "+string(r.Value)] = 1
			}
		}
		if home, known := a.homes[subject]; seen[subject] || known && home != r.Index {
			a.failf("%v has two records in a commit, or has changed partition", subject)
		}
		seen[subject], a.homes[subject] = true, r.Index
	}
	maps.DeleteFunc(holds, func(_ string, count int) bool { return count == 0 })
}

// asUpserts holds Debezium events to what the topic had, and returns the rows that they leave.
func (a *auditor) asUpserts(view *modelView, records []written) (upserts []written) {
	deleted := map[string]bool{}
	for _, r := range records {
		key := string(r.Key)
		if r.Value == nil && deleted[key] {
			delete(deleted, key)
			continue
		}
		var event struct {
			Before, After json.RawMessage
			Op            string
		}
		err := json.Unmarshal(r.Value, &event)
		before, op := cmp.Or(a.current[[2]string{view.name, key}], "null"), "u"
		switch {
		case before == "null":
			op = "c"
		case string(event.After) == "null":
			op, event.After, deleted[key] = "d", nil, true
		}
		if err != nil || event.Op != op || string(event.Before) != before {
			a.failf("%s has the event %s %s, where it held %s", view.name, key, r.Value, before)
		}
		r.Value = event.After
		upserts = append(upserts, r)
	}
	if len(deleted) > 0 {
		a.failf("in %s no tombstone follows the deletes of %v", view.name, deleted)
	}
	return upserts
}

func (a *auditor) compare(view *modelView, tables *tables, records int) {
	rows, failing := view.rows(tables)
	if failing && !view.skip {
		if records > 0 {
			a.failf("%s is held, and published %d records", view.name, records)
		}
		return
	}
	want := map[string]int{}
	for _, row := range rows {
		key := ""
		if view.textKey {
			key = fmt.Sprint(row[0])
		} else if view.key >= 0 {
			key = view.object(row[:view.key])
		}
		want[key+" "+view.object(row)]++
	}
	if !maps.Equal(a.holds[view.name], want) {
		a.failf("%s holds\n%v, want\n%v", view.name, a.holds[view.name], want)
	}
}
