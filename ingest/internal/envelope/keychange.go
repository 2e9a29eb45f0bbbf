package envelope

import (
	"viewd/internal/plan"
	"viewd/internal/topic"
)

// newKeyHeader is on the delete of a row whose primary key was updated. Connect writes it as JSON.
const newKeyHeader = "__debezium.newkey"

// NewKey returns the key that Debezium says the row of a delete lives on under, or nil if it
// names none that is a key of this table. The result is valid until the next call.
func (d *Decoder) NewKey(m *topic.Message) []byte {
	header := m.Headers.Get(newKeyHeader)
	if header == nil || !d.table.Envelope.ReadsKeys() {
		return nil
	}
	if d.newKeys == nil {
		keys := *d.table
		keys.Format, keys.KeyFormat, keys.SourceTable, keys.DeletePrefix = plan.JSON, plan.JSON, "", false
		d.newKeys = NewDecoder(&keys)
	}
	changes, err := d.newKeys.Decode(&topic.Message{Key: header}, 0)
	if err != nil || len(changes) == 0 {
		return nil
	}
	return changes[0].Key
}
