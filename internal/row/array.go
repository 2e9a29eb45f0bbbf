package row

import (
	"bytes"
	"cmp"
	"iter"
	"slices"
)

// Elements yields the elements of an array in order. They alias it.
func Elements(array Datum) iter.Seq[Datum] {
	return func(yield func(Datum) bool) {
		for rest := []byte(array); len(rest) > 0; {
			var d Datum
			if d, rest = Next(rest); !yield(d) {
				return
			}
		}
	}
}

// Cardinality counts the elements of an array.
func Cardinality(array Datum) (n int) {
	for range Elements(array) {
		n++
	}
	return n
}

// compareArrays goes element by element. NULL follows every value, and equals itself.
func compareArrays(element Kind, a, b []byte) int {
	for len(a) > 0 && len(b) > 0 {
		var x, y Datum
		x, a = Next(a)
		y, b = Next(b)
		switch {
		case x == nil && y == nil:
		case x == nil:
			return 1
		case y == nil:
			return -1
		default:
			if order := Compare(element, x, y); order != 0 {
				return order
			}
		}
	}
	return cmp.Compare(len(a), len(b))
}

func appendCanonicalArray(dst []byte, element Kind, array Datum) []byte {
	for d := range Elements(array) {
		if d == nil {
			dst = Append(dst, nil)
			continue
		}
		out, mark := Begin(dst)
		dst = End(AppendCanonical(out, element, d), mark)
	}
	return dst
}

func appendArrayJSON(dst []byte, element Kind, array []byte) []byte {
	dst = append(dst, '[')
	for len(array) > 0 {
		var d Datum
		d, array = Next(array)
		if dst = AppendJSON(dst, element, d); len(array) > 0 {
			dst = append(dst, ',')
		}
	}
	return append(dst, ']')
}

func appendArrayText(dst []byte, element Kind, array []byte) []byte {
	dst = append(dst, '{')
	for len(array) > 0 {
		var d Datum
		if d, array = Next(array); d == nil {
			dst = append(dst, "NULL"...)
		} else {
			dst = quoteElement(AppendOutput(dst, element, d), len(dst))
		}
		if len(array) > 0 {
			dst = append(dst, ',')
		}
	}
	return append(dst, '}')
}

// quoteElement quotes the text at dst[start:], unless an array's literal can hold it bare.
func quoteElement(dst []byte, start int) []byte {
	text := dst[start:]
	if len(text) > 0 && !isWord(text, "null") && !bytes.ContainsAny(text, "\"\\{}, \t\n\r\v\f") {
		return dst
	}
	// The quoted text is written after the bare one, and then takes its place.
	end := len(dst)
	dst = append(dst, '"')
	for _, c := range text {
		if c == '"' || c == '\\' {
			dst = append(dst, '\\')
		}
		dst = append(dst, c)
	}
	return slices.Delete(append(dst, '"'), start, end)
}
