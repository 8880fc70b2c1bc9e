package python

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/runnel-etl/runnel/internal/suggest"
	"github.com/runnel-etl/runnel/pkg/column"
	"github.com/runnel-etl/runnel/pkg/expression"
	"github.com/runnel-etl/runnel/pkg/node"
	"github.com/runnel-etl/runnel/pkg/nodes/python/internal/outline"
	"github.com/runnel-etl/runnel/pkg/script"
	"github.com/shopspring/decimal"
)

// formula is one calculated field.
type formula struct {
	column.Field
	position int
	text     script.Text
	// whole means that it works on lists.
	whole bool
	// bare means that it is only a field.
	bare bool
	// python is the expression, over the names that inputVariable and fieldVariable give.
	python string
	// inputs and fields are the positions that it reads in r and in p.
	inputs, fields []int
}

// reserved starts the variables of generated code.
const reserved = "_runnel_"

func inputVariable(position int) string { return reserved + "r" + strconv.Itoa(position) }
func fieldVariable(position int) string { return reserved + "p" + strconv.Itoa(position) }

// builtins are the functions that a formula may call without defining them.
var builtins = map[string]outline.Arity{
	"abs": {Least: 1, Most: 1}, "bool": {Most: 1}, "float": {Most: 1}, "int": {Most: 2},
	"len": {Least: 1, Most: 1}, "round": {Least: 1, Most: 2}, "str": {Most: 3},
}

// spellings gives Python's word for each operator and constant that Go spells otherwise.
var spellings = map[string]string{"&&": "and", "||": "or", "!": "not", "true": "True", "false": "False"}

// givenNames exist in the namespace whatever the code is.
var givenNames = []string{"True", "False", "None", "json", "traceback"}

// scope is what formulas can name. A schema or the outline is nil if a mistake has left it unknown.
type scope struct {
	input, calculated expression.Input
	code              *outline.Outline
	// parameters holds values by their full name, as in params.rate.
	parameters map[string]any
}

// translation turns one formula into Python, and reports its mistakes.
type translation struct {
	*scope
	formula  *formula
	reporter *script.Reporter
	python   strings.Builder
}

func (s *scope) translate(reporter *script.Reporter, position int, settings fieldSettings) *formula {
	f := &formula{Field: s.calculated.Schema[position], position: position, text: settings.Expression.AsExpression(), whole: settings.Columns}
	if f.text.Value == "" {
		return f
	}
	syntax, err := expression.Parse(f.text.Value)
	if err != nil {
		reporter.Expression(f.text, err)
		return f
	}
	t := &translation{scope: s, formula: f, reporter: reporter}
	f.bare = syntax.Form == expression.FormField
	if !f.bare && syntax.Form != expression.FormCall {
		t.fail(syntax, "move the rest into a function, or into its arguments", "a formula is one field or one call")
	}
	t.write(syntax)
	f.python = t.python.String()
	return f
}

func (t *translation) fail(at *expression.Syntax, hint, format string, arguments ...any) {
	t.reporter.Errorf(t.formula.text.Part(at.Offset, at.Length), format, arguments...).Hint = strings.TrimSpace(hint)
}

func (t *translation) write(syntax *expression.Syntax) {
	switch syntax.Form {
	case expression.FormLiteral:
		t.python.WriteString(literal(syntax.Value, t.formula.text.Value[syntax.Offset:][:syntax.Length]))
	case expression.FormName:
		t.writeName(syntax)
	case expression.FormField:
		t.writeField(syntax)
	case expression.FormCall:
		t.writeCall(syntax)
	default:
		if syntax.Form == expression.FormConditional || syntax.Form == expression.FormMembership || syntax.Name == "??" {
			t.fail(syntax, "compute it in the function, or in another field", "%s cannot be used in a call to Python", syntax.Name)
			return
		}
		t.writeOperation(syntax)
	}
}

var quoteEscaper = strings.NewReplacer(`"`, `\"`, "\r", `\r`, "\x00", `\x00`)

// literal spells a value in Python. Escapes between double quotes mean what they
// do in Python, and text between backticks has none.
func literal(value any, source string) string {
	switch value := value.(type) {
	case string:
		if strings.Contains(source, "`"+value+"`") {
			return strconv.QuoteToASCII(value)
		}
		return `"` + quoteEscaper.Replace(value) + `"`
	case float64:
		return strconv.FormatFloat(value, 'e', -1, 64)
	default:
		return fmt.Sprint(value)
	}
}

func (t *translation) writeOperation(syntax *expression.Syntax) {
	operator, operands, before := syntax.Name, syntax.Arguments, len(t.formula.inputs)+len(t.formula.fields)
	if spelling, differs := spellings[operator]; differs {
		operator = spelling
	}
	// A unary operation always gets parentheses. A binary one gets them only
	// where the source has them, so that a < b < c is Python's chain.
	opening, closing := "", ""
	if syntax.Offset < operands[0].Offset {
		opening, closing = "(", ")"
	}
	t.python.WriteString(opening)
	if syntax.Form == expression.FormBinary {
		t.write(operands[0])
	}
	t.python.WriteString(" " + operator + " ")
	t.write(operands[len(operands)-1])
	t.python.WriteString(closing)
	if t.formula.whole && before < len(t.formula.inputs)+len(t.formula.fields) {
		t.fail(syntax, "compute it in the function, or in another field", "with columns, %s would work on lists and not on their values", syntax.Name)
	}
}

