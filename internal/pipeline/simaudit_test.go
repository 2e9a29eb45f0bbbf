package pipeline

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"time"

	"viewd/internal/topic"
)

const (
	modelName     = "model"
	modelProgress = "viewd.model.progress"
	modelDead     = "viewd.model.dead"
)

// auditor holds each commit to the promises. It shares no code with the pipeline, and of
// what the progress record says it takes on trust only how far the input was read.
type auditor struct {
	*simulation
	epoch     uint64
	clock     time.Time
	inputs    map[string]*ledger
	consumers map[string]*consumer
	// accepted has the topics that a reset lets begin anew.
	accepted map[string]bool
	// replaced and invaded have the number of the last claim before an output was recreated,
	// or written to by someone else. Only later claims can know.
	replaced, invaded map[string]int
	lastEdition       edition // of the last commit
}

// ledger is the stretch of an input that the views stand on.
type ledger struct {
	of          *memTopic
	first, next []int64
}

// auditedRecord is the progress record, as docs/formats.md has it.
type auditedRecord struct {
	Epoch           uint64
	Clock           time.Time
	Inputs, Outputs map[string]struct {
		ID          string
		First, Next []int64
	}
}

func newAuditor(s *simulation) *auditor {
	return &auditor{simulation: s, inputs: map[string]*ledger{}, consumers: map[string]*consumer{},
		accepted: map[string]bool{}, replaced: map[string]int{}, invaded: map[string]int{}}
}

// audit is called as a transaction commits, before its records can be read.
func (a *auditor) audit(by *pod, claim int, records []written, consumed topic.Offsets) {
	a.epoch++
	byTopic := map[string][]written{}
	for _, r := range records {
		byTopic[r.Topic] = append(byTopic[r.Topic], r)
		if r.Topic != modelProgress {
			a.notef("  %s/%d %s %s", r.Topic, r.Index, r.Key, r.Value)
		}
		if got := string(r.Headers.Get("viewd")); got != fmt.Sprintf("%s/%d", modelName, a.epoch) {
			a.failf("a record of %s has the header %q in epoch %d", r.Topic, got, a.epoch)
		}
	}
	var record auditedRecord
	if all := byTopic[modelProgress]; len(all) != 1 || json.Unmarshal(all[0].Value, &record) != nil || record.Epoch != a.epoch {
		a.failf("the progress records of epoch %d are %v", a.epoch, all)
	}
	a.notef("%s commits epoch %d at %s: %v", by, a.epoch, record.Clock.Format(time.StampMicro), record.Inputs)
	if record.Clock.Before(a.clock) {
		a.failf("the clock went back from %v to %v", a.clock, record.Clock)
	}
	if a.clock = record.Clock; by.views == nil || a.failed() { // a reset
		return
	}
	if a.count("commit"); by.edition != a.lastEdition {
		a.lastEdition, a.upsetAt = by.edition, max(a.upsetAt, a.epoch-1)
	}
	tables := a.auditInputs(&record, consumed, byTopic[modelDead])
	for i := 0; i < len(by.views) && !a.failed(); i++ {
		a.auditView(&by.views[i], claim, &record, tables, byTopic[by.views[i].name])
	}
}

