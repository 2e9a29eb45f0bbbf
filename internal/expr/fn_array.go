package expr

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"unicode/utf8"

	"viewd/internal/row"
)

var errNullStart = errors.New("initial position must not be null")

func arraySignatures() []signature {
	return slices.Concat(arrayBuildingSignatures(), arraySearchSignatures(), arrayShapeSignatures(), arrayTextSignatures())
}

func arrayBuildingSignatures() []signature {
	const array, element = anyCompatibleArray, anyCompatible
	list := []signature{
		{name: "array_cat", params: kinds{array, array}, impl: onElements(catArrays), doc: "Joins two arrays."},
		{name: "array_append", params: kinds{array, element}, impl: onElements(appendElement), doc: "Adds an element at the end."},
		{name: "array_prepend", params: kinds{element, array}, impl: onElements(prependElement), doc: "Adds an element at the start."},
	}
	for _, s := range list {
		s.name, s.doc = "||", "Joins arrays and elements. A NULL array counts as empty."
		list = append(list, s)
	}
	list = append(list,
		signature{name: "array_remove", params: kinds{array, element}, impl: onElements(replaceElements),
			doc: "Removes the elements that equal a value, which may be NULL."},
		signature{name: "array_replace", params: kinds{array, element, element}, impl: onElements(replaceElements),
			doc: "Replaces the elements that equal the first value by the second."})
	for i := range list {
		list[i].result = array
	}
	return append(list, signature{name: "trim_array", params: kinds{anyArray, row.Int4}, result: anyArray, fails: always,
		impl: strictBinary(trimArray), doc: "Removes this many elements from the end."})
}

func arraySearchSignatures() []signature {
	const positionDoc = "Where a value, which may be NULL, first stands, counted from 1. The search may start at a position."
	two, search := kinds{anyArray, anyArray}, kinds{anyCompatibleArray, anyCompatible}
	return []signature{
		{name: "@>", params: two, result: row.Boolean, impl: matchElements(0, false), doc: "Whether the first array has every element of the second."},
		{name: "<@", params: two, result: row.Boolean, impl: matchElements(1, false), doc: "Whether the second array has every element of the first."},
		{name: "&&", params: two, result: row.Boolean, impl: matchElements(0, true), doc: "Whether the arrays have an element in common."},
		{name: "array_position", params: search, result: row.Int4, impl: onElements(firstPosition), doc: positionDoc},
		{name: "array_position", params: kinds{anyCompatibleArray, anyCompatible, row.Int4}, result: row.Int4, fails: always,
			impl: onElements(firstPosition), doc: positionDoc},
		{name: "array_positions", params: search, result: row.ArrayOf(row.Int4), impl: onElements(allPositions),
			doc: "Every position of a value, which may be NULL."},
	}
}

func arrayShapeSignatures() []signature {
	one, dimension := kinds{anyArray}, kinds{anyArray, row.Int4}
	count := func(s *scratch, array row.Datum) (row.Datum, error) {
		return s.integer(int64(row.Cardinality(array))), nil
	}
	first := func(s *scratch, _ row.Datum) (row.Datum, error) { return s.integer(1), nil }
	bounds := func(s *scratch, array row.Datum) (row.Datum, error) {
		return s.keep(fmt.Appendf(s.arena, "[1:%d]", row.Cardinality(array))), nil
	}
	return []signature{
		{name: "cardinality", params: one, result: row.Int4, impl: strictUnary(count), doc: "The number of elements."},
		{name: "array_length", params: dimension, result: row.Int4, impl: ofDimension(count),
			doc: "The number of elements along dimension 1. NULL for an empty array."},
		{name: "array_upper", params: dimension, result: row.Int4, impl: ofDimension(count), doc: "The same as `array_length`."},
		{name: "array_lower", params: dimension, result: row.Int4, impl: ofDimension(first), doc: "1 for dimension 1. NULL for an empty array."},
		{name: "array_ndims", params: one, result: row.Int4, impl: ofDimension(first), doc: "1, or NULL for an empty array."},
		{name: "array_dims", params: one, result: row.Text, impl: ofDimension(bounds), doc: "The bounds, as `[1:3]`. NULL for an empty array."},
	}
}

func arrayTextSignatures() (list []signature) {
	for _, forNull := range []kinds{nil, {row.Text}} {
		list = append(list,
			signature{name: "array_to_string", params: append(kinds{anyArray, row.Text}, forNull...), result: row.Text,
				impl: onElements(arrayToString), doc: "Joins the elements with a delimiter. NULLs are left out, or given as the last text."},
			signature{name: "string_to_array", params: append(kinds{row.Text, row.Text}, forNull...), result: row.ArrayOf(row.Text),
				impl: onElements(stringToArray),
				doc:  "Splits at a delimiter, or into characters if that is NULL. A part that equals the last text becomes NULL."})
	}
	return list
}

// onElements passes f the arguments, NULL or not, and the kind of the first one's elements.
func onElements(f func(s *scratch, element row.Kind, args []row.Datum) (row.Datum, error)) implementation {
	return lenient(func(call *Expr) variadicFunc {
		element := call.Args[0].Type.Kind.Element()
		return func(s *scratch, args []row.Datum) (row.Datum, error) { return f(s, element, args) }
	})
}

