package emit

import (
	"viewd/arrange"
)

// Difference is a key of an upsert or Debezium topic, or a row of a diff or append topic, on
// which the topic and the view disagree. Its bytes are valid only while it is visited.
type Difference struct {
	Key []byte // nil for a view without one
	// View and Topic are the row that each has, or nil. Of a diff or append topic only the
	// side that has more copies is set.
	View, Topic []byte
	Copies      int64 // how many more; 1 for the other envelopes
	Superseded  bool  // whether Supersede was given the key
}

// Supersede notes that a key of an upsert or Debezium topic has a record that was not
// observed, and for the sake of which compaction may have removed those that would have been.
func (p *Publisher) Supersede(key []byte) { p.observed.add(key, []byte{supersededEntry}, 1) }

// Compare visits what Publish would write, and settles nothing. It returns the view's number of rows.
func (p *Publisher) Compare(visit func(Difference)) (rows int64) {
	walk := comparison{keyed: p.view.Envelope.Keyed(), workers: 1}
	walk.reader.Reset(p.gatherEvidence())
	for c, ok := walk.next(); ok; c, ok = walk.next() {
		switch {
		case walk.keyed:
			visit(Difference{Key: c.key, View: c.row, Topic: c.before, Copies: 1, Superseded: walk.superseded})
		case c.diff > 0:
			visit(Difference{Key: c.key, View: c.row, Copies: c.diff})
		default:
			visit(Difference{Key: c.key, Topic: c.row, Copies: -c.diff})
		}
	}
	var reader arrange.Reader
	reader.Reset(p.rows())
	for _, ok := reader.NextKey(); ok; _, ok = reader.NextKey() {
		for _, count := reader.NextCount(); count != 0; _, count = reader.NextCount() {
			rows += count
		}
	}
	return rows
}
