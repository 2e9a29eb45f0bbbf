package pipeline

import (
	"slices"
	"time"
)

// Verdict is what Verify found.
type Verdict struct {
	Epoch uint64 // of the commit that was verified
	Clock time.Time
	Views []ViewVerdict
	// BadMessages counts, by table, the messages that were left out because they cannot be read.
	BadMessages map[string]int64
}

// ViewVerdict is what Verify found of one view. Its texts hold users' bytes as they are.
type ViewVerdict struct {
	View, Topic string
	// Unpublished, if set, says why the topic cannot be this view's, and Skipped why
	// there is no telling. With either, no rows were compared.
	Unpublished, Skipped string
	// Edited is set if the topic was published from another definition of the view.
	Edited bool

	Rows         int64 // that the view has
	Sure, Unsure Tally
	Differences  []Difference // some of them, the sure ones first
	Doubts       []string     // why some are unsure

	Foreign        int64    // records that the pipeline cannot have written
	ForeignRecords []string // where some of them are, and what is wrong with each
}

// Differs reports whether the topic is certainly not what the view says.
func (v *ViewVerdict) Differs() bool {
	return v.Unpublished != "" || v.Sure.Total() > 0 || v.Foreign > 0
}

// Agrees reports whether the topic holds exactly the view's rows.
func (v *ViewVerdict) Agrees() bool { return !v.Differs() && v.Skipped == "" && v.Unsure.Total() == 0 }

// DifferenceKind is how a topic differs from its view.
type DifferenceKind string

// The kinds. Only upsert and Debezium topics can have a different row under a key.
const (
	Missing   DifferenceKind = "missing"
	Extra     DifferenceKind = "extra"
	Different DifferenceKind = "different"
)

// Tally counts differences.
type Tally struct{ Missing, Extra, Different int64 }

// Total is all of them.
func (t Tally) Total() int64 { return t.Missing + t.Extra + t.Different }

func (t *Tally) add(kind DifferenceKind) {
	switch kind {
	case Missing:
		t.Missing++
	case Extra:
		t.Extra++
	case Different:
		t.Different++
	}
}

// Difference is a key, or a row of a diff or append topic, on which a topic and its view disagree.
type Difference struct {
	Kind        DifferenceKind
	Sure        bool
	Key         string // empty for a view without one
	View, Topic string // the row that each has; empty for none
	Copies      int64  // of the row, that are missing or extra
}

// record counts a difference, and keeps it if it is among the first limit, sure ones first.
func (v *ViewVerdict) record(kind DifferenceKind, doubts []string, limit int, describe func() Difference) {
	at := len(v.Differences)
	if len(doubts) == 0 {
		at = int(min(v.Sure.Total(), int64(limit)))
		v.Sure.add(kind)
	} else {
		v.Unsure.add(kind)
	}
	for _, doubt := range doubts {
		v.Doubts = appendNew(v.Doubts, doubt)
	}
	if at < limit {
		d := describe()
		d.Kind, d.Sure = kind, len(doubts) == 0
		v.Differences = slices.Insert(v.Differences, at, d)
		v.Differences = v.Differences[:min(limit, len(v.Differences))]
	}
}
