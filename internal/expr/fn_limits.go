package expr

import (
	"fmt"

	"viewd/internal/row"
)

// maxResultSize bounds, in bytes, the result of a function that can give far more than it takes.
const maxResultSize = 1 << 28

var errResultTooLarge = fmt.Errorf("requested length too large: a result may take %d MiB", maxResultSize>>20)

// overgrown reports whether what has been appended to the arena is too large a result.
func (s *scratch) overgrown(out []byte) bool { return len(out)-len(s.arena) > maxResultSize }

func (s *scratch) openJSON(bracket byte) []byte { return append(s.arena, bracket) }

// closeJSON ends a container whose items were each followed by a comma.
func closeJSON(out []byte, bracket byte) []byte {
	if out[len(out)-1] == ',' {
		out = out[:len(out)-1]
	}
	return append(out, bracket)
}

// normalJSON keeps the JSON that has been appended to the arena, with its keys in order and jsonb's limits checked.
func (s *scratch) normalJSON(out []byte) (row.Datum, error) {
	text := s.keep(out)
	out, err := row.Parse(s.arena, typeOf(row.JSONB), text)
	if err != nil {
		return nil, err
	}
	return s.keep(out), nil
}

// checkedJSON is normalJSON for keys that are in order already. A short text is within the limits.
func (s *scratch) checkedJSON(out []byte) (row.Datum, error) {
	const shortText = 1 << 14
	if len(out)-len(s.arena) > shortText {
		return s.normalJSON(out)
	}
	return s.keep(out), nil
}
