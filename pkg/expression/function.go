package expression

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/runnel-etl/runnel/internal/suggest"
	"github.com/runnel-etl/runnel/pkg/column"
)

// Function is an entry in the table of functions. Func1, Func2 and Func3 make one.
type Function struct {
	// Name is one word or two, as in len or strings.ReplaceAll.
	Name string
	// Doc says what it returns, for the reference.
	Doc string
	// Example is a call and Result is what it gives, for the reference.
	Example, Result string

	// summary, if set, stands in the reference for signatures that differ only in their type.
	summary string
	// otherNames are what other languages call it, in lower case and without underscores, for hints.
	otherNames []string
	// compares means that null as an argument is a mistake.
	compares bool
	// signatures are tried in order.
	signatures []signature
	// guards means that the first argument decides which rows reach the others.
	guards bool
}

// Signatures returns each way to call the function, as in "len(string) int".
func (f Function) Signatures() []string {
	if f.summary != "" {
		return []string{f.summary}
	}
	texts := make([]string, len(f.signatures))
	for i, s := range f.signatures {
		parameters := strings.Join(namesOf(s.parameters), ", ")
		if s.variadic {
			parameters += "…"
		}
		texts[i] = fmt.Sprintf("%s(%s) %s", f.Name, parameters, s.result)
		if s.nullable != nil && s.nullable(make([]term, len(s.parameters))) {
			texts[i] += "?"
		}
	}
	return texts
}

func (f Function) example(call, result string) Function {
	f.Example, f.Result = call, result
	return f
}

func (f Function) knownAs(names ...string) Function {
	f.otherNames = names
	return f
}

func (f Function) summarized(summary string) Function {
	f.summary = summary
	return f
}

// signature is one way to call a function.
type signature struct {
	parameters []kind
	// variadic means that the last parameter takes any number of arguments.
	variadic bool
	result   kind
	// scale, if set, gives the places of a decimal result.
	scale func(arguments []term) uint8
	// nullable, if set, says whether the result can be null. Otherwise it can if any argument can.
	nullable func(arguments []term) bool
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

// dividing returns the signature with a decimal result of at least two places.
func (s signature) dividing() signature {
	s.scale = func(arguments []term) uint8 { return max(finestScale(arguments), cents) }
	return s
}

// giving returns the signature with another kind of result that has the same form.
func (s signature) giving(result kind) signature {
	s.result = result
	return s
}

// repeating returns the signature with any number of arguments for its last parameter.
func (s signature) repeating() signature {
	s.variadic = true
	return s
}

// alwaysNullable marks signatures that can give null for arguments that are not.
func alwaysNullable(signatures ...signature) []signature {
	for i := range signatures {
		signatures[i].nullable = func([]term) bool { return true }
	}
	return signatures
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
	return new(Functions).With(slices.Concat(
		conversions(), choices(), nullFunctions(), mathFunctions(),
		textFunctions(), textEditingFunctions(), extractingFunctions(), cleaningFunctions(),
		timeFunctions(), dateFunctions(), calendarFunctions(),
	)...)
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

// find also takes decimal4 and its like, and abs for math.Abs and so on.
func (f *Functions) find(name string) (Function, bool) {
	if function, found := f.byName[name]; found {
		return function, true
	}
	if t, err := column.ParseType(name); err == nil && t.Kind == column.KindDecimal {
		return decimalConversion(t.Scale), true
	}
	function, found := f.byName["math."+strings.ToUpper(name[:1])+name[1:]]
	return function, found && name == strings.ToLower(name)
}

// hint suggests what an unknown name may mean.
func (f *Functions) hint(name string) string {
	wanted := plainName(name)
	if operator, found := map[string]string{"coalesce": "a ?? b", "ifnull": "a ?? b", "nvl": "a ?? b", "if": "condition ? a : b"}[wanted]; found {
		return "write " + operator
	}
	var names, alike []string
	for _, function := range f.All() {
		if names = append(names, function.Name); plainName(function.Name) == wanted || slices.Contains(function.otherNames, wanted) {
			alike = append(alike, function.Name)
		}
	}
	if len(alike) > 0 && !strings.Contains(name, ".") {
		return "write " + strings.Join(alike, " or ")
	}
	for _, aggregate := range aggregates {
		names = append(names, aggregate.name, aggregate.name+conditionalSuffix)
	}
	if hint := suggest.Hint(name, names); hint != "" || len(alike) == 0 {
		return hint
	}
	return "write " + strings.Join(alike, " or ")
}

// plainName returns a name without its prefix, case or underscores.
func plainName(name string) string {
	return strings.ToLower(strings.ReplaceAll(name[strings.IndexByte(name, '.')+1:], "_", ""))
}
