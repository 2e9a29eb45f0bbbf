//go:build !cgo

package parse

import (
	"errors"

	pg "github.com/pganalyze/pg_query_go/v6"
	wasm "github.com/wasilibs/go-pgquery"
	"github.com/wasilibs/go-pgquery/parser"
)

func scanText(text string) (*pg.ScanResult, error) { return wasm.Scan(text) }

func parseText(text string) (*pg.ParseResult, error) { return wasm.Parse(text) }

// errorCharacter is where the parser stopped, in characters from 1; 0 if it does not say.
func errorCharacter(err error) int {
	if syntax, ok := errors.AsType[*parser.Error](err); ok {
		return syntax.Cursorpos
	}
	return 0
}
