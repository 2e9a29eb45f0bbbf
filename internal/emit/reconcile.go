package emit

import (
	"bytes"
	"slices"

	"viewd/arrange"
	"viewd/internal/row"
)

// Reconciling sorts the two sides of a debt into one list, the evidence, and then walks it.
//
// For a diff or append topic its keys are encoded rows, and its values their message
// keys. What is owed counts up and what was observed counts down, so the sums are what
// remains to be written.
//
// For an upsert or Debezium topic its keys are message keys, and its values these entries.
const (
	owedEntry       byte = iota // then the fields row and before, of a correction
	standingEntry               // then the view's row, which has not changed since the debt began
	publishedEntry              // then eight bytes that put later records first, and the record's row, if any
	supersededEntry             // alone; see Supersede

	publishedRowAt = 1 + 8
)

// gatherEvidence encodes what is owed, and returns it with what was observed.
func (p *Publisher) gatherEvidence() []*arrange.Batch {
	spines, shares, records := p.Owed(), make([][]*arrange.Batch, len(p.owed)), 0
	for _, spine := range spines {
		records += countRecords(spine.Batches())
	}
	p.pool.Each(records, func(worker int) {
		shares[worker] = p.encodeOwed(&p.idle.shares[worker].stored, spines[worker].Batches())
	})
	owed, observed := slices.Concat(shares...), p.observed.batches()
	if p.whole || !p.view.Envelope.Keyed() {
		return slices.Concat(owed, observed)
	}
	return slices.Concat(owed, observed, p.standingRows(observed, owed))
}

func (p *Publisher) encodeOwed(rows *storedRows, owed []*arrange.Batch) []*arrange.Batch {
	encoded := p.newSorter()
	var entry []byte
	rows.reset(owed)
	for c, ok := rows.next(); ok; c, ok = rows.next() {
		if rows.replaces {
			entry = row.Append(row.Append(append(entry[:0], owedEntry), c.row), c.before)
			encoded.add(c.key, entry, 1)
		} else {
			entry = row.Append(entry[:0], c.key)
			encoded.add(c.row, entry, c.diff)
		}
	}
	return encoded.finish()
}

// comparison is the corrections that one worker's stretch of the evidence calls for.
type comparison struct {
	reader          arrange.Reader
	keyed           bool
	worker, workers int
	subject         []byte
	superseded      bool // of the last correction
}

func (w *comparison) next() (correction, bool) {
	for {
		value, count := w.reader.NextCount()
		switch {
		case count == 0:
			key, ok := w.reader.NextKey()
			if !ok || arrange.Shard(key.Hash, w.workers) != w.worker {
				return correction{}, false
			}
			w.subject = key.Bytes
		case !w.keyed:
			key, _ := row.Next(value)
			return correction{key: key, row: w.subject, diff: count}, true
		default:
			if c, differs := w.weigh(value); differs {
				return c, true
			}
		}
	}
}

// weigh reads a key's entries, given the first, and reports whether its topic lacks the view's row.
func (w *comparison) weigh(entry []byte) (c correction, differs bool) {
	c.key, w.superseded = w.subject, false
	owed, published := false, false
	for count := int64(1); count != 0; entry, count = w.reader.NextCount() {
		switch {
		case entry[0] == owedEntry:
			after, rest := row.Next(entry[1:])
			before, _ := row.Next(rest)
			owed, c.row, c.before = true, after, before
		case entry[0] == standingEntry && !owed:
			c.row = entry[1:]
		case entry[0] == supersededEntry:
			w.superseded = true
		case entry[0] == publishedEntry && !published:
			if published, c.before = true, entry[publishedRowAt:]; len(c.before) == 0 {
				c.before = nil
			}
		}
	}
	if published {
		return c, !bytes.Equal(c.before, c.row)
	}
	return c, owed
}