// auditInputs returns the tables at the commit's cut, and checks that each bad message
// that it passes has one dead letter.
func (a *auditor) auditInputs(record *auditedRecord, consumed topic.Offsets, letters []written) *tables {
	tables, bad, sent := newTables(), map[string]int{}, map[string]int{}
	tables.clock = record.Clock
	for _, p := range sortedPartitions(consumed) {
		entry := record.Inputs[p.Topic]
		l := a.ledgerOf(p.Topic, entry.ID, entry.First)
		if a.failed() {
			return nil
		}
		partition, was, next := l.of.partitions[p.Index], l.next[p.Index], entry.Next[p.Index]
		switch l.next[p.Index] = next; {
		case next < was:
			a.failf("once: %v went back from %d to %d", p, was, next)
		case next > l.first[p.Index] && partition.slots[next-1].open && next != partition.start:
			a.failf("right: %v was cut at %d, inside a transaction", p, next)
		case next != consumed[p]:
			a.failf("the group is at %d of %v, and the progress record at %d", consumed[p], p, next)
		}
		for _, c := range a.history.between(partition, l.first[p.Index], next) {
			if c.effect != nil {
				c.effect(tables)
			} else if c.offset >= was {
				bad[fmt.Sprintf("%s/%d/%d %s %s", p.Topic, p.Index, c.offset, c.key, c.value)]++
			}
		}
	}
	for _, r := range letters {
		sent[fmt.Sprintf("%s/%s/%s %s %s", r.Headers.Get("viewd.topic"), r.Headers.Get("viewd.partition"), r.Headers.Get("viewd.offset"), r.Key, r.Value)]++
	}
	if !maps.Equal(sent, bad) {
		a.failf("once: the dead letters are\n%v, want\n%v", sent, bad)
	}
	return tables
}

// ledgerOf lets an input's history begin elsewhere only where nobody could know, or a reset says so.
func (a *auditor) ledgerOf(name, id string, first []int64) *ledger {
	l, accepted := a.inputs[name], a.accepted[name]
	if delete(a.accepted, name); l == nil {
		l, accepted = &ledger{of: a.incarnations[id]}, true
		a.inputs[name] = l
	}
	had := len(l.first)
	for len(l.first) < len(first) {
		l.first, l.next = append(l.first, 0), append(l.next, 0)
	}
	switch {
	case id != l.of.id:
		a.failf("once: %s was recreated, and is read with no reset", name)
	case keyedInput(name) && had < len(first) && !slices.Equal(l.first[:had], l.next[:had]):
		a.failf("right: the keyed %s has gained partitions, and is read with no reset", name)
	}
	for i := 0; i < len(first) && !a.failed(); i++ {
		if accepted && l.first[i] < first[i] && first[i] <= l.of.partitions[i].start {
			l.first[i] = first[i]
		} else if first[i] != l.first[i] {
			a.failf("once: partition %d of %s begins at %d, and now at %d", i, name, l.first[i], first[i])
		}
	}
	return l
}

func (a *auditor) auditView(view *modelView, claim int, record *auditedRecord, tables *tables, records []written) {
	name, entry := view.name, record.Outputs[view.name]
	if at, invaded := a.invaded[name]; invaded && claim > at {
		a.failf("once: %s has someone else's record, and is published to", name)
	}
	if at, replaced := a.replaced[name]; replaced && claim <= at && entry.ID != a.idOf(name) {
		return
	}
	delete(a.replaced, name)
	c := a.consumers[name]
	if c == nil || a.accepted[name] {
		if entry.ID != a.idOf(name) {
			a.failf("%s is recorded with the id %s", name, entry.ID)
			return
		}
		c = newConsumer(view, a.cluster.topics[name], entry.First, a.failf)
		a.consumers[name] = c
		delete(a.accepted, name)
	}
	c.take(view, records)
	c.compare(view, tables, len(records))
}

// published reports whether a pod's plan has nothing left to publish, or to find out.
func (a *auditor) published(p *pod) bool {
	for _, table := range p.planned.Tables {
		l, now := a.inputs[table.Topic], a.cluster.topics[table.Topic]
		if l == nil || l.of != now || a.accepted[table.Topic] ||
			!slices.EqualFunc(l.next, now.partitions, func(next int64, p *memPartition) bool { return next == p.end() }) {
			return false
		}
	}
	return !slices.ContainsFunc(p.views, func(view modelView) bool {
		_, invaded := a.invaded[view.name]
		return invaded || a.consumers[view.name] == nil || a.accepted[view.name]
	})
}

// forgetOutput is called when a view's topic is deleted.
func (a *auditor) forgetOutput(name string) {
	a.replaced[name] = a.cluster.claims
	delete(a.consumers, name)
	delete(a.invaded, name)
}
