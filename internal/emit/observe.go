package emit

import (
	"encoding/binary"
	"errors"

	"viewd/internal/plan"
	"viewd/internal/row"
	"viewd/internal/topic"
)

var (
	errNoKey = errors.New("it has no key")
	errNoRow = errors.New("it has no row")
)

// observer turns a topic's records into evidence.
type observer struct {
	*writer
	count uint64
	entry []byte
}

// Observe takes account of a record that the topic already has. Records are compared
// as bytes, so one written by an earlier version of the view is corrected like any other.
func (p *Publisher) Observe(message *topic.Message) error {
	if p.view.Envelope.Keyed() {
		entry, err := p.observer.published(message)
		if err == nil {
			p.observed.add(message.Key, entry, 1)
		}
		return err
	}
	subject, diff, err := message.Value, int64(1), error(nil)
	if p.view.Envelope == plan.Diff {
		subject, diff, err = p.observer.diffs.read(message.Value)
	} else if len(subject) == 0 {
		err = errNoRow
	}
	if err == nil {
		p.observer.entry = row.Append(p.observer.entry[:0], message.Key)
		p.observed.add(subject, p.observer.entry, -diff)
	}
	return err
}

// SortObserved puts what was observed in a batch, which the budget counts and can spill.
// Until then part of it lies outside, for each view.
func (p *Publisher) SortObserved() { p.observed.batches() }

// Reconciling reports whether observed records have yet to be set against what is owed.
func (p *Publisher) Reconciling() bool { return !p.observed.empty() }

// published returns the entry for a record of an upsert or Debezium topic.
func (o *observer) published(message *topic.Message) (entry []byte, err error) {
	if message.Key == nil {
		return nil, errNoKey
	}
	after := message.Value
	if o.view.Envelope == plan.Debezium {
		if after, err = o.events.rowAfter(after); err != nil {
			return nil, err
		}
	}
	o.count++
	o.entry = append(binary.BigEndian.AppendUint64(append(o.entry[:0], publishedEntry), ^o.count), after...)
	return o.entry, nil
}
