package envelope

import (
	"fmt"

	"viewd/internal/format"
	"viewd/internal/plan"
)

// plainRow reads a value of the upsert or append envelope.
func (d *Decoder) plainRow() ([]Change, error) {
	if other := d.fields.recognise(); other != nil && !d.explains(other) {
		return nil, d.wrongEnvelope(other)
	}
	deleted, err := d.flaggedDeleted()
	switch {
	case err != nil:
		return nil, err
	case d.table.Envelope == plan.Append && deleted:
		return nil, d.badValue(`"__deleted" marks a deletion, which envelope 'append' cannot make: ` +
			`give the table a primary key and set envelope = 'upsert'`)
	case d.table.Envelope == plan.Append:
		return d.add(1)
	case deleted:
		return d.emit(Delete, d.nameRow(d.row, true))
	}
	return d.put()
}

// flaggedDeleted reads the flag of a flattened Debezium event. To an append table
// that has a column of its name, it is only data.
func (d *Decoder) flaggedDeleted() (bool, error) {
	switch flag := &d.fields.deleted; {
	case !flag.Present() || flag.Kind() == format.Null || flag.Equals("false"):
		return false, nil
	case d.table.Envelope == plan.Append && d.hasColumn("__deleted"):
		return false, nil
	case flag.Equals("true"):
		return true, nil
	default:
		return false, bad("", flag.Text(), `"__deleted" must be true or false`)
	}
}

func (d *Decoder) debeziumEvent() ([]Change, error) {
	f := &d.fields
	if !f.op.Present() {
		if f.ddl.Present() || f.tableChanges.Present() {
			return nil, nil
		}
		return nil, d.notThisEnvelope(`a Debezium event needs "op"`)
	}
	if d.source != nil && string(f.op.Text()) != "m" {
		if ours, err := d.fromSource(); !ours {
			return nil, err
		}
	}
	switch string(f.op.Text()) {
	case "c", "u", "r":
		if kind := f.after.Kind(); kind != format.Object {
			return nil, d.notThisEnvelope(fmt.Sprintf(`Debezium's "after" must be the new row, but holds %s`, kind))
		}
		return d.put()
	case "d":
		// An old row may be filled with zeros, so it speaks only where the key does not.
		return d.emit(Delete, d.nameRow(d.before, false))
	case "t":
		return d.emit(DeletePrefix, nil)
	case "m":
		return nil, nil
	}
	return nil, bad("", f.op.Text(), `Debezium's "op" must be c, u, d, r, t or m`)
}

func (d *Decoder) diff() ([]Change, error) {
	f := &d.fields
	if f.row.Kind() != format.Object || !f.diff.Present() {
		return nil, d.notThisEnvelope(`envelope 'diff' needs {"row":{...},"diff":N}`)
	}
	copies, ok := f.diff.Integer()
	if !ok || int64(int32(copies)) != copies { // so that no sum of them can overflow
		return nil, bad("", f.diff.Text(), `"diff" must be a whole number that fits an integer`)
	}
	changes, err := d.add(copies)
	if copies == 0 {
		return nil, err
	}
	return changes, err
}

// tombstone reads a message whose value is null or empty.
func (d *Decoder) tombstone() ([]Change, error) {
	if !d.table.Envelope.ReadsKeys() {
		return nil, d.badValue(fmt.Sprintf("the value is null or empty, which deletes nothing under envelope '%s'", d.table.Envelope))
	}
	err := d.key.read(d.message)
	if d.source != nil && (err != nil || !d.key.isOf(d.table.SourceTable)) {
		return nil, nil // it may be another table's, and the delete event before it has said whose
	}
	if err != nil {
		return nil, err
	}
	if d.key.record == nil && d.table.Envelope == plan.Debezium {
		return nil, nil // it only follows a delete event, whose old row has named the row
	}
	if d.table.DeletePrefix && d.key.prefixSize() > 0 {
		return d.emit(DeletePrefix, d.buildKey(d.key.prefixSize(), nil, false))
	}
	return d.emit(Delete, d.buildKey(len(d.table.Key), nil, false))
}

// nameRow builds the key from the message's key and, where that is silent, the record.
func (d *Decoder) nameRow(record *format.Record, mustAgree bool) error {
	if err := d.key.read(d.message); err != nil {
		return err
	}
	return d.buildKey(len(d.table.Key), record, mustAgree)
}

func (d *Decoder) put() ([]Change, error) {
	if err := misfit(d.transcoder, ""); err != nil {
		return nil, err
	}
	if err := d.nameRow(d.row, true); err != nil {
		return nil, err
	}
	if err := d.buildValue(); err != nil || len(d.change[0].Kept) == 0 {
		return d.emit(Put, err)
	}
	return d.emit(Patch, nil)
}

func (d *Decoder) add(copies int64) ([]Change, error) {
	if err := misfit(d.transcoder, ""); err != nil {
		return nil, err
	}
	if err := d.buildKey(len(d.table.Key), d.row, false); err != nil {
		return nil, err
	}
	d.change[0].Diff = copies
	return d.emit(Add, d.buildValue())
}
