package format

import "bytes"

// What Debezium writes for a large value that an update left unchanged, in a column
// of text and in one of bytes.
const (
	placeholder       = `"__debezium_unavailable_value"`
	placeholderBase64 = `"X19kZWJleml1bV91bmF2YWlsYWJsZV92YWx1ZQ=="`
)

// isPlaceholder reports whether a JSON value is the placeholder, or an array of it alone.
func isPlaceholder(raw []byte) bool {
	if raw[0] == '[' {
		raw = bytes.TrimSpace(raw[1 : len(raw)-1])
	}
	return string(raw) == placeholder || string(raw) == placeholderBase64
}
