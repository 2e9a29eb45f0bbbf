package row

import (
	"bytes"
	"encoding/hex"
	"errors"
	"fmt"
	"unicode/utf8"
)

// A uuid's datum is its 16 bytes, and a bytea's is its bytes.
const uuidSize = 16

var (
	errByteaSyntax = errors.New("invalid input syntax for type bytea")
	errOddHex      = errors.New("invalid hexadecimal data: odd number of digits")
)

func hexDigit(c byte) (value byte, ok bool) {
	if isDigit(c) {
		return c - '0', true
	}
	letter := c | 0x20 - 'a'
	return letter + 10, letter < 6
}

// parseUUID allows braces around the digits, and a hyphen after any group of four.
func parseUUID(dst, text []byte) ([]byte, error) {
	rest := text
	if len(rest) > 1 && rest[0] == '{' && rest[len(rest)-1] == '}' {
		rest = rest[1 : len(rest)-1]
	}
	for i := range uuidSize {
		if i > 0 && i%2 == 0 && len(rest) > 0 && rest[0] == '-' {
			rest = rest[1:]
		}
		if len(rest) < 2 {
			return dst, syntaxError(UUID, text)
		}
		high, highOK := hexDigit(rest[0])
		low, lowOK := hexDigit(rest[1])
		if !highOK || !lowOK {
			return dst, syntaxError(UUID, text)
		}
		dst, rest = append(dst, high<<4|low), rest[2:]
	}
	if len(rest) > 0 {
		return dst, syntaxError(UUID, text)
	}
	return dst, nil
}

func appendUUIDText(dst []byte, d Datum) []byte {
	dst = hex.AppendEncode(dst, d[:4])
	for _, group := range [...][]byte{d[4:6], d[6:8], d[8:10], d[10:]} {
		dst = hex.AppendEncode(append(dst, '-'), group)
	}
	return dst
}

func parseBytea(dst, text []byte) ([]byte, error) {
	if dst == nil {
		dst = []byte{} // the empty bytea is not NULL
	}
	if digits, ok := bytes.CutPrefix(text, []byte(`\x`)); ok {
		return DecodeHex(dst, digits)
	}
	if err := CheckEncoding(text); err != nil {
		return dst, err
	}
	return DecodeEscapes(dst, text)
}

// DecodeHex appends the bytes that pairs of hexadecimal digits spell. Space may stand between pairs.
func DecodeHex(dst, text []byte) ([]byte, error) {
	for {
		if text = bytes.TrimLeft(text, " \t\n\r"); len(text) == 0 {
			return dst, nil
		}
		var b byte
		for range 2 {
			if len(text) == 0 {
				return dst, errOddHex
			}
			digit, ok := hexDigit(text[0])
			if !ok {
				_, size := utf8.DecodeRune(text)
				return dst, fmt.Errorf(`invalid hexadecimal digit: "%s"`, string(text[:size]))
			}
			b, text = b<<4|digit, text[1:]
		}
		dst = append(dst, b)
	}
}

// DecodeEscapes appends the bytes of text, where \\ is a backslash and \ooo an octal byte.
func DecodeEscapes(dst, text []byte) ([]byte, error) {
	for {
		plain, rest, escaped := bytes.Cut(text, []byte(`\`))
		switch dst = append(dst, plain...); {
		case !escaped:
			return dst, nil
		case len(rest) > 0 && rest[0] == '\\':
			dst, text = append(dst, '\\'), rest[1:]
		case len(rest) > 2 && rest[0]-'0' < 4 && rest[1]-'0' < 8 && rest[2]-'0' < 8:
			dst, text = append(dst, rest[0]&7<<6|rest[1]&7<<3|rest[2]&7), rest[3:]
		default:
			return dst, errByteaSyntax
		}
	}
}
