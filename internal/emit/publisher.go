// Package emit turns a view's changes into the messages that bring its topic up to date.
package emit

import (
	"slices"

	"viewd/arrange"
	"viewd/internal/lattice"
	"viewd/internal/plan"
	"viewd/internal/topic"
	"viewd/internal/workers"
)

// Source is a view's rows, stored as plan.View.Stored says. Each result is some
// batches that add up to what is asked for.
type Source interface {
	// Changes is what the last epoch did to a worker's rows.
	Changes(worker int) []*arrange.Batch
	// Rows is all of a worker's rows.
	Rows(worker int) []*arrange.Batch
}

// Publisher keeps what a view owes its topic: what the view holds, minus what the
// topic holds. Changes that cancel before they are published are never seen.
//
// The debt has two parts. The owed spines have the view's changes since some offsets
// of the topic. After a restart, observed has what the topic received since those
// offsets, which an earlier run published and this one must not repeat.
type Publisher struct {
	view   *plan.View
	source Source
	pool   workers.Pool
	hash   arrange.Hash

	owed []*arrange.Spine
	// whole is set while the debt is all of the view. The owed spines then borrow the
	// view's own batches, so a backfill is not merged and stored twice.
	whole, accrued bool
	observed       *runs // nil until a record is
	observer       observer
	idle           *Stream
	runBytes       int // what tests vary
}

// New returns the publisher of a view whose topic is empty, or has yet to be observed.
// hash is the one that orders the source's batches.
func New(view *plan.View, source Source, pool workers.Pool, hash arrange.Hash) *Publisher {
	p := &Publisher{view: view, source: source, pool: pool, hash: hash, observer: observer{writer: newWriter(view)}, idle: newStream(view, pool), runBytes: runBytes}
	for range pool.Count {
		p.owed = append(p.owed, new(arrange.Spine))
	}
	return p
}

// Owed returns each worker's share of the unpublished changes, for checkpoints.
func (p *Publisher) Owed() []*arrange.Spine { return p.owed }

// Accrue adds the last epoch's changes to what is owed.
func (p *Publisher) Accrue(epoch uint64) {
	if !p.accrued {
		p.accrued, p.whole = true, p.whole || p.beganEmpty()
	}
	if p.observed != nil {
		p.observed.finish() // gives back the memory that sorting took
	}
	if p.whole {
		p.oweRows()
		return
	}
	for worker, owed := range p.owed {
		owed.Advance(lattice.At(epoch)) // merges earlier epochs that were not published
		for _, batch := range p.source.Changes(worker) {
			owed.Insert(batch)
		}
	}
}

// beganEmpty reports whether the view had no rows, and owed none, before the last epoch.
func (p *Publisher) beganEmpty() bool {
	for worker, owed := range p.owed {
		if len(owed.Batches()) > 0 || !slices.Equal(p.source.Rows(worker), p.source.Changes(worker)) {
			return false
		}
	}
	return true
}

// Forget drops what was observed, and owes all of the view. The topic must then be
// observed from its beginning.
func (p *Publisher) Forget() {
	p.observed, p.whole = nil, true
	p.oweRows()
}

func (p *Publisher) oweRows() {
	for worker, owed := range p.owed {
		*owed = arrange.Spine{}
		for _, batch := range p.source.Rows(worker) {
			owed.Insert(batch)
		}
	}
}

// Publish returns the records that settle the debt, and takes it as settled: at most
// one change for each key, or for each distinct row of a diff or append topic. newRecords
// supplies the arenas, with their topic and headers set.
//
// It encodes about room bytes, and returns the rest as a stream, or nil if that was all.
// Given any room, it returns a stream only together with some records.
//
// It fails, or the stream does, if an append topic is owed a retraction. The debt is then
// lost, so nothing more may be published or checkpointed.
func (p *Publisher) Publish(newRecords func() *topic.Records, room int) (first []*topic.Records, rest *Stream, err error) {
	s := p.take()
	if s.records == 0 {
		return nil, nil, nil
	}
	s.attach(newRecords)
	if first, err = s.fill(room); err != nil || s.done() {
		s.detach()
		return first, nil, err
	}
	s.attach(newRecords)
	p.idle = newStream(p.view, p.pool)
	return first, s, nil
}

// take moves the debt into the idle stream.
func (p *Publisher) take() *Stream {
	s := p.idle
	s.records = 0
	if p.Reconciling() {
		s.compare(p.gatherEvidence())
	} else {
		s.read(p.owed)
	}
	for _, owed := range p.owed {
		*owed = arrange.Spine{}
	}
	p.observed, p.whole = nil, false
	return s
}