func (t *translation) writeField(syntax *expression.Syntax) {
	switch syntax.Alias {
	case t.input.Alias:
		t.formula.inputs = t.writeColumn(syntax, t.input.Schema, inputVariable, t.formula.inputs)
	case t.calculated.Alias:
		t.formula.fields = t.writeColumn(syntax, t.calculated.Schema, fieldVariable, t.formula.fields)
	default:
		if value, found := t.parameters[syntax.FullName()]; found {
			t.python.WriteString("(" + parameterLiteral(value) + ")")
		} else {
			t.writeAttribute(syntax)
		}
	}
}

// parameterLiteral spells a parameter's value. A decimal is a float, and a date its text.
func parameterLiteral(value any) string {
	switch value := value.(type) {
	case string:
		return strconv.QuoteToASCII(value)
	case bool:
		return spellings[strconv.FormatBool(value)]
	case decimal.Decimal:
		return literal(value.InexactFloat64(), "")
	case expression.Date:
		return strconv.Quote(value.Format(time.DateOnly))
	}
	return literal(value, "")
}

// writeColumn writes the variable that holds a field, and adds the field to those used.
func (t *translation) writeColumn(syntax *expression.Syntax, schema column.Schema, variable func(int) string, used []int) []int {
	position := schema.Index(syntax.Name)
	if position >= 0 {
		t.python.WriteString(variable(position))
		return append(used, position)
	}
	if schema != nil {
		t.fail(syntax, node.Choices(syntax.Name, syntax.Alias+" has", schema.Names()), "unknown field %q", syntax.FullName())
	}
	return used
}

// writeAttribute writes a part of a Python global, such as math.pi.
func (t *translation) writeAttribute(syntax *expression.Syntax) {
	if t.usable(syntax, syntax.Alias) && t.usable(syntax, syntax.Name) && !t.defined(syntax.Alias) {
		t.fail(syntax, "a formula sees the fields of r and p, and the globals of the Python code", "unknown name %q", syntax.FullName())
	}
	t.python.WriteString(syntax.FullName())
}

func (t *translation) writeName(syntax *expression.Syntax) {
	name := syntax.Name
	_, builtin := builtins[name]
	if spelling, differs := spellings[name]; differs && t.code != nil && !t.code.Binds(name) {
		name = spelling
	}
	// Python has more builtins than ours, so only running the formula can tell.
	if t.usable(syntax, name) && !builtin && !t.defined(name) {
		candidates := slices.Concat(t.code.Names(), qualified(t.input), qualified(t.calculated))
		at := t.formula.text.Part(syntax.Offset, syntax.Length)
		t.reporter.Warnf(at, "the Python code does not define %q", name).Hint = suggest.Hint(name, candidates)
	}
	t.python.WriteString(name)
}

func (t *translation) writeCall(call *expression.Syntax) {
	if call.Alias != "" {
		t.writeAttribute(call)
	} else if t.python.WriteString(call.Name); t.usable(call, call.Name) && t.code != nil {
		t.checkCall(call)
	}
	t.python.WriteString("(")
	for _, argument := range call.Arguments {
		t.write(argument)
		t.python.WriteString(", ")
	}
	t.python.WriteString(")")
}

func (t *translation) checkCall(call *expression.Syntax) {
	arity, found := t.code.Lookup(call.Name)
	if !found {
		arity, found = builtins[call.Name]
	}
	if count := len(call.Arguments); !found {
		hint := node.Choices(call.Name, "A formula can call", slices.Concat(t.code.Names(), slices.Sorted(maps.Keys(builtins))))
		t.fail(call, hint, "the Python code does not define %q at its top level", call.Name)
	} else if count < arity.Least || count > arity.Most {
		t.fail(call, "", "%s takes %s, but is given %d", call.Name, describeArity(arity), count)
	}
}

func describeArity(arity outline.Arity) string {
	switch {
	case arity.Most == outline.Unlimited:
		return fmt.Sprintf("%d or more arguments", arity.Least)
	case arity.Least != arity.Most:
		return fmt.Sprintf("%d to %d arguments", arity.Least, arity.Most)
	case arity.Least == 1:
		return "1 argument"
	}
	return fmt.Sprintf("%d arguments", arity.Least)
}

// usable reports whether a word can be a name in generated code.
func (t *translation) usable(at *expression.Syntax, word string) bool {
	taken := outline.IsKeyword(word) || strings.HasPrefix(word, reserved)
	if taken {
		t.fail(at, "", "%q is reserved, and cannot be a name in a formula", word)
	}
	return !taken
}

func (t *translation) defined(name string) bool {
	if t.code == nil || slices.Contains(givenNames, name) {
		return true
	}
	_, found := t.code.Lookup(name)
	return found
}

func qualified(input expression.Input) []string {
	names := input.Schema.Names()
	for i, name := range names {
		names[i] = input.Alias + "." + name
	}
	return names
}