// ofDimension gives NULL for an empty array, which has no dimension, and for any dimension but the first.
func ofDimension(f unaryFunc) implementation {
	return strict(func(s *scratch, args []row.Datum) (row.Datum, error) {
		if len(args[0]) == 0 || len(args) > 1 && row.Int(args[1]) != 1 {
			return nil, nil
		}
		return f(s, args[0])
	})
}

func catArrays(s *scratch, _ row.Kind, args []row.Datum) (row.Datum, error) {
	if args[0] == nil && args[1] == nil {
		return nil, nil
	}
	return s.keep(append(append(s.arena, args[0]...), args[1]...)), nil
}

func appendElement(s *scratch, _ row.Kind, args []row.Datum) (row.Datum, error) {
	return s.keep(row.Append(append(s.arena, args[0]...), args[1])), nil
}

func prependElement(s *scratch, _ row.Kind, args []row.Datum) (row.Datum, error) {
	return s.keep(append(row.Append(s.arena, args[0]), args[1]...)), nil
}

// alike is IS NOT DISTINCT FROM.
func alike(k row.Kind, a, b row.Datum) bool {
	if a == nil || b == nil {
		return a == nil && b == nil
	}
	return row.Compare(k, a, b) == 0
}

// replaceElements removes what it finds, unless there is a third argument to put in its place.
func replaceElements(s *scratch, element row.Kind, args []row.Datum) (row.Datum, error) {
	if args[0] == nil {
		return nil, nil
	}
	out := s.arena
	for d := range row.Elements(args[0]) {
		if !alike(element, d, args[1]) {
			out = row.Append(out, d)
		} else if len(args) > 2 {
			out = row.Append(out, args[2])
		}
	}
	return s.keep(out), nil
}

func trimArray(_ *scratch, array, count row.Datum) (row.Datum, error) {
	size, n := int64(row.Cardinality(array)), row.Int(count)
	if n < 0 || n > size {
		return nil, fmt.Errorf("number of elements to trim must be between 0 and %d", size)
	}
	kept, _ := row.Cut(array, int(size-n))
	return kept, nil
}

// positionOf counts from 1, and gives 0 if no element is alike.
func positionOf(element row.Kind, array, value row.Datum) int64 {
	var position int64
	for d := range row.Elements(array) {
		if position++; alike(element, d, value) {
			return position
		}
	}
	return 0
}

// matchElements looks in one argument for the elements of the other: for some of them, or for all.
func matchElements(searched int, some bool) implementation {
	return onElements(func(s *scratch, element row.Kind, args []row.Datum) (row.Datum, error) {
		if args[0] == nil || args[1] == nil {
			return nil, nil
		}
		for sought := args[1-searched]; len(sought) > 0; {
			var d row.Datum
			d, sought = row.Next(sought)
			if found := d != nil && positionOf(element, args[searched], d) > 0; found == some {
				return s.boolean(some), nil
			}
		}
		return s.boolean(!some), nil
	})
}

func firstPosition(s *scratch, element row.Kind, args []row.Datum) (row.Datum, error) {
	array, value, skipped := args[0], args[1], int64(0)
	switch {
	case len(args) == 2:
	case args[2] != nil:
		skipped = max(row.Int(args[2]), 1) - 1
	case len(array) > 0 && (value != nil || positionOf(element, array, nil) > 0):
		return nil, errNullStart // PostgreSQL looks at the start only when it has to search
	}
	if position := positionOf(element, skipElements(array, skipped), value); position > 0 {
		return s.integer(skipped + position), nil
	}
	return nil, nil
}

func allPositions(s *scratch, element row.Kind, args []row.Datum) (row.Datum, error) {
	if args[0] == nil {
		return nil, nil
	}
	out, position := s.arena, int64(0)
	for d := range row.Elements(args[0]) {
		if position++; alike(element, d, args[1]) {
			field, mark := row.Begin(out)
			out = row.End(row.AppendInt(field, position), mark)
		}
	}
	return s.keep(out), nil
}

// textForNull is the optional third argument of array_to_string and string_to_array.
func textForNull(args []row.Datum) row.Datum {
	if len(args) > 2 {
		return args[2]
	}
	return nil
}

func arrayToString(s *scratch, element row.Kind, args []row.Datum) (row.Datum, error) {
	if args[0] == nil || args[1] == nil {
		return nil, nil
	}
	out, forNull := s.arena, textForNull(args)
	var delimiter row.Datum
	for d := range row.Elements(args[0]) {
		if d != nil {
			out, delimiter = row.AppendOutput(append(out, delimiter...), element, d), args[1]
		} else if forNull != nil {
			out, delimiter = append(append(out, delimiter...), forNull...), args[1]
		}
	}
	return s.keep(out), nil
}

func stringToArray(s *scratch, _ row.Kind, args []row.Datum) (row.Datum, error) {
	text, delimiter, out := args[0], args[1], s.arena
	if text == nil {
		return nil, nil
	}
	for more := len(text) > 0; more; {
		var part row.Datum
		switch {
		case delimiter == nil:
			_, size := utf8.DecodeRune(text)
			part, text, more = text[:size], text[size:], size < len(text)
		case len(delimiter) == 0:
			part, more = text, false
		default:
			part, text, more = bytes.Cut(text, delimiter)
		}
		if alike(row.Text, part, textForNull(args)) {
			part = nil
		}
		out = row.Append(out, part)
	}
	return s.keep(out), nil
}
