package emit

import (
	"viewd/arrange"
)

// standingRows returns a standingEntry for each key that the topic changed and the view,
// on balance, did not. The topic must be put back to that row, or to none if there is no entry.
//
// It looks the keys up, so it costs what was observed. Only if some key cannot be read
// back does it go through the view, and then it encodes little but the keys.
func (p *Publisher) standingRows(observed, owed []*arrange.Batch) []*arrange.Batch {
	finder := standingFinder{view: p.rows(), rows: storedRows{writer: newWriter(p.view)}, found: p.newSorter()}
	keys, sought := newKeyReader(p.view), p.newSorter()
	var unreadable hashSet
	var seen, changed arrange.Reader
	seen.Reset(observed)
	changed.Reset(nil, owed)
	for key, ok := seen.NextKey(); ok; key, ok = seen.NextKey() {
		if changed.Seek(key) {
			continue
		}
		if stored, readable := keys.read(key.Bytes); readable {
			sought.add(stored, nil, 1)
		} else {
			unreadable.add(key.Hash)
		}
	}
	finder.lookUp(sought.finish())
	if unreadable != nil {
		finder.scan(func(key []byte) bool { return unreadable.mayHave(p.hash(key)) })
	}
	return finder.found.finish()
}

type standingFinder struct {
	view  []*arrange.Batch
	rows  storedRows
	found *sorter
	entry []byte
}

func (f *standingFinder) lookUp(storedKeys []*arrange.Batch) {
	var keys arrange.Reader
	keys.Reset(storedKeys)
	f.rows.reader.Reset(nil, f.view)
	for key, ok := keys.NextKey(); ok; key, ok = keys.NextKey() {
		if f.rows.reader.Seek(key) {
			f.rows.enter(key.Bytes)
			f.keep()
		}
	}
}

func (f *standingFinder) scan(wanted func(messageKey []byte) bool) {
	f.rows.reader.Reset(f.view)
	for key, ok := f.rows.reader.NextKey(); ok; key, ok = f.rows.reader.NextKey() {
		if f.rows.enter(key.Bytes); wanted(f.rows.message) {
			f.keep()
		}
	}
}

// keep adds the row of the entered key, if it has one.
func (f *standingFinder) keep() {
	if c := f.rows.replacement(f.rows.reader.NextCount()); c.row != nil {
		f.entry = append(append(f.entry[:0], standingEntry), c.row...)
		f.found.add(c.key, f.entry, 1)
	}
}

// hashSet may claim to hold more than it does, which only adds entries that nothing reads.
type hashSet []uint64

const hashSetWords = 1 << 17

func (s *hashSet) add(hash uint64) {
	if *s == nil {
		*s = make(hashSet, hashSetWords)
	}
	(*s)[hash>>6%hashSetWords] |= 1 << (hash & 63)
}

func (s *hashSet) mayHave(hash uint64) bool { return (*s)[hash>>6%hashSetWords]&(1<<(hash&63)) != 0 }
