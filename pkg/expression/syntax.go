package expression

import (
	"errors"
	"fmt"
	"strings"

	"github.com/expr-lang/expr/ast"
	"github.com/expr-lang/expr/file"
	"github.com/expr-lang/expr/parser"
)

// Span is a place in an expression's source, in bytes.
type Span struct{ Offset, Length int }

func (s Span) in(source string) string { return source[s.Offset : s.Offset+s.Length] }

func (s Span) through(last Span) Span {
	return Span{Offset: s.Offset, Length: last.Offset + last.Length - s.Offset}
}

// Form says what a piece of syntax is, and so which of its fields are set.
type Form uint8

// The forms of syntax.
const (
	FormLiteral     Form = iota + 1 // Value
	FormName                        // Name, such as true
	FormField                       // Alias.Name, such as r.total or time.UTC
	FormCall                        // Name(Arguments) or Alias.Name(Arguments)
	FormUnary                       // the operator Name, and one argument
	FormBinary                      // the operator Name, and two arguments
	FormConditional                 // the operator ?:, and three arguments
	FormMembership                  // the operator in or not in, its subject and then its list
)

// Syntax is a parsed expression, with no meaning given to its names yet.
type Syntax struct {
	// Span includes any parentheses around it.
	Span
	Form        Form
	Alias, Name string
	// Value is a string, an int64, a float64, or a decimal.Decimal for an integer too large for an int64.
	Value     any
	Arguments []*Syntax
	// digits is the text of a float literal.
	digits string
}

// FullName returns Alias.Name, or Name if there is no alias.
func (s *Syntax) FullName() string {
	if s.Alias == "" {
		return s.Name
	}
	return s.Alias + "." + s.Name
}

// maxLexemes is the longest expression, in names, literals and symbols.
const maxLexemes = 10_000

// cellWidth is how many characters stand for each lexeme before expr's parser.
// It sees only a skeleton such as "x   +   x   ", in which no word is reserved,
// no literal is reinterpreted, and a position gives the lexeme by division.
const cellWidth = 4

// Parse reads source with Go's syntax and precedence. Its error is an Errors.
func Parse(source string) (*Syntax, error) {
	lexemes, mistakes := scan(source)
	if len(mistakes) > 0 {
		return nil, mistakes
	}
	r := reader{source: source, lexemes: lexemes, closing: map[int]int{}, enclosed: map[*Syntax]bool{}}
	if syntax := r.parse(); len(r.mistakes) == 0 {
		return syntax, nil
	}
	return nil, r.mistakes
}

// reader turns lexemes into syntax.
type reader struct {
	source   string
	lexemes  []lexeme
	closing  map[int]int      // from each "(" to its ")", and each "[" to its "]"
	enclosed map[*Syntax]bool // what stands in parentheses of its own
	mistakes Errors
}

func (r *reader) parse() *Syntax {
	whole := Span{Length: len(r.source)}
	switch {
	case len(r.lexemes) == 0:
		r.mistakes.add(whole, "", "the expression is empty")
	case len(r.lexemes) > maxLexemes:
		r.mistakes.add(whole, "", "the expression has more than %d names, literals and symbols", maxLexemes)
	default:
		r.pairBrackets()
		r.checkNeighbours()
	}
	if len(r.mistakes) > 0 {
		return nil
	}
	tree, err := parser.ParseWithConfig(r.skeleton(), nil)
	var located *file.Error
	switch {
	case err == nil:
		return r.convert(tree.Node)
	case errors.As(err, &located) && located.From%cellWidth == 0:
		r.unexpected(located.From / cellWidth)
	default: // The end of the text is reported at its last character.
		last := r.lexemes[len(r.lexemes)-1]
		r.mistakes.add(last.Span, "", "a value is missing after %q", last.in(r.source))
	}
	return nil
}

func (r *reader) unexpected(index int) {
	at := r.lexemes[min(index, len(r.lexemes)-1)].Span
	r.mistakes.add(at, wordHints[strings.ToLower(at.in(r.source))], "unexpected %q", clip(at.in(r.source)))
}

var wordHints = map[string]string{
	"and": "write &&", "or": "write ||", "is": "write is_null(x) or !is_null(x)", "like": "use strings.Contains or re.MatchString",
}

var openings = map[string]string{")": "(", "]": "["}

func (r *reader) pairBrackets() {
	var open []int
	for i, l := range r.lexemes {
		opening := openings[l.symbol]
		switch {
		case l.symbol == "(" || l.symbol == "[":
			open = append(open, i)
		case opening == "":
		case len(open) == 0 || r.lexemes[open[len(open)-1]].symbol != opening:
			r.unexpected(i)
		default:
			r.closing[open[len(open)-1]], open = i, open[:len(open)-1]
		}
	}
	for _, i := range open {
		r.mistakes.add(r.lexemes[i].Span, "", "this %s is not closed", map[string]string{"(": "parenthesis", "[": "list"}[r.lexemes[i].symbol])
	}
}

