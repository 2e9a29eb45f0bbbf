package expr

import (
	"errors"
	"fmt"
	"slices"

	"viewd/internal/row"
)

// ErrUnknownFunction is wrapped by Call's error when neither viewd nor PostgreSQL has a function of the name.
var ErrUnknownFunction = errors.New("unknown function")

// unknownFunctionError keeps PostgreSQL's words.
type unknownFunctionError struct{ error }

func (unknownFunctionError) Unwrap() error { return ErrUnknownFunction }

// Call applies an operator, named by its symbol, or a function. It picks the form
// that PostgreSQL would, and casts the arguments to it. The two arguments of a
// comparison end up of one kind, or both integers, or both texts.
func Call(name string, args ...*Expr) (*Expr, error) {
	switch {
	case callable(name) || isOperator(name):
	case PostgresHasFunction(name):
		return nil, callError(name, kindsOf(args), "is not supported")
	default:
		return nil, unknownFunctionError{callError(name, kindsOf(args), "does not exist")}
	}
	if s := signatureOf(newCall(name, row.Unknown, args...)); s != nil && s.bind != nil {
		return s.bind(name, args)
	}
	call, err := resolve(name, args)
	if err != nil {
		return nil, err
	}
	return alignComparison(call), nil
}

// alignComparison widens one argument of a new call, if it is a comparison across kinds.
func alignComparison(call *Expr) *Expr {
	if isComparison(call.Name) {
		a, b := call.Args[0], call.Args[1]
		call.Args = []*Expr{bareVarchar(comparableWith(a, b)), bareVarchar(comparableWith(b, a))}
	}
	return call
}

// bareVarchar drops a cast from varchar to text, so that a planner sees a compared key as the column that it is.
func bareVarchar(e *Expr) *Expr {
	if e.Op == OpCast && e.Type.Kind == row.Text && e.Args[0].Type.Kind == row.Varchar {
		return e.Args[0]
	}
	return e
}

func resolve(name string, args []*Expr) (*Expr, error) {
	have := kindsOf(args)
	candidates := choose(name, have)
	switch {
	case len(candidates) == 0 && postgresAccepts(name, have):
		return nil, callError(name, have, "is not supported")
	case len(candidates) == 0:
		return nil, callError(name, have, "does not exist")
	case len(candidates) > 1:
		return nil, callError(name, have, "is not unique")
	case candidates[0].impl == nil:
		return nil, callError(name, have, "is not supported")
	}
	return candidates[0].call(args)
}

// call casts args, which s accepts, to its parameters.
func (s *signature) call(args []*Expr) (*Expr, error) {
	have := kindsOf(args)
	result, err := s.concrete(s.result, have)
	if err != nil {
		return nil, err
	}
	call := newCall(s.name, result, slices.Clone(args)...)
	for i, arg := range args {
		param, err := s.concrete(s.param(i), have)
		if err != nil {
			return nil, err
		}
		if param == anyAsText || param == anyKind && have[i] == row.Unknown {
			param = row.Text
		}
		if exactly(have[i], param) {
			continue
		}
		if call.Args[i], err = Cast(arg, typeOf(param), Assignment); err != nil {
			return nil, err
		}
	}
	if s.check != nil {
		if err := s.check(call.Args); err != nil {
			return nil, err
		}
	}
	return call, nil
}

func callError(name string, args kinds, problem string) error {
	names := make([]string, len(args))
	for i, k := range args {
		names[i] = k.String()
	}
	if isOperator(name) {
		return fmt.Errorf("operator %s: %s", problem, operatorString(name, names))
	}
	return fmt.Errorf("function %s %s", functionString(name, names), problem)
}

// choose follows the chapter Type Conversion of PostgreSQL's manual, and returns
// the forms that are left at the end.
func choose(name string, args kinds) []*signature {
	exact := args
	if isOperator(name) && len(args) == 2 {
		exact = assumeKnown(args)
	}
	if s := exactSignature(name, exact); s != nil {
		return []*signature{s}
	}
	candidates := keep(signatures[name], func(s *signature) bool { return s.accepts(args, implicitly) })
	candidates = keepBest(candidates, args, func(arg, param row.Kind) bool { return arg == param })
	candidates = keepBest(candidates, args, func(arg, param row.Kind) bool {
		return arg == param || preferred(param) && categoryOf(param) == categoryOf(arg)
	})
	if len(candidates) > 1 {
		candidates = keepLikelyForUnknowns(candidates, args)
	}
	assumed := assumeKnown(args)
	if last := keep(candidates, func(s *signature) bool { return s.accepts(assumed, implicitly) }); len(last) == 1 {
		return last
	}
	return candidates
}

func implicitly(arg, param row.Kind) bool {
	if param == absent {
		return arg == row.Unknown
	}
	if param == anyAsText {
		return !arg.IsArray()
	}
	return param == anyKind || isPolymorphic(param) || coerces(arg, param, Implicit)
}

// assumeKnown gives unknown arguments the kind of the others, if those have just one.
func assumeKnown(args kinds) kinds {
	known := slices.Compact(slices.DeleteFunc(slices.Clone(args), func(k row.Kind) bool { return k == row.Unknown }))
	if len(known) != 1 {
		return args
	}
	return slices.Repeat(known, len(args))
}

func keep(candidates []*signature, wanted func(s *signature) bool) []*signature {
	return slices.DeleteFunc(slices.Clone(candidates), func(s *signature) bool { return !wanted(s) })
}

// keepBest keeps the candidates that score at the most arguments.
func keepBest(candidates []*signature, args kinds, scores func(arg, param row.Kind) bool) []*signature {
	score := func(s *signature) (n int) {
		for i, arg := range args {
			if scores(arg, s.param(i)) {
				n++
			}
		}
		return n
	}
	best := 0
	for _, s := range candidates {
		best = max(best, score(s))
	}
	return keep(candidates, func(s *signature) bool { return score(s) == best })
}

// keepLikelyForUnknowns settles a category for each unknown argument: text if any
// candidate takes it, or else the one that all take. Within it a preferred kind wins.
func keepLikelyForUnknowns(candidates []*signature, args kinds) []*signature {
	likely := candidates
	for i, arg := range args {
		if arg != row.Unknown {
			continue
		}
		offered := func(test func(param row.Kind) bool) bool {
			return slices.ContainsFunc(candidates, func(s *signature) bool { return test(s.param(i)) })
		}
		chosen := categoryOf(candidates[0].param(i))
		if offered(func(k row.Kind) bool { return categoryOf(k) == texts }) {
			chosen = texts
		} else if offered(func(k row.Kind) bool { return categoryOf(k) != chosen }) {
			return candidates
		}
		hasPreferred := offered(func(k row.Kind) bool { return categoryOf(k) == chosen && preferred(k) })
		likely = keep(likely, func(s *signature) bool {
			return categoryOf(s.param(i)) == chosen && preferred(s.param(i)) == hasPreferred
		})
	}
	if len(likely) == 0 {
		return candidates
	}
	return likely
}
