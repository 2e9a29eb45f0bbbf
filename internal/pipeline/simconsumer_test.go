package pipeline

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"

	"viewd/internal/topic"
)

// consumer follows a view's topic as a read_committed reader would, and holds each commit to
// the promise that it is minimal.
type consumer struct {
	failf func(format string, args ...any)
	of    *memTopic
	first []int64
	holds map[string]int    // the count of each "key row"
	rows  map[string]string // by key, for a keyed envelope
	homes map[string]int32  // the partition, by key or "key row"
}

// newConsumer takes what a topic has from some offsets on as it is, but for the open transaction.
func newConsumer(view *modelView, of *memTopic, first []int64, failf func(string, ...any)) *consumer {
	c := &consumer{func(string, ...any) {}, of, first, map[string]int{}, map[string]string{}, map[string]int32{}}
	for i, from := range first {
		for _, s := range of.partitions[i].slots[from:] {
			if s.message != nil && !s.pending && s.message.Headers != nil {
				c.take(view, []written{{topic.Partition{Index: int32(i)}, *s.message}})
			}
		}
	}
	c.failf = failf
	return c
}

func (c *consumer) take(view *modelView, records []written) {
	if view.envelope == "debezium" {
		records = c.asUpserts(view, records)
	}
	seen := map[string]bool{}
	for _, r := range records {
		subject := string(r.Key)
		switch view.envelope {
		case "append":
			c.holds[subject+" "+string(r.Value)]++
			continue
		case "diff":
			var body struct {
				Row  json.RawMessage
				Diff int
			}
			if err := json.Unmarshal(r.Value, &body); err != nil || body.Diff == 0 {
				c.failf("%s has the record %s", view.name, r.Value)
			}
			subject += " " + string(body.Row)
			c.holds[subject] += body.Diff
		default:
			if c.rows[subject] == string(r.Value) {
				c.failf("minimal: %s has a record that changes nothing: %s %s", view.name, r.Key, r.Value)
			}
			delete(c.holds, subject+" "+c.rows[subject])
			if c.rows[subject] = string(r.Value); r.Value != nil {
				c.holds[subject+" "+string(r.Value)] = 1
			}
		}
		if home, known := c.homes[subject]; seen[subject] || known && home != r.Index {
			c.failf("minimal: in %s, %s has two records in a commit, or has changed partition", view.name, subject)
		}
		seen[subject], c.homes[subject] = true, r.Index
	}
	maps.DeleteFunc(c.holds, func(_ string, count int) bool { return count == 0 })
}

// asUpserts holds Debezium events to what the topic had, and returns the rows that they leave.
func (c *consumer) asUpserts(view *modelView, records []written) (upserts []written) {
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
		before, op := cmp.Or(c.rows[key], "null"), "u"
		switch {
		case string(event.After) == "null":
			op, event.After, deleted[key] = "d", nil, true
		case before == "null":
			op = "c"
		}
		if err != nil || event.Op != op || string(event.Before) != before {
			c.failf("%s has the event %s %s, where it held %s", view.name, key, r.Value, before)
		}
		r.Value = event.After
		upserts = append(upserts, r)
	}
	if len(deleted) > 0 {
		c.failf("in %s no tombstone follows the deletes of %v", view.name, deleted)
	}
	return upserts
}

func (c *consumer) compare(view *modelView, tables *tables, records int) {
	rows, failing := view.rows(tables)
	if failing && !view.skip {
		if records > 0 {
			c.failf("%s is held, and published %d records", view.name, records)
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
	if !maps.Equal(c.holds, want) {
		c.failf("right: %s holds\n%v, want\n%v", view.name, c.holds, want)
	}
}
