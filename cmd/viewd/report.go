package main

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
	"unicode/utf8"

	"viewd/views"
)

const (
	exitDone    = 0
	exitFailed  = 1
	exitMistake = 2
)

// mistake marks an error in the call, the configuration or the SQL, which trying again cannot mend.
type mistake struct{ error }

func mistakef(format string, args ...any) error { return mistake{fmt.Errorf(format, args...)} }

// report prints the error that ended a command, whatever the log's level, and returns the exit status.
func (a *app) report(err error) int {
	status := exitFailed
	if m, ok := errors.AsType[mistake](err); ok {
		status, err = exitMistake, m.error
	}
	for _, part := range unjoin(err) {
		inFile, positioned := errors.AsType[*views.Mistake](part)
		switch {
		case a.logsJSON():
			a.logger.Error("cannot go on", "error", part.Error(), "status", status)
		case positioned:
			fmt.Fprintln(a.stderr, inFile) // it escapes its own text
		default:
			fmt.Fprintln(a.stderr, "viewd:", escape(part.Error()))
		}
	}
	return status
}

// unjoin undoes errors.Join, so that its line breaks are not taken for a user's.
func unjoin(err error) []error {
	joined, ok := err.(interface{ Unwrap() []error })
	// An error of fmt.Errorf may wrap several too, but has words of its own.
	if !ok || errors.Join(joined.Unwrap()...).Error() != err.Error() {
		return []error{err}
	}
	var parts []error
	for _, part := range joined.Unwrap() {
		parts = append(parts, unjoin(part)...)
	}
	return parts
}

// escape spells out what a terminal would act on or hide.
func escape(text string) string {
	var escaped strings.Builder
	for text != "" {
		r, size := utf8.DecodeRuneInString(text)
		if character := text[:size]; strconv.IsPrint(r) && utf8.ValidString(character) {
			escaped.WriteString(character)
		} else {
			escaped.WriteString(strings.Trim(strconv.Quote(character), `"`))
		}
		text = text[size:]
	}
	return escaped.String()
}
