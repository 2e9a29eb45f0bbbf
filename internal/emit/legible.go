package emit

import (
	"bytes"
	"encoding/hex"

	"viewd/internal/format"
	"viewd/internal/plan"
	"viewd/internal/plan/viewformat"
	"viewd/internal/row"
)

// KeyText spells a view's message key for people.
func KeyText(view *plan.View, key []byte) string {
	return legible(viewformat.KeyEncoder(view), view.KeyColumns(), key)
}

// RowText spells a view's encoded row for people.
func RowText(view *plan.View, encoded []byte) string {
	return legible(viewformat.RowEncoder(view), view.Columns, encoded)
}

// legible leaves text as it is, but for the schema that every Connect message of the view
// repeats. Avro becomes JSON, or hexadecimal if it is not of the view's schema.
func legible(encoder format.Encoder, columns []row.Column, message []byte) string {
	switch e := encoder.(type) {
	case *format.AvroEncoder:
		if fields, ok := e.ReadBack(nil, message); ok {
			return string(format.NewJSONEncoder(columns).Append(nil, row.Split(nil, fields)))
		}
		return `\x` + hex.EncodeToString(message)
	case *format.ConnectEncoder:
		const label = `,"payload":`
		nulls := e.Append(nil, make([]row.Datum, len(columns)))
		payload, opened := bytes.CutPrefix(message, nulls[:bytes.Index(nulls, []byte(label))+len(label)])
		if payload, closed := bytes.CutSuffix(payload, []byte("}")); opened && closed {
			return string(payload)
		}
	}
	return string(message)
}
