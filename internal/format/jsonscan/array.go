package jsonscan

import "iter"

// Elements yields the elements of an Array in order.
func (v *Value) Elements() iter.Seq[Value] {
	return func(yield func(Value) bool) {
		next, i := peek(v.Raw, 1)
		for next != ']' {
			element := valueAt(v.Raw, i)
			if !yield(element) {
				return
			}
			if next, i = peek(v.Raw, i+len(element.Raw)); next == ',' {
				next, i = peek(v.Raw, i+1)
			}
		}
	}
}

// valueAt reads the value that starts at i in valid JSON.
func valueAt(data []byte, i int) (v Value) {
	var end int
	switch data[i] {
	case '"':
		v.Kind = String
		end, v.escaped = scanString(data, i)
	case '[':
		v.Kind, end = Array, containerEnd(data, i)
	case '{':
		v.Kind, end = Object, containerEnd(data, i)
	case 'n':
		v.Kind, end = Null, i+len("null")
	case 't':
		v.Kind, end = True, i+len("true")
	case 'f':
		v.Kind, end = False, i+len("false")
	default:
		v.Kind, end = Number, scanNumber(data, i)
	}
	v.Raw = data[i:end]
	return v
}

func containerEnd(data []byte, i int) int {
	for depth := 0; ; i++ {
		switch data[i] {
		case '"':
			end, _ := scanString(data, i)
			i = end - 1
		case '[', '{':
			depth++
		case ']', '}':
			if depth--; depth == 0 {
				return i + 1
			}
		}
	}
}