// checkNeighbours refuses what expr's grammar would take in a sense of its own.
func (r *reader) checkNeighbours() {
	var previous lexeme
	for _, l := range append(r.lexemes[:len(r.lexemes):len(r.lexemes)], lexeme{}) {
		switch {
		case previous.takesList() && l.symbol != "[":
			r.mistakes.add(previous.Span, "write it as in [1, 2]", "a list must follow %s", previous.symbol)
		case l.symbol == "[" && !previous.takesList():
			r.mistakes.add(l.Span, "a list can only follow in", `unexpected "["`)
		case previous.symbol == "[" && l.symbol == "]":
			r.mistakes.add(previous.through(l.Span), "", "the list is empty")
		case previous.symbol == "?" && l.symbol == ":":
			r.mistakes.add(previous.through(l.Span), "to replace a null, write ??", "a value is missing between ? and :")
		}
		previous = l
	}
}

func (r *reader) skeleton() string {
	skeleton := []byte(strings.Repeat(" ", cellWidth*len(r.lexemes)))
	afterName := false
	for i, l := range r.lexemes {
		spelling := spellings[l.symbol]
		switch {
		case l.operand != nil:
			spelling = "x"
		case l.symbol == "(" && !afterName:
			spelling = "x(" // As a call, a group keeps its place in the tree.
		}
		copy(skeleton[i*cellWidth:], spelling)
		afterName = l.is(FormName) || l.is(FormField)
	}
	return string(skeleton)
}

func (r *reader) convert(node ast.Node) *Syntax {
	index := node.Location().From / cellWidth
	l := r.lexemes[index]
	switch node := node.(type) {
	case *ast.UnaryNode:
		operand := r.convert(node.Node)
		return &Syntax{Span: l.through(operand.Span), Form: FormUnary, Name: l.symbol, Arguments: []*Syntax{operand}}
	case *ast.BinaryNode:
		if l.takesList() {
			return r.convertMembership(index, node)
		}
		return r.convertBinary(index, node)
	case *ast.ConditionalNode:
		arguments := r.convertAll([]ast.Node{node.Cond, node.Exp1, node.Exp2})
		return &Syntax{Span: arguments[0].through(arguments[2].Span), Form: FormConditional, Name: "?:", Arguments: arguments}
	case *ast.CallNode:
		return r.convertCall(index, node.Arguments)
	default:
		return l.operand
	}
}

func (r *reader) convertAll(nodes []ast.Node) []*Syntax {
	converted := make([]*Syntax, len(nodes))
	for i, node := range nodes {
		converted[i] = r.convert(node)
	}
	return converted
}

func (r *reader) convertBinary(index int, node *ast.BinaryNode) *Syntax {
	symbol, sides := r.lexemes[index].symbol, r.convertAll([]ast.Node{node.Left, node.Right})
	if symbol == "!" {
		r.unexpected(index)
	}
	whole := &Syntax{Span: sides[0].through(sides[1].Span), Form: FormBinary, Name: symbol, Arguments: sides}
	for _, side := range sides {
		// Languages disagree on what a + b ?? 0 means, and either reading gives a number.
		if symbol == "??" && side.Form == FormBinary && side.Name != "??" && !r.enclosed[side] {
			r.mistakes.add(whole.Span, fmt.Sprintf("write (a ?? b) %[1]s c or a ?? (b %[1]s c)", side.Name), "?? and %s need parentheses to say which comes first", side.Name)
			break
		}
	}
	return whole
}

func (r *reader) convertMembership(index int, node *ast.BinaryNode) *Syntax {
	subject, last := r.convert(node.Left), r.closing[index+1]
	list, is := node.Right.(*ast.ArrayNode)
	if !is {
		r.unexpected(last + 1)
		return subject
	}
	arguments := append([]*Syntax{subject}, r.convertAll(list.Nodes)...)
	return &Syntax{Span: subject.through(r.lexemes[last].Span), Form: FormMembership, Name: r.lexemes[index].symbol, Arguments: arguments}
}

func (r *reader) convertCall(index int, nodes []ast.Node) *Syntax {
	arguments := r.convertAll(nodes)
	first := r.lexemes[index]
	if name := first.operand; name != nil {
		span := first.through(r.lexemes[r.closing[index+1]].Span)
		return &Syntax{Span: span, Form: FormCall, Alias: name.Alias, Name: name.Name, Arguments: arguments}
	}
	last := r.closing[index]
	span := first.through(r.lexemes[last].Span)
	if len(arguments) != 1 || r.lexemes[last-1].symbol == "," {
		r.mistakes.add(span, "", "these parentheses must hold one value")
		return &Syntax{Span: span}
	}
	arguments[0].Span, r.enclosed[arguments[0]] = span, true
	return arguments[0]
}
