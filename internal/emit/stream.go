package emit

import (
	"math/bits"
	"slices"
	"sync/atomic"

	"viewd/arrange"
	"viewd/internal/plan"
	"viewd/internal/row"
	"viewd/internal/topic"
	"viewd/internal/workers"
)

// Stream encodes a view's corrections a piece at a time. It reads only batches, which
// never change, so one goroutine may drain it while the view moves on in another.
type Stream struct {
	pool    workers.Pool
	shares  []*share
	batches []*arrange.Batch
	records int // in the batches
	loan    *loan
}

// loan lists a stream's batches until it ends, for the memory budget.
type loan struct {
	batches atomic.Pointer[[]*arrange.Batch]
}

func (s *Stream) lend() *loan {
	s.loan = new(loan)
	s.loan.batches.Store(new(s.batches))
	return s.loan
}

// corrections is a list that is read once. A correction is valid until the next is asked for.
type corrections interface {
	next() (c correction, ok bool)
}

// share is one worker's part of a Stream.
type share struct {
	stored  storedRows
	unread  corrections // nil once all are written
	current correction  // of an append topic: the copies of a row that are still to write
	out     *topic.Records
}

func newStream(view *plan.View, pool workers.Pool) *Stream {
	s := &Stream{pool: pool}
	for range pool.Count {
		s.shares = append(s.shares, &share{stored: storedRows{writer: newWriter(view)}})
	}
	return s
}

// read starts on what each worker owes.
func (s *Stream) read(owed []*arrange.Spine) {
	for worker, share := range s.shares {
		share.stored.reset(owed[worker].Batches())
		share.unread = &share.stored
		s.batches = append(s.batches, owed[worker].Batches()...)
	}
	s.records = countRecords(s.batches)
}

// compare starts on the differences in some evidence, of which each worker takes its stretch of hashes.
func (s *Stream) compare(evidence []*arrange.Batch) {
	s.batches, s.records = evidence, countRecords(evidence)
	for worker, share := range s.shares {
		first, remainder := bits.Div64(uint64(worker), 0, uint64(len(s.shares)))
		c := &comparison{keyed: share.stored.replaces, worker: worker, workers: len(s.shares)}
		c.reader.ResetFrom(first+min(remainder, 1), evidence)
		share.unread = c
	}
}

func countRecords(batches []*arrange.Batch) (records int) {
	for _, batch := range batches {
		records += batch.Len()
	}
	return records
}

func (s *Stream) attach(newRecords func() *topic.Records) {
	for _, share := range s.shares {
		share.out = newRecords()
	}
}

func (s *Stream) detach() {
	for _, share := range s.shares {
		share.out = nil
	}
	clear(s.batches)
	s.batches = s.batches[:0]
}

// Size is the bytes of the batches that the stream reads.
func (s *Stream) Size() (size int) {
	for _, batch := range s.batches {
		size += batch.Size()
	}
	return size
}

func (s *Stream) done() bool {
	return !slices.ContainsFunc(s.shares, func(s *share) bool { return s.unread != nil })
}

// Next returns about room bytes of records, which must be some, in the memory of those
// that it returned before. After the last it returns none.
func (s *Stream) Next(room int) (piece []*topic.Records, err error) {
	defer arrange.Catch(&err)
	for _, share := range s.shares {
		share.out.Clear()
	}
	if piece, err = s.fill(room); len(piece) == 0 {
		s.loan.batches.Store(nil)
	}
	return piece, err
}

func (s *Stream) fill(room int) ([]*topic.Records, error) {
	if room <= 0 {
		return nil, nil
	}
	each := max(1, room/len(s.shares))
	s.pool.Each(s.records, func(worker int) { s.shares[worker].fill(each) })
	piece := make([]*topic.Records, 0, len(s.shares))
	for _, share := range s.shares {
		if share.stored.refusal != nil {
			return nil, share.stored.refusal
		}
		if share.out.Len() > 0 {
			piece = append(piece, share.out)
		}
	}
	return piece, nil
}

func (s *share) fill(room int) {
	w := s.stored.writer
	for s.unread != nil && s.out.Size() < room && w.refusal == nil {
		if s.current.diff > 0 { // one row may have more copies than there is room for
			s.current.diff--
			w.write(s.out, correction{key: s.current.key, row: s.current.row, diff: 1})
			continue
		}
		switch c, ok := s.unread.next(); {
		case !ok:
			s.unread, s.current = nil, correction{}
		case c.diff > 1 && w.view.Envelope == plan.Append:
			s.current = c
		default:
			w.write(s.out, c)
		}
	}
}

// storedRows is the corrections that some of a view's batches add up to.
type storedRows struct {
	*writer
	reader  arrange.Reader
	message []byte // the encoded key of the rows that the reader stands on
}

func (r *storedRows) reset(batches []*arrange.Batch) { r.reader.Reset(batches) }

func (r *storedRows) next() (correction, bool) {
	value, count := r.reader.NextCount()
	for count == 0 {
		key, ok := r.reader.NextKey()
		if !ok {
			r.reader.Reset(nil)
			return correction{}, false
		}
		if value, count = r.reader.NextCount(); count != 0 {
			r.enter(key.Bytes)
		}
	}
	if r.replaces {
		return r.replacement(value, count), true
	}
	return correction{key: r.message, row: r.encodeRow(&r.row, value), diff: count}, true
}

// enter makes a stored key that of the rows to come.
func (r *storedRows) enter(key []byte) {
	r.stored = row.Split(r.stored[:0], key)
	if r.view.Keyed {
		r.message = r.encodeKey()
	}
}

// replacement is the change to the entered key, given the first of its values.
func (r *storedRows) replacement(value []byte, count int64) correction {
	c := correction{key: r.message}
	for ; count != 0; value, count = r.reader.NextCount() {
		switch {
		case count > 0:
			c.row = r.encodeRow(&r.row, value)
		case r.view.Envelope == plan.Debezium: // an upsert need not name the row that it replaces
			c.before = r.encodeRow(&r.before, value)
		}
	}
	return c
}
