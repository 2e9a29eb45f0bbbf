package emit

import (
	"bytes"
	"errors"
	"maps"
	"slices"
	"strconv"

	"viewd/arrange"
	"viewd/internal/plan"
	"viewd/internal/topic"
)

var (
	errNoKey   = errors.New("it has no key")
	errNoRow   = errors.New("it has no row")
	errNotDiff = errors.New(`it is not of the form {"row":...,"diff":N}`)
)

// observation is the net effect of the records read for one key of an upsert or
// Debezium topic, or for one row of a diff or append topic.
type observation struct {
	other []byte // the key's last row, or the row's key
	diff  int64
}

// Observe takes account of a record that the topic already has. Records are compared
// as bytes and never decoded, so one written by an earlier version of the view is
// corrected like any other.
func (p *Publisher) Observe(message *topic.Message) error {
	if p.observed == nil {
		p.observed = map[string]observation{}
	}
	if p.view.Envelope.Keyed() {
		return p.observeKey(message)
	}
	row, diff, err := message.Value, int64(1), error(nil)
	if p.view.Envelope == plan.Diff {
		row, diff, err = cutDiff(message.Value)
	} else if len(row) == 0 {
		err = errNoRow
	}
	if err != nil {
		return err
	}
	if diff += p.observed[string(row)].diff; diff == 0 {
		delete(p.observed, string(row))
	} else {
		p.observed[string(row)] = observation{bytes.Clone(message.Key), diff}
	}
	return nil
}

func (p *Publisher) observeKey(message *topic.Message) (err error) {
	if message.Key == nil {
		return errNoKey
	}
	row := message.Value
	if p.view.Envelope == plan.Debezium {
		if row, err = rowAfter(row); err != nil {
			return err
		}
	}
	p.observed[string(message.Key)] = observation{other: bytes.Clone(row)}
	return nil
}

func cutDiff(value []byte) (row []byte, diff int64, err error) {
	body, opened := bytes.CutPrefix(value, []byte(diffOpen))
	body, closed := bytes.CutSuffix(body, []byte("}"))
	middle := bytes.LastIndex(body, []byte(diffMiddle))
	if !opened || !closed || middle < 0 {
		return nil, 0, errNotDiff
	}
	if diff, err = strconv.ParseInt(string(body[middle+len(diffMiddle):]), 10, 64); err != nil {
		return nil, 0, errNotDiff
	}
	return body[:middle], diff, nil
}

// Reconciling reports whether observed records have yet to be set against what is owed.
func (p *Publisher) Reconciling() bool { return len(p.observed) > 0 }

// reconcile is Publish after a restart: it writes what is owed, less what was observed.
func (p *Publisher) reconcile(out *topic.Records) *topic.Records {
	w := p.writers[0]
	settle := func(c correction) {
		if p.stillOwed(&c) {
			w.write(out, c)
		}
	}
	for _, owed := range p.owed {
		w.each(owed.Batches(), settle)
		*owed = arrange.Spine{}
	}
	// A key that the topic changed and the view did not must be put back as it was.
	for worker := 0; worker < len(p.owed) && w.replaces && p.Reconciling(); worker++ {
		w.each(p.source.Rows(worker), func(c correction) {
			if _, seen := p.observed[string(c.key)]; seen {
				settle(c)
			}
		})
	}
	// Whatever is left is in the topic and not in the view.
	for _, subject := range slices.Sorted(maps.Keys(p.observed)) {
		if w.replaces {
			settle(correction{key: []byte(subject)})
		} else {
			settle(correction{key: p.observed[subject].other, row: []byte(subject)})
		}
	}
	p.observed = nil
	return out
}

// stillOwed uses up the observation about a correction's subject, if there is one,
// and reports whether anything is left to write.
func (p *Publisher) stillOwed(c *correction) bool {
	if p.view.Envelope.Keyed() {
		seen, ok := p.observed[string(c.key)]
		if delete(p.observed, string(c.key)); ok {
			c.before = seen.other
		}
		return !ok || !bytes.Equal(seen.other, c.row)
	}
	c.diff -= p.observed[string(c.row)].diff
	delete(p.observed, string(c.row))
	return c.diff != 0
}
