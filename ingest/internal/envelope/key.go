package envelope

import (
	"bytes"
	"fmt"

	"viewd/internal/format"
	"viewd/internal/plan"
	"viewd/internal/row"
)

// buildKey builds the change's first size key columns from the message key, and those
// that it lacks from the record, which may be nil.
func (d *Decoder) buildKey(size int, record *format.Record, mustAgree bool) error {
	key := d.change[0].Key
	for position, column := range d.table.Key[:size] {
		source, at := d.key.record, position
		if source == nil || source.Presence(position) == format.Absent {
			source, at = record, column
		}
		var mark int
		var err error
		key, mark = row.Begin(key)
		if key, err = d.appendKeyDatum(key, column, source, at); err != nil {
			return err
		}
		if mustAgree && source != record && !record.SameText(column, source, at) {
			if err := d.checkAgreement(key[mark+1:], position, record); err != nil {
				return err
			}
		}
		key = row.End(key, mark)
	}
	d.change[0].Key = key
	return nil
}

// appendKeyDatum appends the canonical datum of a key column, which source has at this index.
func (d *Decoder) appendKeyDatum(dst []byte, column int, source *format.Record, at int) ([]byte, error) {
	c := &d.table.Columns[column]
	if source == nil {
		return dst, d.missingKey(c, format.Absent)
	}
	out, presence, err := source.Append(dst, at)
	switch {
	case err != nil && source == d.key.record:
		return dst, bad(c.Name, source.Text(at), "in the message key: "+err.Error())
	case err != nil:
		return dst, bad(c.Name, source.Text(at), err.Error())
	case presence != format.Given:
		return dst, d.missingKey(c, presence)
	case c.Type.Kind.Canonical():
		return out, nil
	}
	d.datum = append(d.datum[:0], out[len(dst):]...)
	return row.AppendCanonical(out[:len(dst)], c.Type.Kind, d.datum), nil
}

func (d *Decoder) missingKey(c *plan.TableColumn, presence format.Presence) error {
	switch {
	case presence == format.IsNull:
		return bad(c.Name, []byte("null"), "a key column cannot be NULL")
	case presence == format.Unavailable:
		return bad(c.Name, nil, "a key column cannot be Debezium's placeholder for an unchanged value")
	case d.value.Kind() != format.Null:
		return bad(c.Name, d.document, "the key column is missing")
	case d.table.DeletePrefix:
		return bad(c.Name, d.message.Key, "the key column is missing, and a tombstone's key must hold "+
			"every key column, or the first one or more and nothing else")
	case d.key.prefixSize() > 0:
		return bad(c.Name, d.message.Key, "the key column is missing from a tombstone's key; "+
			"delete_prefix = true lets it delete every row under the columns that it has")
	}
	return bad(c.Name, d.message.Key, "the key column is missing, and only a message key can name a tombstone's row")
}

// checkAgreement holds the record to what the message key says of a key column.
func (d *Decoder) checkAgreement(fromKey []byte, position int, record *format.Record) (err error) {
	column := d.table.Key[position]
	if presence := record.Presence(column); presence == format.Absent || presence == format.Unavailable {
		return nil
	}
	if d.compare, err = d.appendKeyDatum(d.compare[:0], column, record, column); err != nil || bytes.Equal(d.compare, fromKey) {
		return err
	}
	return bad(d.table.Columns[column].Name, record.Text(column),
		fmt.Sprintf("the value disagrees with the message key, which has %q", d.key.record.Text(position)))
}
