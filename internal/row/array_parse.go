package row

import (
	"bytes"
	"errors"
	"fmt"
)

// Errors for the arrays that PostgreSQL has and viewd lacks.
var (
	ErrMultidimensional = errors.New("multidimensional arrays are not supported")
	errLowerBound       = errors.New("arrays whose lower bound is not 1 are not supported")
)

var (
	errArraySyntax   = errors.New("malformed array literal")
	errReverseBounds = errors.New("upper bound cannot be less than lower bound")
)

func malformedArray(text []byte) error { return fmt.Errorf(`%w: "%s"`, errArraySyntax, string(text)) }

// parseArray checks the whole literal before it reads an element, as PostgreSQL does.
func parseArray(dst []byte, element Type, text []byte) ([]byte, error) {
	promised, braces, err := cutBounds(trimLeftSpace(text))
	if errors.Is(err, errArraySyntax) || err == nil && !bytes.HasPrefix(braces, []byte("{")) {
		err = malformedArray(text)
	}
	if err != nil {
		return dst, err
	}
	count, err := countArrayItems(braces)
	if err == nil && promised > 0 && promised != count {
		err = malformedArray(text)
	}
	if dst == nil {
		dst = []byte{} // the empty array is not NULL
	}
	end := len(dst) + GrowthLimit(len(text))
	for rest := braces; err == nil && count > 0; count-- {
		var item []byte
		item, rest, _ = cutArrayItem(rest[1:])
		if dst, err = appendArrayItem(dst, element, item); len(dst) > end {
			err = ErrGrowth
		}
	}
	return dst, err
}

// countArrayItems checks a literal from its opening brace on.
func countArrayItems(braces []byte) (count int64, err error) {
	rest := trimSpace(braces[1:])
	if bytes.HasPrefix(rest, []byte("{")) {
		return 0, ErrMultidimensional
	}
	for more := string(rest) != "}"; more; count++ {
		var ok bool
		if _, rest, ok = cutArrayItem(rest); !ok || rest[0] == '}' && len(rest) > 1 {
			return 0, malformedArray(braces)
		}
		rest, more = rest[1:], rest[0] == ','
	}
	return count, nil
}

// cutBounds reads the optional [1:n]= or [n]= before an array, and gives n or 0.
func cutBounds(text []byte) (count int64, rest []byte, err error) {
	if len(text) == 0 || text[0] != '[' {
		return 0, text, nil
	}
	bounds, rest, _ := bytes.Cut(text[1:], []byte("]"))
	first, last, ranged := bytes.Cut(bounds, []byte(":"))
	if !ranged {
		first, last = []byte("1"), first
	}
	lower, lowerErr := parseInt(Int4, first)
	upper, upperErr := parseInt(Int4, last)
	switch rest = trimLeftSpace(rest); {
	case lowerErr != nil || upperErr != nil || bytes.ContainsAny(bounds, " \t\n\r\v\f") || len(rest) == 0:
		return 0, nil, errArraySyntax
	case upper < lower:
		return 0, nil, errReverseBounds
	case rest[0] == '[':
		return 0, nil, ErrMultidimensional
	case rest[0] != '=':
		return 0, nil, errArraySyntax
	case lower != 1:
		return 0, nil, errLowerBound
	}
	return upper, trimLeftSpace(rest[1:]), nil
}

// cutArrayItem takes one item as it is written, less the space around it. The rest
// starts with the comma or brace that ends the item.
func cutArrayItem(text []byte) (item, rest []byte, ok bool) {
	text = trimLeftSpace(text)
	quoted := len(text) > 0 && text[0] == '"'
	end := 0
	for i := 0; i < len(text); i++ {
		switch c := text[i]; {
		case c == '\\':
			i++
		case quoted && c == '"' && i > 0:
			rest = trimLeftSpace(text[i+1:])
			return text[:i+1], rest, len(rest) > 0 && (rest[0] == ',' || rest[0] == '}')
		case quoted:
		case c == ',' || c == '}':
			return text[:end], text[i:], end > 0
		case c == '"' || c == '{':
			return nil, nil, false
		case isSpace(c):
			continue
		}
		end = i + 1
	}
	return nil, nil, false
}

func appendArrayItem(dst []byte, element Type, item []byte) ([]byte, error) {
	if isWord(item, "null") {
		return Append(dst, nil), nil
	}
	if item[0] == '"' {
		item = item[1 : len(item)-1]
	}
	if bytes.IndexByte(item, '\\') >= 0 {
		item = unescapeItem(item)
	}
	dst, mark := Begin(dst)
	dst, err := Parse(dst, element, item)
	return End(dst, mark), err
}

func unescapeItem(item []byte) []byte {
	text := make([]byte, 0, len(item))
	for i := 0; i < len(item); i++ {
		if item[i] == '\\' {
			i++
		}
		text = append(text, item[i])
	}
	return text
}
