package expr

import (
	"maps"
	"slices"
	"strings"

	"viewd/internal/row"
)

// Kinds that only a signature can name.
const (
	// anyKind takes an argument as it is.
	anyKind row.Kind = 0xff - iota
	// anyAsText takes any argument, and casts it to text.
	anyAsText
	// absent is a type that PostgreSQL has and viewd lacks, such as interval.
	absent
)

// signature is one form of an operator or function.
type signature struct {
	name     string
	params   kinds
	variadic bool // the last parameter repeats
	result   row.Kind
	fails    func(args []*Expr) bool // whether a call on these can raise; nil if none can
	doc      string                  // empty for what the reference leaves out
	impl     implementation

	// bind, if set, types the arguments in place of overload resolution.
	bind func(name string, args []*Expr) (*Expr, error)
}

type kinds = []row.Kind

func always([]*Expr) bool { return true }

// rival is a form that only PostgreSQL has. It takes part in resolution, so that a
// literal is never given a type that PostgreSQL would not give it.
func rival(name string, params ...row.Kind) signature { return signature{name: name, params: params} }

// signatures holds every form by name. Only init writes it; an initialiser could
// not, because some forms bind by resolving others.
var signatures = map[string][]*signature{}

func init() {
	topics := slices.Concat(logicSignatures(), comparisonSignatures(), arithmeticSignatures(), roundingSignatures(),
		textSignatures(), likeSignatures(), timeSignatures(), jsonSignatures())
	for i, s := range topics {
		signatures[s.name] = append(signatures[s.name], &topics[i])
	}
}

func (s *signature) param(i int) row.Kind { return s.params[min(i, len(s.params)-1)] }

// accepts reports whether args are of the right number, and each passes fits.
func (s *signature) accepts(args kinds, fits func(arg, param row.Kind) bool) bool {
	if len(args) < len(s.params) || len(args) > len(s.params) && !s.variadic {
		return false
	}
	for i, arg := range args {
		if !fits(arg, s.param(i)) {
			return false
		}
	}
	return true
}

func exactly(arg, param row.Kind) bool { return arg == param || param == anyKind }

func exactSignature(name string, args kinds) *signature {
	for _, s := range signatures[name] {
		if s.accepts(args, exactly) {
			return s
		}
	}
	return nil
}

// signatureOf finds the form that a call was resolved to.
func signatureOf(call *Expr) *signature { return exactSignature(call.Name, kindsOf(call.Args)) }

func kindsOf(args []*Expr) kinds {
	list := make(kinds, len(args))
	for i, arg := range args {
		list[i] = arg.Type.Kind
	}
	return list
}

func isOperator(name string) bool { return name != "" && strings.Trim(name, "+-*/<>=~!@#%^&|`?") == "" }

// callable reports whether SQL can reach name through Call.
func callable(name string) bool {
	return slices.ContainsFunc(signatures[name], func(s *signature) bool { return s.doc != "" })
}

// Functions lists the names of the functions, in order.
func Functions() []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(signatures)), func(name string) bool {
		return isOperator(name) || !callable(name)
	})
}
