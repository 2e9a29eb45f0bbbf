package expr

import (
	"errors"
	"fmt"
	"math"
	"strconv"
	"unicode"
	"unicode/utf8"

	"viewd/internal/expr/regex"
	"viewd/internal/row"
)

var (
	errNulCharacter      = errors.New("null character not permitted")
	errNegativeCharacter = errors.New("character number must be positive")
)

func characterSignatures() []signature {
	const hexDoc = "The number in hexadecimal, as two's complement if negative."
	one := kinds{row.Text}
	return []signature{
		{name: "char_length", params: one, result: row.Int4, impl: strictUnary(length), doc: "The same as `length`."},
		{name: "character_length", params: one, result: row.Int4, impl: strictUnary(length), doc: "The same as `length`."},
		{name: "octet_length", params: one, result: row.Int4, impl: countBytes(1), doc: "The number of bytes."},
		{name: "bit_length", params: one, result: row.Int4, impl: countBytes(8), doc: "The number of bits."},
		{name: "initcap", params: one, result: row.Text, impl: strictUnary(initcap), doc: "Each word with a capital, and the rest in lower case."},
		{name: "reverse", params: one, result: row.Text, impl: strictUnary(reverseText), doc: "The characters backwards."},
		{name: "ascii", params: one, result: row.Int4, impl: strictUnary(firstCodePoint), doc: "The code point of the first character, or 0."},
		{name: "chr", params: kinds{row.Int4}, result: row.Text, fails: always, impl: strictUnary(characterOf), doc: "The character with this code point."},
		{name: "md5", params: one, result: row.Text, impl: strictUnary(md5OfBytes), doc: "The MD5 hash, in hexadecimal."},
		{name: "to_hex", params: kinds{row.Int4}, result: row.Text, impl: toHex(math.MaxUint32), doc: hexDoc},
		{name: "to_hex", params: kinds{row.Int8}, result: row.Text, impl: toHex(math.MaxUint64), doc: hexDoc},
	}
}

func initcap(s *scratch, text row.Datum) (row.Datum, error) {
	inWord := false
	return s.mapped(text, func(r rune) rune {
		if inWord {
			r = unicode.ToLower(r)
		} else {
			r = unicode.ToUpper(r)
		}
		inWord = regex.IsAlphanumeric(r)
		return r
	}), nil
}

func reverseText(s *scratch, text row.Datum) (row.Datum, error) {
	out := s.arena
	for len(text) > 0 {
		_, size := utf8.DecodeLastRune(text)
		out, text = append(out, text[len(text)-size:]...), text[:len(text)-size]
	}
	return s.keep(out), nil
}

func firstCodePoint(s *scratch, text row.Datum) (row.Datum, error) {
	if len(text) == 0 {
		return s.integer(0), nil
	}
	r, _ := utf8.DecodeRune(text)
	return s.integer(int64(r)), nil
}

func characterOf(s *scratch, code row.Datum) (row.Datum, error) {
	r := rune(row.Int(code))
	switch {
	case r < 0:
		return nil, errNegativeCharacter
	case r == 0:
		return nil, errNulCharacter
	case r > unicode.MaxRune:
		return nil, fmt.Errorf("requested character too large for encoding: %d", r)
	case !utf8.ValidRune(r):
		return nil, fmt.Errorf("requested character not valid for encoding: %d", r)
	}
	return s.keep(utf8.AppendRune(s.arena, r)), nil
}

func toHex(mask uint64) implementation {
	return strictUnary(func(s *scratch, a row.Datum) (row.Datum, error) {
		return s.keep(strconv.AppendUint(s.arena, uint64(row.Int(a))&mask, 16)), nil
	})
}
