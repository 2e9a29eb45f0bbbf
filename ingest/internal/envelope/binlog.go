package envelope

import (
	"bytes"
	"regexp"
	"slices"

	"viewd/internal/format"
	"viewd/internal/row"
)

var (
	truncatesPartition = regexp.MustCompile(`(?i)\btruncate\s+partition\b`)
	// notKeywords is MySQL's quoted text and comments. What a /*! comment holds is run, so only its opening counts.
	notKeywords = regexp.MustCompile(`(?s)'(?:\\.|[^'\\])*'|"(?:\\.|[^"\\])*"|\x60[^\x60]*\x60|/\*!\d*|/\*.*?\*/|(?:#|--\s)[^\n]*`)
)

// binlog is what reading Maxwell and Canal has in common. Both name rows by the value
// alone, and one of their messages can change several keys.
type binlog struct {
	old, sql format.Field
	canal    *canalRows
	changes  []Change // of the message in hand. Each keeps its memory for the next
}

func newBinlog(value *format.JSONReader) binlog {
	return binlog{old: value.Field("old"), sql: value.Field("sql")}
}

// operation is what an event does to each of its rows.
type operation uint8

const (
	unknownOperation operation = iota
	insertRow
	updateRow
	deleteRow
)

// truncate reads an event that empties its table.
func (d *Decoder) truncate() ([]Change, error) {
	if d.fields.table.Kind() != format.String {
		return nil, d.notThisEnvelope("a truncate must name its table")
	}
	if ours, err := d.fromSource(); !ours {
		return nil, err
	}
	return d.emit(DeletePrefix, nil)
}

// alteration passes over an ALTER TABLE, unless it truncates a part of this table.
func (d *Decoder) alteration() error {
	if !truncatesPartition.Match(notKeywords.ReplaceAll(d.binlog.sql.Text(), []byte(" "))) {
		return nil
	}
	if ours, err := d.fromSource(); !ours {
		return err
	}
	return bad("", d.binlog.sql.Text(), "the event does not say which rows the truncated partition held")
}

// collectRow adds the changes of the row in hand to those of its message.
func (d *Decoder) collectRow(op operation, keyChanged bool) error {
	if keyChanged {
		if err := d.buildOldKey(); err != nil {
			return err
		}
		d.collect(Delete)
	}
	if err := d.buildKey(len(d.table.Key), d.row, false); err != nil {
		return err
	}
	if op == deleteRow {
		d.collect(Delete)
		return nil
	}
	if err := d.buildValue(); err != nil {
		return err
	}
	d.collect(Put)
	return nil
}

// oldHasKey reports whether the old values in hand include a key column.
func (d *Decoder) oldHasKey() bool {
	return slices.ContainsFunc(d.table.Key, func(column int) bool {
		return d.table.Columns[column].Metadata == "" && d.before.Presence(column) != format.Absent
	})
}

// buildOldKey builds the key from the old values, and from the row where they are silent.
func (d *Decoder) buildOldKey() error {
	key := d.change[0].Key
	for _, column := range d.table.Key {
		source := d.before
		if source.Presence(column) == format.Absent {
			source = d.row
		}
		open, mark := row.Begin(key)
		open, err := d.appendKeyDatum(open, column, source, column)
		if err != nil {
			return err
		}
		key = row.End(open, mark)
	}
	d.change[0].Key = key
	return nil
}

// collect moves the change that has been built to those of its message.
func (d *Decoder) collect(kind Kind) {
	count := len(d.binlog.changes)
	d.binlog.changes = slices.Grow(d.binlog.changes, 1)[:count+1]
	built, slot := &d.change[0], &d.binlog.changes[count]
	*slot, *built = Change{Kind: kind, Key: built.Key, Value: built.Value}, Change{Key: slot.Key[:0], Value: slot.Value[:0]}
}

// net leaves each key's last change. MySQL checks keys a row at a time, and logs the rows
// in that order, so a key is always left before it is taken.
func (b *binlog) net() []Change {
	changes := b.changes
	slices.SortStableFunc(changes, func(x, y Change) int { return bytes.Compare(x.Key, y.Key) })
	kept := 0
	for i := range changes {
		if i+1 == len(changes) || !bytes.Equal(changes[i].Key, changes[i+1].Key) {
			changes[kept], changes[i] = changes[i], changes[kept]
			kept++
		}
	}
	return changes[:kept]
}
