package envelope

import (
	"fmt"
	"strconv"
	"strings"
	"unicode/utf8"
)

// The most bytes that an Error keeps of a text, however large the message.
const (
	maxValueBytes = 200
	maxCauseBytes = 400
)

// Error says why a message is bad. Its caller knows which message that is.
type Error struct {
	Column string // empty where no one column is at fault
	Value  string // the offending text, cut short if long. It may hold any bytes: quote it
	Cause  string // printable, on one line
}

func (e *Error) Error() string {
	var parts []string
	if e.Column != "" {
		parts = append(parts, fmt.Sprintf("column %q", e.Column))
	}
	if e.Value != "" {
		parts = append(parts, fmt.Sprintf("value %q", e.Value))
	}
	if len(parts) == 0 {
		return e.Cause
	}
	return strings.Join(parts, ", ") + ": " + e.Cause
}

// bad makes the *Error of a message. The cause may repeat the message's text.
func bad(column string, value []byte, cause string) error {
	value = value[:min(len(value), maxValueBytes+utf8.UTFMax)]
	return &Error{column, shorten(string(value), maxValueBytes), printable(abridge(cause, maxCauseBytes))}
}

func shorten(text string, size int) string {
	if len(text) <= size {
		return text
	}
	for least := size - utf8.UTFMax; size > least && !utf8.RuneStart(text[size]); {
		size--
	}
	return text[:size] + "..."
}

// abridge leaves out the middle, since a cause that starts with the value ends with the reason.
func abridge(text string, size int) string {
	if len(text) <= size {
		return text
	}
	return shorten(text, size/2) + strings.ToValidUTF8(text[len(text)-size/2:], "")
}

func printable(text string) string {
	var out strings.Builder
	for _, r := range text {
		if strconv.IsPrint(r) {
			out.WriteRune(r)
		} else {
			out.WriteString(strings.Trim(strconv.QuoteRune(r), "'"))
		}
	}
	return out.String()
}
