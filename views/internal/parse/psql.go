package parse

import (
	"regexp"

	pg "github.com/pganalyze/pg_query_go/v6"
)

// psqlLine matches the psql commands that pg_dump writes. None holds a quote, so
// turning one into a comment moves no token's bounds but its own.
var psqlLine = regexp.MustCompile(`(?m)^[ \t]*(\\)(?:restrict|unrestrict|connect)[ \t]+\w+[ \t]*$`)

// scanPastPsql scans text with psql's commands as comments, and returns the text so
// changed. Offsets stay as they were, and so does such a line inside a string.
func scanPastPsql(text string) (string, *pg.ScanResult, error) {
	masked, candidates := []byte(text), map[int32]bool{}
	for _, match := range psqlLine.FindAllStringSubmatchIndex(text, -1) {
		copy(masked[match[2]:], "--")
		candidates[int32(match[2])] = true
	}
	scanned, err := scanText(string(masked))
	if err != nil {
		return "", nil, err
	}
	copy(masked, text)
	for _, t := range scanned.Tokens {
		if t.Token == pg.Token_SQL_COMMENT && candidates[t.Start] {
			copy(masked[t.Start:], "--")
		}
	}
	return string(masked), scanned, nil
}
