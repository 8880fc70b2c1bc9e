package expression

import (
	"errors"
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
	FormLiteral Form = iota + 1 // Value
	FormName                    // Name, such as true
	FormField                   // Alias.Name, such as r.total or time.UTC
	FormCall                    // Name(Arguments) or Alias.Name(Arguments)
	FormUnary                   // the operator Name, and one argument
	FormBinary                  // the operator Name, and two arguments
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
	r := reader{source: source, lexemes: lexemes, closing: map[int]int{}}
	if syntax := r.parse(); len(r.mistakes) == 0 {
		return syntax, nil
	}
	return nil, r.mistakes
}

// reader turns lexemes into syntax.
type reader struct {
	source   string
	lexemes  []lexeme
	closing  map[int]int // from each "(" to its ")"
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
		r.pairParentheses()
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
	hint := map[string]string{"and": "write &&", "or": "write ||"}[strings.ToLower(at.in(r.source))]
	r.mistakes.add(at, hint, "unexpected %q", clip(at.in(r.source)))
}

func (r *reader) pairParentheses() {
	var open []int
	for i, l := range r.lexemes {
		switch {
		case l.symbol == "(":
			open = append(open, i)
		case l.symbol == ")" && len(open) == 0:
			r.unexpected(i)
		case l.symbol == ")":
			r.closing[open[len(open)-1]], open = i, open[:len(open)-1]
		}
	}
	for _, i := range open {
		r.mistakes.add(r.lexemes[i].Span, "", "this parenthesis is not closed")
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
		if l.symbol == "!" {
			r.unexpected(index)
		}
		left, right := r.convert(node.Left), r.convert(node.Right)
		return &Syntax{Span: left.through(right.Span), Form: FormBinary, Name: l.symbol, Arguments: []*Syntax{left, right}}
	case *ast.CallNode:
		return r.convertCall(index, node.Arguments)
	default:
		return l.operand
	}
}

func (r *reader) convertCall(index int, nodes []ast.Node) *Syntax {
	arguments := make([]*Syntax, len(nodes))
	for i, node := range nodes {
		arguments[i] = r.convert(node)
	}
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
	arguments[0].Span = span
	return arguments[0]
}
