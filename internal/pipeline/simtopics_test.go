package pipeline

import (
	"context"
	"encoding/json"
	"maps"
	"slices"
	"strings"
	"time"

	"viewd/internal/statefs/faultfs"
)

// The faults here are what Kafka, and its other users, do to the topics.

func (s *simulation) compact() {
	s.fault("compaction")
	movesStart := s.chance(0.3)
	s.cluster.do(func() {
		for _, name := range slices.Sorted(maps.Keys(s.cluster.topics)) {
			t := s.cluster.topics[name]
			for i := 0; i < len(t.partitions) && t.compacted; i++ {
				partition := t.partitions[i]
				end := partition.stable()
				partition.compact(max(0, end-pick[int64](s.rng, 0, 0, 3)), s.cluster.tombstoneLife)
				// Some brokers move the start past what is gone.
				for movesStart && !t.alsoDeletes && partition.start < end && partition.slots[partition.start].message == nil {
					partition.start++
				}
			}
		}
	})
}

// trim is retention, on an input or on an output whose records add up.
func (s *simulation) trim() {
	name := s.someInput()
	for _, view := range s.edition.views() {
		if (view.envelope == "diff" || view.envelope == "append") && s.chance(0.5) {
			name = view.name
		}
	}
	t := s.cluster.topics[name]
	if t == nil || t.compacted && !t.alsoDeletes || name == "edges" { // without their past, its retractions would be errors
		return
	}
	s.write(s.rng.IntN(3))
	s.cluster.do(func() {
		partition := pick(s.rng, t.partitions...)
		start := partition.start + s.rng.Int64N(partition.stable()-partition.start+1)
		for start > partition.start && partition.slots[start-1].open {
			start--
		}
		s.fault("retention", name, start)
		if partition.start = start; !holdsForeignRecord(t) {
			delete(s.auditor.invaded, name)
		}
	})
}

func (s *simulation) meddleWithOutput() {
	view := pick(s.rng, s.edition.views()...)
	name, t := view.name, s.cluster.topics[view.name]
	if t == nil {
		return
	}
	s.upset()
	s.cluster.do(func() {
		switch partition := pick(s.rng, t.partitions...); s.rng.IntN(7) {
		case 0, 1:
			s.fault("someone else writes", name)
			partition.add(message(foreignKey, `{"row":{},"diff":1}`), false)
			if _, known := s.auditor.invaded[name]; !known {
				s.auditor.invaded[name] = s.cluster.claims
			}
		case 2:
			s.fault("someone else's write is aborted", name)
			partition.skip()
		case 3:
			s.fault("an output grows", name)
			s.cluster.grow(name)
		default:
			s.fault("an output is recreated", name)
			if s.deleteOutput(name); s.chance(0.8) {
				s.cluster.create(name, pick(s.rng, 1, 2, 2, 3), t.compacted)
			}
		}
	})
}

// deleteOutput needs the cluster's lock.
func (s *simulation) deleteOutput(name string) {
	delete(s.cluster.topics, name)
	s.auditor.forgetOutput(name)
}

func (s *simulation) meddleWithInput() {
	name := s.someInput()
	t := s.cluster.topics[name]
	// A fetch names a topic and not its id, so one that is recreated just before a reader opens passes for the old.
	starting := slices.ContainsFunc(s.pods, func(p *pod) bool { return !p.pipeline.Ready() })
	// Nobody can tell that a topic grew before it was first read.
	recorded := s.auditor.inputs[name] != nil && s.auditor.inputs[name].of == t
	s.upset()
	s.cluster.do(func() {
		switch count := len(t.partitions); {
		case s.chance(0.5) && !starting:
			s.fault("an input is recreated", name)
			s.history.create(name)
			s.incarnations[s.idOf(name)] = s.cluster.topics[name]
		case count < 4 && name != "edges" && (recorded || !keyedInput(name)):
			// Doubling moves keys only to new partitions, which a running pod does not read.
			s.fault("an input grows", name)
			for range count {
				s.cluster.grow(name)
			}
		}
	})
	if s.chance(0.5) { // so that the new topic may be the longer
		s.cluster.do(func() {
			for range 8 {
				s.history.extend(name)
			}
		})
	}
}

func (s *simulation) meddleRarely() {
	if s.settle(); !s.failed() {
		pick(s.rng, s.reshape, func() { s.loseProgress(s.nextDisk) })()
	}
}

// loseProgress takes with it what says which dead letters were sent. It keeps to histories in
// which that record was not also the only one of an edit, a reset, or how keys were spread.
func (s *simulation) loseProgress(next func(left *faultfs.Disk) *faultfs.Disk) {
	if len(s.editions)+s.tally["remedy"]+s.tally["an output is recreated"]+s.tally["an output grows"] > 0 ||
		!slices.ContainsFunc(s.edition.views(), func(view modelView) bool {
			return len(s.auditor.consumers[view.name].holds) > 0 && view.envelope == ""
		}) {
		return
	}
	disk := s.down()
	s.fault("the progress topic is lost")
	s.cluster.do(func() {
		s.cluster.endTransaction(false)
		delete(s.cluster.topics, modelProgress)
	})
	a := s.auditor
	a.epoch, a.clock = 0, time.Time{}
	for name, l := range a.inputs {
		clear(l.next)
		if l.of.compacted && !l.of.alsoDeletes { // its start is wherever compaction has moved it
			clear(l.first)
			a.accepted[name] = true
		}
	}
	s.launch(next(disk))
	s.settle()
}

// lineage is that of the last progress record.
func (s *simulation) lineage() string {
	var record struct{ Lineage string }
	for _, slot := range slices.Backward(s.cluster.topics[modelProgress].partitions[0].slots) {
		if slot.message != nil && !slot.pending {
			wantNoError(s.t, json.Unmarshal(slot.message.Value, &record))
			break
		}
	}
	return record.Lineage
}

// reshape tries a plan that gives a view another envelope or key format. It must be refused, and fence nobody.
func (s *simulation) reshape() {
	view := pick(s.rng, s.edition.views()...)
	was := view.sql()
	switch {
	case len(s.auditor.consumers[view.name].holds) == 0 || view.envelope == "diff":
		return
	case view.envelope == "":
		view.envelope = "debezium"
	case view.textKey:
		view.textKey = false
	default:
		view.envelope = "diff"
	}
	s.fault("edit: reshape", view.name)
	log := &memLog{memCluster: s.cluster}
	p := newQuick(s.compile(strings.Replace(s.edition.sql(), was, view.sql(), 1)), log, nil)
	p.options.Once = true
	if err := p.Run(context.Background()); err == nil || !strings.Contains(err.Error(), "a new topic") || log.claim > 0 {
		s.failf("a plan that reshapes %s made claim %d, and ended with %v", view.name, log.claim, err)
	}
}

const foreignKey = `{"theirs":1}`

func holdsForeignRecord(t *memTopic) bool {
	return slices.ContainsFunc(t.partitions, func(p *memPartition) bool {
		return slices.ContainsFunc(p.slots[p.start:], func(s slot) bool { return s.message != nil && string(s.message.Key) == foreignKey })
	})
}
