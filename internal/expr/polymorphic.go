package expr

import (
	"errors"
	"fmt"
	"slices"

	"viewd/internal/row"
)

var errUndetermined = errors.New("could not determine polymorphic type because input has type unknown")

// family is a pair of polymorphic kinds, which stand for one kind and its array throughout a call.
type family struct{ element, array row.Kind }

func familyOf(param row.Kind) (f family, polymorphic bool) {
	switch param {
	case anyElement, anyArray:
		return family{anyElement, anyArray}, true
	case anyCompatible, anyCompatibleArray:
		return family{anyCompatible, anyCompatibleArray}, true
	default:
		return family{}, false
	}
}

func isPolymorphic(param row.Kind) bool {
	_, polymorphic := familyOf(param)
	return polymorphic
}

// settle finds what a family's element stands for, which is Unknown if no argument tells.
func (s *signature) settle(f family, args kinds) (element row.Kind, consistent bool) {
	var seen kinds
	for i, arg := range args {
		switch param := s.param(i); {
		case arg == row.Unknown:
		case param == f.element:
			seen = append(seen, arg)
		case param == f.array && arg.IsArray():
			seen = append(seen, arg.Element())
		case param == f.array:
			return row.Unknown, false
		}
	}
	element, clash := commonKind(seen)
	return element, clash == row.Unknown && !slices.ContainsFunc(seen, func(k row.Kind) bool {
		return k != element && (f.element == anyElement || !coerces(k, element, Implicit))
	})
}

// consistent reports whether args agree on what the polymorphic parameters stand for.
func (s *signature) consistent(args kinds) bool {
	return !slices.ContainsFunc(s.params, func(param row.Kind) bool {
		f, polymorphic := familyOf(param)
		if !polymorphic {
			return false
		}
		_, consistent := s.settle(f, args)
		return !consistent
	})
}

// concrete is what a parameter or the result stands for in a call on args, which s accepts.
func (s *signature) concrete(k row.Kind, args kinds) (row.Kind, error) {
	f, polymorphic := familyOf(k)
	if !polymorphic {
		return k, nil
	}
	element, _ := s.settle(f, args)
	if element == row.Unknown {
		if f.element == anyElement {
			return element, errUndetermined
		}
		element = row.Text
	}
	if k == f.element {
		return element, nil
	}
	return arrayOf(element)
}

func arrayOf(element row.Kind) (row.Kind, error) {
	if element.IsArray() {
		return element, fmt.Errorf("could not find array type for data type %s", element)
	}
	return row.ArrayOf(element), nil
}

// takesAsTheyAre reports whether s takes args with no cast.
func (s *signature) takesAsTheyAre(args kinds) bool {
	return s.accepts(args, func(arg, param row.Kind) bool {
		param, err := s.concrete(param, args)
		return err == nil && (exactly(arg, param) || arg == row.Varchar && param == row.Text)
	})
}
