// Package viewformat chooses the encoders and the schemas that a view's options ask for.
package viewformat

import (
	"viewd/internal/format"
	"viewd/internal/plan"
	"viewd/internal/row"
)

// KeyEncoder returns the encoder of a view's message keys.
func KeyEncoder(view *plan.View) format.Encoder {
	return newEncoder(view.KeyFormat, view.KeyColumns(), view.Destination.KeySchema, view.Destination.Readable)
}

// RowEncoder returns the encoder of a view's rows.
func RowEncoder(view *plan.View) format.Encoder {
	return newEncoder(view.Format, view.Columns, view.Destination.ValueSchema, view.Destination.Readable)
}

func newEncoder(f plan.Format, columns []row.Column, schema int32, readable bool) format.Encoder {
	switch {
	case f == plan.ConnectJSON:
		return format.NewConnectEncoder(columns)
	case f == plan.Avro && !readable:
		return format.NewAvroEncoder(columns, schema)
	case f == plan.Text:
		return textKeyEncoder(columns[0].Type.Kind)
	}
	return format.NewJSONEncoder(columns)
}

type textKeyEncoder row.Kind

func (kind textKeyEncoder) Append(dst []byte, fields []row.Datum) []byte {
	return format.AppendTextKey(dst, row.Kind(kind), fields[0])
}

// Checker returns what says why a format cannot write a value, or nil if it can write all.
func Checker(f plan.Format) func(row.Type, row.Datum) error {
	switch f {
	case plan.ConnectJSON:
		return format.CheckConnect
	case plan.Avro:
		return format.CheckAvro
	default:
		return nil
	}
}
