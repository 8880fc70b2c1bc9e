// Package outline finds the global names that Python code binds, without running Python.
//
// It leans towards accepting: a name that might be bound counts as bound, and a
// function's number of arguments is known only where nothing could change it.
// It takes linear time on any text, valid or not.
package outline

import (
	"maps"
	"math"
	"slices"
)

// Arity is how many positional arguments a call may have.
type Arity struct{ Least, Most int }

// Unlimited is the Most of a function that takes any number of arguments.
const Unlimited = math.MaxInt

var anyArity = Arity{Most: Unlimited}

// Outline is the global names of some files that share a namespace. The zero Outline has none.
type Outline struct {
	names map[string]Arity
	// open means that the code binds names that its text does not show.
	open bool
}

// Lookup reports whether the code may bind a name, and how that may be called.
func (o *Outline) Lookup(name string) (Arity, bool) {
	if o.open {
		return anyArity, true
	}
	arity, found := o.names[name]
	return arity, found
}

// Binds reports whether the code's text binds a name.
func (o *Outline) Binds(name string) bool {
	_, found := o.names[name]
	return found
}

// Names returns the names that the code's text binds, sorted.
func (o *Outline) Names() []string { return slices.Sorted(maps.Keys(o.names)) }

// Add reads one more file.
func (o *Outline) Add(source string) {
	const outside = math.MaxInt
	definitionIndent, decorated := outside, false
	for indent, line := range logicalLines(source) {
		o.addDeclaredGlobals(line)
		if indent > definitionIndent {
			continue
		}
		if line[0].text == "async" && len(line) > 1 {
			line = line[1:]
		}
		definitionIndent = outside
		switch first := line[0].text; {
		case first == "def" && len(line) > 1 && !decorated:
			o.bind(line[1].text, arityOf(line[2:]))
			definitionIndent = indent
		case (first == "def" || first == "class") && len(line) > 1:
			o.bind(line[1].text, anyArity)
			definitionIndent = indent
		default:
			for _, statement := range split(line, ";", 0) {
				o.addStatement(statement)
			}
		}
		decorated = line[0].text == "@"
	}
}

func (o *Outline) bind(name string, arity Arity) {
	if o.names == nil {
		o.names = map[string]Arity{}
	}
	if o.Binds(name) {
		arity = anyArity
	}
	o.names[name] = arity
}

func (o *Outline) bindAll(tokens []token) {
	for i, each := range tokens {
		attribute := i > 0 && tokens[i-1].text == "."
		if each.isName() && !attribute && !IsKeyword(each.text) {
			o.bind(each.text, anyArity)
		}
	}
}

func (o *Outline) addDeclaredGlobals(line []token) {
	if at := index(line, "global"); at >= 0 {
		o.bindAll(line[at+1:])
	}
}

// addStatement reads a statement outside any function or class, with any "if …:" before it.
func (o *Outline) addStatement(statement []token) {
	if at := index(statement, "import"); at >= 0 {
		for _, imported := range split(statement[at+1:], ",", anyDepth) {
			o.open = o.open || index(imported, "*") >= 0
			o.bindAll(imported[index(imported, "as")+1:])
		}
		return
	}
	targets := 0 // where the names that an "=" or an "in" would bind start
	inLoop := false
	for i, each := range statement {
		switch {
		case each.text == "globals" || each.text == "exec":
			o.open = true
		case each.text == "as" && i+1 < len(statement):
			o.bindAll(statement[i+1 : i+2])
		case each.text == ":=" && i > 0:
			o.bindAll(statement[i-1 : i])
		case each.depth > 0:
		case each.text == "for":
			targets, inLoop = i, true
		case each.text == "=" || each.text == "in" && inLoop:
			o.bindAll(statement[targets:i])
			targets, inLoop = i, false
		}
	}
}

// arityOf reads what follows the name in a def.
func arityOf(header []token) Arity {
	end := slices.IndexFunc(header, func(each token) bool { return each.text == ")" && each.depth == 0 })
	// The commas of a lambda in a default would pass for more parameters.
	if end < 1 || header[0].text != "(" || index(header[:end], "lambda") >= 0 {
		return anyArity
	}
	var arity Arity
	for _, parameter := range split(header[1:end], ",", 1) {
		switch first := parameter[0].text; {
		case first == "*" && len(parameter) > 1:
			return Arity{Least: arity.Least, Most: Unlimited}
		case first == "*" || first == "**":
			return arity
		case first != "/":
			arity.Most++
			if !slices.Contains(parameter, token{"=", 1}) {
				arity.Least++
			}
		}
	}
	return arity
}

const anyDepth = -1

// split returns the parts between separators at a depth, without empty ones.
func split(tokens []token, separator string, depth int) (parts [][]token) {
	start := 0
	for i := 0; i <= len(tokens); i++ {
		if i < len(tokens) && (tokens[i].text != separator || depth != anyDepth && tokens[i].depth != depth) {
			continue
		}
		if i > start {
			parts = append(parts, tokens[start:i])
		}
		start = i + 1
	}
	return parts
}

func index(tokens []token, text string) int {
	return slices.IndexFunc(tokens, func(each token) bool { return each.text == text })
}

var keywords = []string{
	"and", "as", "assert", "async", "await", "break", "class", "continue", "def", "del", "elif", "else",
	"except", "finally", "for", "from", "global", "if", "import", "in", "is", "lambda", "nonlocal",
	"not", "or", "pass", "raise", "return", "try", "while", "with", "yield",
}

// IsKeyword reports whether Python reserves a word for its syntax. True, False and None are values.
func IsKeyword(word string) bool { return slices.Contains(keywords, word) }
