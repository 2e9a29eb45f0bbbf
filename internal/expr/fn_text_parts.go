package expr

import (
	"bytes"
	"errors"
	"math"
	"slices"
	"unicode/utf8"

	"viewd/internal/row"
)

var (
	errZeroField       = errors.New("field position must not be zero")
	errOverlayPosition = errors.New("integer out of range")
)

// textPartSignatures are the functions that search, cut and assemble texts.
func textPartSignatures() []signature {
	const (
		text, integer = row.Text, row.Int4
		positionDoc   = "Where the second first stands in the first, counted from 1, or else 0."
		prefixDoc     = "Whether the first begins with the second."
		overlayDoc    = "Puts the second in place of as many characters, or this many, from a position."
	)
	two, three, counted := kinds{text, text}, kinds{text, text, text}, kinds{text, integer}
	list := []signature{
		{name: "left", params: counted, result: text, impl: strictBinary(leftPart), doc: "The first characters, or if negative all but the last."},
		{name: "right", params: counted, result: text, impl: strictBinary(rightPart), doc: "The last characters, or if negative all but the first."},
		{name: "position", params: two, result: integer, impl: strictBinary(textPosition), doc: positionDoc},
		{name: "strpos", params: two, result: integer, impl: strictBinary(textPosition), doc: positionDoc},
		{name: "starts_with", params: two, result: row.Boolean, impl: strictBinary(startsWith), doc: prefixDoc},
		{name: "^@", params: two, result: row.Boolean, impl: strictBinary(startsWith), doc: prefixDoc},
		{name: "overlay", params: kinds{text, text, integer}, result: text, fails: always, impl: strict(overlay), doc: overlayDoc},
		{name: "overlay", params: kinds{text, text, integer, integer}, result: text, fails: always, impl: strict(overlay), doc: overlayDoc},
		{name: "repeat", params: counted, result: text, fails: always, impl: strictBinary(repeatText), doc: "The text this many times."},
		{name: "replace", params: three, result: text, fails: replacementMayGrow, impl: strict(replaceText),
			doc: "Replaces each occurrence of the second by the third."},
		{name: "translate", params: three, result: text, impl: strict(translate),
			doc: "Replaces each character of the second by that at its place in the third, or by nothing."},
		{name: "split_part", params: kinds{text, text, integer}, result: text, fails: fieldMayBeZero, impl: strict(splitPart),
			doc: "The field at a position between delimiters: from 1, or from the end if negative."},
		{name: "concat_ws", params: kinds{text, anyKind}, variadic: true, result: text, impl: lenient(concatSeparated),
			doc: "Joins the texts of the arguments that are not NULL, with the first between them."},
	}
	for _, params := range []kinds{counted, {text, integer, text}} {
		list = append(list,
			signature{name: "lpad", params: params, result: text, fails: widthMayBeHuge, impl: pad(true),
				doc: "Cuts to a length, or fills on the left with spaces or the third."},
			signature{name: "rpad", params: params, result: text, fails: widthMayBeHuge, impl: pad(false),
				doc: "Cuts to a length, or fills on the right with spaces or the third."})
	}
	return list
}

func characterCount(text []byte) (n int64) {
	for _, c := range text {
		if utf8.RuneStart(c) {
			n++
		}
	}
	return n
}

func leftPart(_ *scratch, text, count row.Datum) (row.Datum, error) {
	n := row.Int(count)
	if n < 0 {
		n += characterCount(text)
	}
	head, _ := cutCharacters(text, n)
	return head, nil
}

func rightPart(_ *scratch, text, count row.Datum) (row.Datum, error) {
	skipped := int64(-int32(row.Int(count))) // the least integer wraps, as in PostgreSQL
	if row.Int(count) >= 0 {
		skipped += characterCount(text)
	}
	_, tail := cutCharacters(text, skipped)
	return tail, nil
}

func textPosition(s *scratch, text, part row.Datum) (row.Datum, error) {
	at := bytes.Index(text, part)
	if at < 0 {
		return s.integer(0), nil
	}
	return s.integer(characterCount(text[:at]) + 1), nil
}

func startsWith(s *scratch, text, prefix row.Datum) (row.Datum, error) {
	return s.boolean(bytes.HasPrefix(text, prefix)), nil
}

func overlay(s *scratch, args []row.Datum) (row.Datum, error) {
	start, count := row.Int(args[2]), characterCount(args[1])
	if len(args) > 3 {
		count = row.Int(args[3])
	}
	switch {
	case start <= 0:
		return nil, errNegativeLength
	case start+count > math.MaxInt32:
		return nil, errOverlayPosition
	}
	head, _ := cutCharacters(args[0], start-1)
	_, tail := cutCharacters(args[0], start+count-1)
	return s.keep(append(append(append(s.arena, head...), args[1]...), tail...)), nil
}

