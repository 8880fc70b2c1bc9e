package expression

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
)

// Function is an entry in the table of functions. Func1, Func2 and Func3 make one.
type Function struct {
	// Name is one word or two, as in len or strings.ReplaceAll.
	Name string
	// Doc says what it returns, for the reference.
	Doc string

	// signatures are tried in order.
	signatures []signature
	// guards means that the first argument decides which rows reach the others.
	guards bool
}

// Signatures returns each way to call the function, as in "len(string) int".
func (f Function) Signatures() []string {
	texts := make([]string, len(f.signatures))
	for i, s := range f.signatures {
		parameters := joinKinds(s.parameters, ", ")
		if s.variadic {
			parameters += "…"
		}
		texts[i] = fmt.Sprintf("%s(%s) %s", f.Name, parameters, s.result)
	}
	return texts
}

// signature is one way to call a function.
type signature struct {
	parameters []kind
	// variadic means that the last parameter takes any number of arguments.
	variadic bool
	result   kind
	// scale, if set, gives the places of a decimal result.
	scale func(arguments []term) uint8
	// build returns the node for one use, or nil after reporting a mistake.
	build func(*site) node
}

func (s signature) parameter(i int) kind { return s.parameters[min(i, len(s.parameters)-1)] }

// resultScale is, unless the signature says otherwise, that of the finest decimal argument.
func (s signature) resultScale(arguments []term) uint8 {
	switch {
	case s.result != kindDecimal:
		return 0
	case s.scale != nil:
		return s.scale(arguments)
	case slices.Contains(kindsOf(arguments), kindDecimal):
		return finestScale(arguments)
	}
	return cents
}

func finestScale(arguments []term) (scale uint8) {
	for _, argument := range arguments {
		scale = max(scale, argument.scale)
	}
	return scale
}

// withScale returns the signature with a decimal result of that many places.
func (s signature) withScale(scale uint8) signature {
	s.scale = func([]term) uint8 { return scale }
	return s
}

func (s signature) accepts(arguments []kind) bool {
	if len(arguments) != len(s.parameters) && (!s.variadic || len(arguments) < len(s.parameters)-1) {
		return false
	}
	for i, argument := range arguments {
		if !s.parameter(i).accepts(argument) {
			return false
		}
	}
	return true
}

// custom is a signature that looks at each use before choosing its node.
func custom(build func(*site) node, result kind, parameters ...kind) signature {
	return signature{parameters: parameters, result: result, build: build}
}

// checked is a signature whose kernel may fail.
func checked(k kernel, result kind, parameters ...kind) signature {
	return custom(func(s *site) node { return s.call(k) }, result, parameters...)
}

// safe is a signature whose kernel never fails.
func safe(k kernel, result kind, parameters ...kind) signature {
	return custom(func(s *site) node { return s.safeCall(k) }, result, parameters...)
}

// unchanged is a signature that returns its argument.
func unchanged(result, parameter kind) signature {
	return custom(func(s *site) node { return s.arguments[0].node }, result, parameter)
}

func define(name, doc string, signatures ...signature) Function {
	return Function{Name: name, Doc: doc, signatures: signatures}
}

// Functions is a table of functions. It never changes, so goroutines can share it.
type Functions struct{ byName map[string]Function }

var builtin = sync.OnceValue(func() *Functions {
	return new(Functions).With(slices.Concat(conversions(), choices(), mathFunctions(), textFunctions(), timeFunctions())...)
})

// Builtin returns the functions that every script has.
func Builtin() *Functions { return builtin() }

// With returns a table that also has the given functions, in place of any of the same name.
func (f *Functions) With(functions ...Function) *Functions {
	byName := map[string]Function{}
	maps.Copy(byName, f.byName)
	for _, function := range functions {
		byName[function.Name] = function
	}
	return &Functions{byName: byName}
}

// All returns the functions in order of name.
func (f *Functions) All() []Function {
	return slices.SortedFunc(maps.Values(f.byName), func(a, b Function) int { return strings.Compare(a.Name, b.Name) })
}
