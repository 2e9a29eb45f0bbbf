// Package emit turns a view's changes into the messages that bring its topic up to date.
package emit

import (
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
	view     *plan.View
	source   Source
	pool     workers.Pool
	owed     []*arrange.Spine
	observed map[string]observation
	writers  []*writer
}

// New returns the publisher of a view whose topic is empty, or has yet to be observed.
func New(view *plan.View, source Source, pool workers.Pool) *Publisher {
	p := &Publisher{view: view, source: source, pool: pool}
	for range pool.Count {
		p.owed, p.writers = append(p.owed, new(arrange.Spine)), append(p.writers, newWriter(view))
	}
	return p
}

// Owed returns each worker's share of the unpublished changes, for checkpoints.
func (p *Publisher) Owed() []*arrange.Spine { return p.owed }

// Accrue adds the last epoch's changes to what is owed.
func (p *Publisher) Accrue(epoch uint64) {
	for worker, owed := range p.owed {
		owed.Advance(lattice.At(epoch)) // merges earlier epochs that were not published
		for _, batch := range p.source.Changes(worker) {
			owed.Insert(batch)
		}
	}
}

// Publish returns the records that settle the debt, and takes it as settled: at most
// one change for each key, or for each distinct row of a diff or append topic. newRecords
// supplies the arenas, with their topic and headers set.
//
// It fails if an append topic is owed a retraction. The debt is then lost, so nothing
// more may be published or checkpointed.
func (p *Publisher) Publish(newRecords func() *topic.Records) ([]*topic.Records, error) {
	outputs := p.settle(newRecords)
	for _, w := range p.writers {
		if w.refusal != nil {
			return nil, w.refusal
		}
	}
	return outputs, nil
}

func (p *Publisher) settle(newRecords func() *topic.Records) []*topic.Records {
	records := 0
	for _, owed := range p.owed {
		for _, batch := range owed.Batches() {
			records += batch.Len()
		}
	}
	if p.Reconciling() {
		return []*topic.Records{p.reconcile(newRecords())}
	}
	if records == 0 {
		return nil
	}
	outputs := make([]*topic.Records, len(p.owed))
	for worker := range outputs {
		outputs[worker] = newRecords()
	}
	p.pool.Each(records, func(worker int) {
		w, out := p.writers[worker], outputs[worker]
		w.each(p.owed[worker].Batches(), func(c correction) { w.write(out, c) })
		*p.owed[worker] = arrange.Spine{}
	})
	return outputs
}
