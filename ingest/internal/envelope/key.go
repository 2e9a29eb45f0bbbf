package envelope

import (
	"bytes"
	"fmt"

	"viewd/internal/format"
	"viewd/internal/plan"
	"viewd/internal/row"
)

const ignoreKeysHint = "; key_format = 'ignore' lets the value name the row"

// messageKey reads message keys. Its records have the key columns, in key order.
type messageKey struct {
	reader       *format.JSONReader // nil where keys are ignored
	size         int
	object, bare *format.Record
	record       *format.Record // whichever the last key was; nil if it named nothing
}

func newMessageKey(table *plan.Table, columns []format.Column) messageKey {
	if table.KeyFormat == plan.Ignore || !table.Envelope.Keyed() || len(table.Key) == 0 {
		return messageKey{}
	}
	var keyColumns []format.Column
	for _, i := range table.Key {
		keyColumns = append(keyColumns, columns[i])
	}
	reader := format.NewJSONReader()
	return messageKey{reader: reader, size: len(keyColumns), object: reader.Record(keyColumns), bare: reader.Bare(keyColumns[0])}
}

func (k *messageKey) read(key []byte) error {
	if k.record = nil; k.reader == nil {
		return nil
	}
	if err := k.reader.Read(key); err != nil {
		return bad("", key, "in the message key: "+err.Error()+ignoreKeysHint)
	}
	switch kind := k.reader.Kind(); {
	case kind == format.Null:
	case kind == format.Object:
		k.record = k.object
	case kind != format.Array && k.size == 1:
		k.record = k.bare
	default:
		return bad("", key, fmt.Sprintf("the message key is %s, not an object of the key columns%s", kind, ignoreKeysHint))
	}
	return nil
}

// prefixSize is n where the key holds the first n key columns, not all, and nothing
// else; otherwise 0. Any other field may be a misspelt column, and must not widen a delete.
func (k *messageKey) prefixSize() int {
	if k.record == nil || k.record == k.bare {
		return 0
	}
	size := 0
	for size < k.size && k.record.Presence(size) != format.Absent {
		size++
	}
	if size == k.size || size != k.reader.Len() {
		return 0
	}
	return size
}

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
		return bad(c.Name, d.message.Value, "the key column is missing")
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
