// Package format converts between the bytes of a message's key or value and the
// fields of a row. What those fields mean to a table is the envelope's concern.
package format
