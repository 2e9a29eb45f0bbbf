package jsonscan

import (
	"encoding/binary"
	"math/bits"
	"unicode/utf16"
	"unicode/utf8"
)

// invalid is the position that a scanning function returns for text that it refuses.
// Otherwise it returns the position after what it has read.
const invalid = -1

// Each byte of a word, for testing eight bytes at once.
const (
	ones  = 0x0101010101010101
	highs = 0x80 * ones
)

// peek passes over white space, and returns the next byte, or 0 at the end.
func peek(data []byte, i int) (next byte, at int) {
	for ; uint(i) < uint(len(data)); i++ {
		if c := data[i]; c > ' ' || c != ' ' && c != '\n' && c != '\r' && c != '\t' {
			return c, i
		}
	}
	return 0, i
}

func scanLiteral(data []byte, i int, literal string) int {
	if end := i + len(literal); end <= len(data) && string(data[i:end]) == literal {
		return end
	}
	return invalid
}

// scanString reads the string whose opening quote is at i.
func scanString(data []byte, i int) (end int, escaped bool) {
	for i++; i != invalid && i < len(data); {
		if i+8 <= len(data) {
			// A borrow can mark a byte wrongly only above one that is rightly marked.
			w := binary.LittleEndian.Uint64(data[i:])
			special := (w | (w - ' '*ones) | ((w ^ '"'*ones) - ones) | ((w ^ '\\'*ones) - ones)) & highs
			if special == 0 {
				i += 8
				continue
			}
			i += bits.TrailingZeros64(special) / 8
		}
		switch c := data[i]; {
		case c == '"':
			return i + 1, escaped
		case c == '\\':
			i, escaped = scanEscape(data, i), true
		case c >= utf8.RuneSelf:
			i = scanRunes(data, i)
		case c < ' ':
			return invalid, false
		default:
			i++
		}
	}
	return invalid, false
}

// scanRunes reads characters up to the next ASCII one.
func scanRunes(data []byte, i int) int {
	for i < len(data) && data[i] >= utf8.RuneSelf {
		_, size := utf8.DecodeRune(data[i:])
		if size == 1 {
			return invalid
		}
		i += size
	}
	return i
}

func scanEscape(data []byte, i int) int {
	if i+1 == len(data) {
		return invalid
	}
	switch data[i+1] {
	case '"', '\\', '/', 'b', 'f', 'n', 'r', 't':
		return i + 2
	}
	const size = len(`\u0000`)
	switch unit := codeUnit(data[i:]); {
	case unit == invalid:
		return invalid
	case !utf16.IsSurrogate(unit):
		return i + size
	case utf16.DecodeRune(unit, codeUnit(data[i+size:])) != utf8.RuneError:
		return i + 2*size
	}
	return invalid
}

// codeUnit decodes the \u escape that text starts with, or returns invalid.
func codeUnit(text []byte) rune {
	if len(text) < 6 || text[0] != '\\' || text[1] != 'u' {
		return invalid
	}
	var unit rune
	for _, c := range text[2:6] {
		switch lower := c | 0x20; {
		case c >= '0' && c <= '9':
			unit = unit<<4 | rune(c-'0')
		case lower >= 'a' && lower <= 'f':
			unit = unit<<4 | rune(lower-'a'+10)
		default:
			return invalid
		}
	}
	return unit
}

// scanNumber reads a number. A digit after a leading zero is left for the caller to refuse.
func scanNumber(data []byte, i int) int {
	if end := scanShortInteger(data, i); end != invalid {
		return end
	}
	if i < len(data) && data[i] == '-' {
		i++
	}
	if i < len(data) && data[i] == '0' {
		i++
	} else if i = scanDigits(data, i); i == invalid {
		return invalid
	}
	if i < len(data) && data[i] == '.' {
		if i = scanDigits(data, i+1); i == invalid {
			return invalid
		}
	}
	if i < len(data) && data[i]|0x20 == 'e' {
		if i++; i < len(data) && (data[i] == '+' || data[i] == '-') {
			i++
		}
		return scanDigits(data, i)
	}
	return i
}

// scanShortInteger reads a positive integer that ends a member within two words, or
// else returns invalid.
func scanShortInteger(data []byte, i int) int {
	if i+16 >= len(data) || data[i] == '0' {
		return invalid
	}
	size := leadingDigits(binary.LittleEndian.Uint64(data[i:]))
	if size == 8 {
		size += leadingDigits(binary.LittleEndian.Uint64(data[i+8:]))
	}
	if next := data[i+size]; size == 0 || next != ',' && next != '}' {
		return invalid
	}
	return i + size
}

// leadingDigits counts the digits that a little-endian word starts with.
func leadingDigits(w uint64) int {
	w ^= '0' * ones
	return bits.TrailingZeros64((w|(w+(0x80-10)*ones))&highs) / 8
}

// scanDigits reads one or more digits.
func scanDigits(data []byte, start int) int {
	i := start
	for uint(i) < uint(len(data)) && data[i]-'0' <= 9 {
		i++
	}
	if i == start {
		return invalid
	}
	return i
}