func appendRepeated(dst, text []byte, times int64) []byte {
	if len(text) == 0 || times <= 0 {
		return dst
	}
	dst = slices.Grow(dst, len(text)*int(times))
	for range times {
		dst = append(dst, text...)
	}
	return dst
}

func repeatText(s *scratch, text, times row.Datum) (row.Datum, error) {
	if int64(len(text))*row.Int(times) > maxResultSize {
		return nil, errResultTooLarge
	}
	return s.keep(appendRepeated(s.arena, text, row.Int(times))), nil
}

// maxPaddedWidth is the most characters that are sure to fit a result.
const maxPaddedWidth = maxResultSize / utf8.UTFMax

func widthMayBeHuge(args []*Expr) bool {
	width := args[1]
	return width.Op != OpConst || width.Value != nil && row.Int(width.Value) > maxPaddedWidth
}

func pad(onLeft bool) implementation {
	space := row.Datum(" ")
	return strict(func(s *scratch, args []row.Datum) (row.Datum, error) {
		width, fill := row.Int(args[1]), space
		if len(args) > 2 {
			fill = args[2]
		}
		text, _ := cutCharacters(args[0], width)
		missing := width - characterCount(text)
		if missing <= 0 || len(fill) == 0 {
			return text, nil
		}
		times := missing / characterCount(fill)
		last, _ := cutCharacters(fill, missing%characterCount(fill))
		if times*int64(len(fill))+int64(len(last)+len(text)) > maxResultSize {
			return nil, errResultTooLarge
		}
		if onLeft {
			return s.keep(append(append(appendRepeated(s.arena, fill, times), last...), text...)), nil
		}
		return s.keep(append(appendRepeated(append(s.arena, text...), fill, times), last...)), nil
	})
}

func replacementMayGrow(args []*Expr) bool {
	from, to := args[1], args[2]
	return to.Op != OpConst || len(to.Value) > 1 && (from.Op != OpConst || len(to.Value) > len(from.Value))
}

func replaceText(s *scratch, args []row.Datum) (row.Datum, error) {
	text, from, to, out := args[0], args[1], args[2], s.arena
	if len(from) == 0 {
		return text, nil
	}
	if growth := len(to) - len(from); growth > 0 && len(text)+growth*bytes.Count(text, from) > maxResultSize {
		return nil, errResultTooLarge
	}
	for {
		before, after, found := bytes.Cut(text, from)
		if out = append(out, before...); !found {
			return s.keep(out), nil
		}
		out, text = append(out, to...), after
	}
}

func translate(s *scratch, args []row.Datum) (row.Datum, error) {
	from, to, out := args[1], args[2], s.arena
	for text := []byte(args[0]); len(text) > 0; {
		var character []byte
		character, text = cutCharacters(text, 1)
		if at := bytes.Index(from, character); at >= 0 {
			_, replacement := cutCharacters(to, characterCount(from[:at]))
			character, _ = cutCharacters(replacement, 1)
		}
		out = append(out, character...)
	}
	return s.keep(out), nil
}

func fieldMayBeZero(args []*Expr) bool {
	field := args[2]
	return field.Op != OpConst || field.Value != nil && row.Int(field.Value) == 0
}

func splitPart(_ *scratch, args []row.Datum) (row.Datum, error) {
	text, delimiter, field := args[0], args[1], row.Int(args[2])
	switch {
	case field == 0:
		return nil, errZeroField
	case len(delimiter) == 0 && (field == 1 || field == -1):
		return text, nil
	case len(delimiter) == 0:
		return text[:0], nil
	case field < 0:
		field += int64(bytes.Count(text, delimiter)) + 2
	}
	for found := true; found && field > 0; field-- {
		var part []byte
		if part, text, found = bytes.Cut(text, delimiter); field == 1 {
			return part, nil
		}
	}
	return args[0][:0], nil
}

func concatSeparated(call *Expr) variadicFunc {
	argKinds := kindsOf(call.Args)
	return func(s *scratch, args []row.Datum) (row.Datum, error) {
		if args[0] == nil {
			return nil, nil
		}
		out, separator := s.arena, row.Datum(nil)
		for i := 1; i < len(args); i++ {
			if args[i] != nil {
				out, separator = row.AppendOutput(append(out, separator...), argKinds[i], args[i]), args[0]
			}
		}
		return s.keep(out), nil
	}
}
