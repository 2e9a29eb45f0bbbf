package pgtest

import (
	"encoding/hex"
	"encoding/json"
	"fmt"
	"strings"
	"testing"
)

// Answer is what PostgreSQL makes of one expression.
type Answer struct {
	Type  string // without modifiers
	Null  bool
	Text  string // the value cast to text
	JSON  string // to_jsonb of the value, as text
	Error string // the message; if it is set, nothing else is
}

const answerFunction = `
CREATE FUNCTION pg_temp.answer(expression text) RETURNS json LANGUAGE plpgsql AS $$
DECLARE result json;
BEGIN
  EXECUTE format('SELECT json_build_object(''Type'', pg_typeof(v)::text, ''Null'', v IS NULL, ''Text'', v::text,
    ''JSON'', to_jsonb(v)::text) FROM (SELECT %s AS v OFFSET 0) t', expression) INTO result;
  RETURN result;
EXCEPTION WHEN OTHERS THEN
  RETURN json_build_object('Error', SQLERRM);
END $$;
`

// Quote makes a SQL string literal.
func Quote(text string) string { return "'" + strings.ReplaceAll(text, "'", "''") + "'" }

// Evaluate answers each scalar expression on its own.
func (s *Server) Evaluate(tb testing.TB, expressions []string) []Answer {
	tb.Helper()
	quoted := make([]string, len(expressions))
	for i, expression := range expressions {
		quoted[i] = Quote(expression)
	}
	// Answers come back in hex, because psql drops some characters that it prints.
	lines := s.Run(tb, fmt.Sprintf(
		"%sSELECT encode(convert_to(pg_temp.answer(e)::text, 'UTF8'), 'hex') FROM unnest(ARRAY[%s]::text[]) e;",
		answerFunction, strings.Join(quoted, ",\n")))
	if len(lines) != len(expressions) {
		tb.Fatalf("got %d answers to %d expressions", len(lines), len(expressions))
	}
	answers := make([]Answer, len(lines))
	for i, line := range lines {
		answer, err := hex.DecodeString(line)
		if err == nil {
			err = json.Unmarshal(answer, &answers[i])
		}
		if err != nil {
			tb.Fatalf("answer to %s: %v", expressions[i], err)
		}
	}
	return answers
}
