package format

// Placeholder is what Debezium writes for a large value that an update left unchanged.
const Placeholder = placeholderText

// Infinity gives the literal of a count that is Debezium's for an infinite date or timestamp, or "".
func Infinity(count int64, days bool) string { return infinity(count, days) }
