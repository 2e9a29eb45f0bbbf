package format

import (
	"fmt"
	"regexp"
	"strconv"

	"viewd/internal/row"
)

// isoYear splits a date or timestamp in UTC as Java prints it: a year outside 0 to 9999
// has a sign, and year 0 is 1 BC.
var isoYear = regexp.MustCompile(`^([+-]\d{4,9}|0000)(-\d\d-\d\d(?:T[\d:.]+)?Z)$`)

// respell gives PostgreSQL's literal for a value that Debezium spells otherwise, or nil.
func respell(kind row.Kind, text []byte) []byte {
	switch {
	case isNumber(kind) && string(text) == "POSITIVE_INFINITY":
		return []byte("Infinity")
	case isNumber(kind) && string(text) == "NEGATIVE_INFINITY":
		return []byte("-Infinity")
	case !isMoment(kind):
		return nil
	}
	parts := isoYear.FindSubmatch(text)
	if parts == nil {
		return nil
	}
	year, _ := strconv.Atoi(string(parts[1])) // the pattern has checked it
	if year > 0 {
		return fmt.Appendf(nil, "%04d%s", year, parts[2])
	}
	return fmt.Appendf(nil, "%04d%s BC", 1-year, parts[2])
}
