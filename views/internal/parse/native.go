//go:build cgo

package parse

import (
	"errors"

	pg "github.com/pganalyze/pg_query_go/v6"
	"github.com/pganalyze/pg_query_go/v6/parser"
)

func scanText(text string) (*pg.ScanResult, error) { return pg.Scan(text) }

func parseText(text string) (*pg.ParseResult, error) { return pg.Parse(text) }

// errorCharacter is where the parser stopped, in characters from 1; 0 if it does not say.
func errorCharacter(err error) int {
	if syntax, ok := errors.AsType[*parser.Error](err); ok {
		return syntax.Cursorpos
	}
	return 0
}
