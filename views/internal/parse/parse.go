// Package parse turns SQL files into PostgreSQL's parse trees. It uses
// PostgreSQL's own parser: linked in with cgo, and as WebAssembly without.
package parse

import (
	"sort"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v6"

	"viewd/views/internal/source"
)

// Script is a parsed file. Locations in its trees are byte offsets into the file.
type Script struct {
	File       *source.File
	Statements []*pg.RawStmt
	tokens     []*pg.ScanToken // without comments
}

// File parses every statement of a file.
func File(file *source.File) (*Script, error) {
	text, scanned, err := scanPastPsql(file.Text)
	if err != nil {
		return nil, syntaxMistake(file, err)
	}
	script := &Script{File: file}
	for _, t := range scanned.Tokens {
		if t.Token != pg.Token_SQL_COMMENT && t.Token != pg.Token_C_COMMENT {
			script.tokens = append(script.tokens, t)
		}
	}
	if err := script.checkBounds(); err != nil {
		return nil, err
	}
	parsed, err := parseText(text)
	if err != nil {
		return nil, syntaxMistake(file, err)
	}
	script.Statements = parsed.Stmts
	return script, nil
}

func syntaxMistake(file *source.File, err error) error {
	offset := min(file.Offset(1, errorCharacter(err)), len(strings.TrimRight(file.Text, " \t\n")))
	// An unterminated string is quoted to the end of the file.
	cause, _, cut := strings.Cut(err.Error(), "\n")
	if cut {
		cause += `"`
	}
	m := file.At(offset, "%s", cause)
	if strings.HasSuffix(strings.ToLower(cause), `near "create"`) {
		return m.Hintf("end the statement before it with a semicolon")
	}
	if strings.HasSuffix(cause, `near "\"`) {
		return m.Hintf(`leave it out: of psql's commands, only \restrict, \unrestrict and \connect are passed over`)
	}
	return m
}

// Place is a location in one of the script's trees.
func (s *Script) Place(location int32) source.Place {
	return source.Place{File: s.File, Offset: int(location)}
}

// Start is the location of a statement's first word.
func (s *Script) Start(statement *pg.RawStmt) int32 {
	return s.tokens[s.tokenAt(statement.StmtLocation)].Start
}

// Words is the text of up to n tokens from a location on, in capitals.
func (s *Script) Words(location int32, n int) string {
	var words []string
	for _, t := range s.tokens[s.tokenAt(location):] {
		if len(words) == n || t.KeywordKind == pg.KeywordKind_NO_KEYWORD {
			break
		}
		words = append(words, strings.ToUpper(s.File.Text[t.Start:t.End]))
	}
	return strings.Join(words, " ")
}

// Before finds keywords, which trees do not locate. It is the location of the
// statement's last such token at or before location, or else location.
func (s *Script) Before(location int32, kinds ...pg.Token) int32 {
	return s.find(location, -1, kinds)
}

// After is like Before, and looks the other way.
func (s *Script) After(location int32, kinds ...pg.Token) int32 {
	return s.find(location, 1, kinds)
}

func (s *Script) find(location int32, step int, kinds []pg.Token) int32 {
	for i := s.tokenAt(location); i >= 0 && i < len(s.tokens) && s.tokens[i].Token != pg.Token_ASCII_59; i += step {
		for _, kind := range kinds {
			if s.tokens[i].Token == kind {
				return s.tokens[i].Start
			}
		}
	}
	return location
}

func (s *Script) tokenAt(location int32) int {
	return sort.Search(len(s.tokens), func(i int) bool { return s.tokens[i].Start >= location })
}
