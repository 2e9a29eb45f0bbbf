package ingest

import (
	"bytes"
	"encoding/binary"
	"slices"

	"viewd/arrange"
	"viewd/ingest/internal/envelope"
	"viewd/internal/lattice"
	"viewd/internal/row"
)

// A command is a change to one key, as a value that sorts in offset order: its
// message's position in the epoch, its kind, for a Patch the fields to keep, and the row.
const commandHeader = 5

func appendCommand(dst []byte, position int, change *envelope.Change) []byte {
	dst = append(binary.BigEndian.AppendUint32(dst, uint32(position)), byte(change.Kind))
	if change.Kind == envelope.Patch {
		dst = binary.AppendUvarint(dst, uint64(len(change.Kept)))
		for _, field := range change.Kept {
			dst = binary.AppendUvarint(dst, uint64(field))
		}
	}
	return append(dst, change.Value...)
}

// cuts gives, for each deleted prefix, the positions of the messages that deleted it.
type cuts map[string][]int

// between reports whether a prefix of key was deleted after one position and before another.
func (c cuts) between(key []byte, after, before int) bool {
	for rest := key; len(c) > 0 && len(rest) > 0; _, rest = row.Next(rest) {
		positions := c[string(key[:len(key)-len(rest)])]
		if i, _ := slices.BinarySearch(positions, after+1); i < len(positions) && positions[i] < before {
			return true
		}
	}
	return false
}

// upserter turns one worker's commands into the batch that changes its rows.
type upserter struct {
	rows     keyedRows
	commands *arrange.Batch
	doomed   arrange.Updates
	reader   arrange.Reader
	hashes   []uint64
	patched  []byte

	keyChanges keyChanges // the table's

	// What resolve came to.
	batch   *arrange.Batch
	orphans []orphan
}

// orphan is a Patch of a row that is not there.
type orphan struct {
	position int
	field    int
}

// resolve works out what the commands and cuts before a position do. It changes
// nothing, so when one of them turns out to be bad it can run again with less.
func (u *upserter) resolve(at lattice.Time, hash arrange.Hash, cuts cuts, before int) {
	for prefix, positions := range cuts {
		if positions[0] < before {
			u.rows.each([]byte(prefix), func(key []byte) { u.doomed.Add(arrange.Key{Hash: hash(key), Bytes: key}, nil, 1) })
		}
	}
	u.reader.Reset(slices.DeleteFunc([]*arrange.Batch{u.commands, u.doomed.Seal(at)}, func(b *arrange.Batch) bool { return b == nil }))
	u.rows.startLookups()
	u.orphans = u.orphans[:0]
	builder := u.rows.spine.NewBuilder(at)
	u.hashes = u.commands.AppendHashes(u.hashes[:0])
	unprepared := u.hashes
	for key, ok := u.reader.NextKey(); ok; key, ok = u.reader.NextKey() {
		if len(unprepared) > 0 && unprepared[0] <= key.Hash {
			group := min(lookAhead, len(unprepared))
			u.rows.prepare(unprepared[:group])
			unprepared = unprepared[group:]
		}
		old, had := u.rows.lookup(key)
		value, has := u.play(key.Bytes, old, had, cuts, before)
		builder.StartKey(key)
		switch order := bytes.Compare(old, value); {
		case had && has && order < 0:
			builder.Add(old, at, -1)
			builder.Add(value, at, 1)
		case had && has && order > 0:
			builder.Add(value, at, 1)
			builder.Add(old, at, -1)
		case had && !has:
			builder.Add(old, at, -1)
		case has && !had:
			builder.Add(value, at, 1)
		}
	}
	u.batch = builder.Finish()
	u.reader.Reset(nil)
	u.rows.reader.Reset(nil)
}

// play applies the current key's commands, and the cuts between them, to its row.
func (u *upserter) play(key, value []byte, has bool, cuts cuts, before int) ([]byte, bool) {
	written := -1
	for command, count := u.reader.NextCount(); count != 0; command, count = u.reader.NextCount() {
		if len(command) == 0 {
			continue // a cut put the key here
		}
		position, body := int(binary.BigEndian.Uint32(command)), command[commandHeader:]
		if position >= before {
			break
		}
		switch envelope.Kind(command[commandHeader-1]) {
		case envelope.Put:
			value, has = body, true
		case envelope.Patch:
			if moved, found := u.keyChanges.between(key, written, position); found {
				value, has = u.patch(moved, body), true
			} else if has = has && !cuts.between(key, written, position); has {
				value = u.patch(value, body)
			} else {
				_, n := binary.Uvarint(body)
				field, _ := binary.Uvarint(body[n:])
				u.orphans = append(u.orphans, orphan{position, int(field)})
			}
		default:
			has = false
		}
		written = position
	}
	return value, has && !cuts.between(key, written, before)
}

// patch returns a Patch's row, with the fields that it keeps taken from old.
func (u *upserter) patch(old, body []byte) []byte {
	count, n := binary.Uvarint(body)
	kept, value := body[n:], body[n:]
	for range count {
		_, n = binary.Uvarint(value)
		value = value[n:]
	}
	kept = kept[:len(kept)-len(value)]

	// The result goes after old, which may be the previous result.
	u.patched = append(u.patched[:0], old...)
	start := len(u.patched)
	old = u.patched
	for field := uint64(0); len(value) > 0; field++ {
		var was, is row.Datum
		was, old = row.Next(old)
		is, value = row.Next(value)
		if next, n := binary.Uvarint(kept); n > 0 && next == field {
			is, kept = was, kept[n:]
		}
		u.patched = row.Append(u.patched, is)
	}
	return u.patched[start:]
}
