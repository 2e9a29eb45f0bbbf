package envelope

import (
	"fmt"

	"viewd/internal/format"
)

func (d *Decoder) maxwellEvent() ([]Change, error) {
	if d.fields.kind.Kind() != format.String {
		return nil, d.notThisEnvelope(`a Maxwell event needs "type"`)
	}
	op := unknownOperation
	switch string(d.fields.kind.Text()) {
	case "insert", "bootstrap-insert":
		op = insertRow
	case "update":
		op = updateRow
	case "delete":
		op = deleteRow
	case "truncate", "table-truncate":
		return d.truncate()
	case "table-alter":
		return nil, d.alteration()
	case "bootstrap-start", "bootstrap-complete", "heartbeat",
		"table-create", "table-drop", "database-create", "database-alter", "database-drop":
		return nil, nil
	}
	if ours, err := d.fromSource(); !ours {
		return nil, err
	}
	return d.maxwellRow(op)
}

func (d *Decoder) maxwellRow(op operation) ([]Change, error) {
	switch data, old := d.fields.data.Kind(), d.binlog.old.Kind(); {
	case op == unknownOperation:
		return nil, d.notThisEnvelope(fmt.Sprintf(`Maxwell has no "type" %q`, d.fields.kind.Text()))
	case data != format.Object:
		return nil, d.notThisEnvelope(fmt.Sprintf(`Maxwell's "data" must be the row, but holds %s`, data))
	case old != format.Object && old != format.Null && old != format.Missing:
		return nil, d.badValue(fmt.Sprintf(`Maxwell's "old" must be an object, but holds %s`, old))
	}
	d.binlog.changes = d.binlog.changes[:0]
	if err := d.collectRow(op, op == updateRow && d.oldHasKey()); err != nil {
		return nil, err
	}
	return d.binlog.net(), nil
}
