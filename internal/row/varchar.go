package row

import (
	"bytes"
	"fmt"
	"unicode/utf8"
)

// Truncate cuts text to the length of varchar(n), as an explicit cast does.
func Truncate(text []byte, t Type) []byte {
	if !t.Modified || len(text) <= int(t.Precision) {
		return text
	}
	end := 0
	for n := t.Precision; n > 0 && end < len(text); n-- {
		_, size := utf8.DecodeRune(text[end:])
		end += size
	}
	return text[:end]
}

// pad appends the spaces that text lacks to fill a char(n).
func pad(dst, text []byte, t Type) []byte {
	if t.Padded {
		for range int(t.Precision) - utf8.RuneCount(text) {
			dst = append(dst, ' ')
		}
	}
	return dst
}

// FitLength is Truncate as a column of varchar(n) does it: only spaces may be lost.
func FitLength(text []byte, t Type) ([]byte, error) {
	kept := Truncate(text, t)
	if len(bytes.TrimLeft(text[len(kept):], " ")) > 0 {
		return nil, fmt.Errorf("value too long for type character varying(%d)", t.Precision)
	}
	return kept, nil
}
