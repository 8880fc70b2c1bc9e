package expression

import (
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/shopspring/decimal"

	"github.com/runnel-etl/runnel/internal/suggest"
	"github.com/runnel-etl/runnel/pkg/column"
)

// term is a checked piece of an expression. The zero term stands for a mistake.
type term struct {
	node node
	kind kind
	// scale is a decimal's declared places. Its values may have more, until they are rounded or stored.
	scale    uint8
	nullable bool
	span     Span
	// exact is the decimal twin of a float made of literals; see check_literal.go.
	exact *term
}

// String returns the term's type, as a message shows it.
func (t term) String() string {
	if t.kind == kindDecimal {
		return column.Decimal(t.scale).String()
	}
	return t.kind.String()
}

func allNullable(terms []term) bool {
	return !slices.ContainsFunc(terms, func(t term) bool { return !t.nullable })
}

func anyNullable(terms []term) bool {
	return slices.ContainsFunc(terms, func(t term) bool { return t.nullable })
}

func typed(n node, k kind, t column.Type) term {
	return term{node: n, kind: k, scale: t.Scale, nullable: t.Nullable}
}

func (t term) columnType() column.Type {
	result := t.kind.columnType()
	result.Scale, result.Nullable = t.scale, t.nullable
	return result
}

// constantText returns the value of a string term that is known at load.
func (t term) constantText() (string, bool) {
	if c, ok := t.node.(*constant); ok && t.kind == kindString {
		return c.value.View(0), true
	}
	return "", false
}

// checker turns syntax into nodes, collecting every mistake on the way.
type checker struct {
	compiled
	scope    Scope
	mistakes Errors
	// guarded is set within a part that a row may never reach. What is sure to
	// fail there is left to fail when a row does.
	guarded bool
	// grouped collects the aggregates, where they are allowed.
	grouped *Grouped
}

func newChecker(source string, scope Scope) *checker {
	if scope.Functions == nil {
		scope.Functions = Builtin()
	}
	return &checker{compiled: compiled{source: source, uses: map[int][]int{}}, scope: scope}
}

func (c *checker) check(syntax *Syntax) (checked term) {
	switch {
	case syntax.Form == FormLiteral:
		checked = literal(syntax.Value)
		checked.exact = c.exactLiteral(syntax)
	case syntax.Form == FormName && syntax.Name == "null":
		checked = term{kind: kindNull, nullable: true}
	case syntax.Form == FormName, syntax.Form == FormField:
		checked = c.checkName(syntax)
	case c.grouped != nil && isAggregate(syntax):
		checked = c.liftAggregate(syntax)
	default:
		checked = c.checkCall(syntax)
	}
	checked.span = syntax.Span
	return checked
}

func (c *checker) checkGuarded(syntax *Syntax, guarded bool) term {
	outer := c.guarded
	c.guarded = outer || guarded
	checked := c.check(syntax)
	c.guarded = outer
	return checked
}

// literal returns a constant, or the zero term if value is of no known type.
func literal(value any) term {
	var k kind
	switch given := value.(type) {
	case string:
		k = kindString
	case bool:
		k = kindBool
	case int64:
		k = kindInt
	case float64:
		k = kindFloat
	case decimal.Decimal:
		k = kindDecimal
	case time.Time:
		k = kindDatetime
	case Date:
		k, value = kindDate, given.Time
	case time.Month:
		k, value = kindMonth, int64(given)
	case *time.Location:
		k, value = kindZone, inZone(given)
	default:
		return term{}
	}
	return typed(&constant{column.Of(k.columnType(), value)}, k, k.columnType())
}

var builtinConstants = func() map[string]any {
	constants := map[string]any{"true": true, "false": false, "time.UTC": time.UTC}
	for month := time.January; month <= time.December; month++ {
		constants["time."+month.String()] = month
	}
	return constants
}()

func (c *checker) checkName(syntax *Syntax) term {
	for input := range c.scope.Inputs {
		if syntax.Form == FormField && c.scope.Inputs[input].Alias == syntax.Alias && c.scope.Constants[syntax.FullName()] == nil {
			return c.checkField(syntax, input)
		}
	}
	name := syntax.FullName()
	value, found := c.scope.Constants[name]
	if found {
		c.constants = append(c.constants, name)
	} else {
		value, found = builtinConstants[name]
	}
	checked := literal(value)
	if number, is := value.(decimal.Decimal); is && c.scope.ExactLiterals {
		// A type of two places would round a rate of 0.195, so it is what its digits would be in its place.
		checked = literal(number.InexactFloat64())
		checked.exact = c.exactLiteral(&Syntax{Span: syntax.Span, digits: number.String()})
	}
	switch {
	case !found:
		c.mistakes.add(syntax.Span, c.hintForName(syntax), "unknown name %q", clip(name))
	case checked.kind == 0:
		c.mistakes.add(syntax.Span, "", "the constant %s is a Go %T, which no column can hold", name, value)
	}
	return checked
}

func (c *checker) checkField(syntax *Syntax, input int) term {
	schema := c.scope.Inputs[input].Schema
	position := schema.Index(syntax.Name)
	if position < 0 {
		names := schema.Names()
		hint := suggest.Hint(syntax.Name, names) + " " + syntax.Alias + " has: " + listNames(names)
		c.mistakes.add(syntax.Span, strings.TrimSpace(hint), "unknown field %q", clip(syntax.FullName()))
		return term{}
	}
	return c.readColumn(input, position, schema[position].Type)
}

func (c *checker) readColumn(input, position int, t column.Type) term {
	c.uses[input] = append(c.uses[input], position)
	return typed(&field{input: input, position: position, result: t}, kindOf(t), t)
}

func listNames(names []string) string {
	const most = 20
	switch {
	case len(names) == 0:
		return "no fields"
	case len(names) > most:
		return strings.Join(names[:most], ", ") + ", …"
	}
	return strings.Join(names, ", ")
}

func (c *checker) hintForName(syntax *Syntax) string {
	if _, found := c.scope.Functions.byName[syntax.FullName()]; found {
		return "it is a function: call it with parentheses"
	}
	var aliases []string
	for _, input := range c.scope.Inputs {
		if input.Schema.Index(syntax.Name) >= 0 {
			return `did you mean "` + input.Alias + "." + syntax.Name + `"?`
		}
		aliases = append(aliases, input.Alias+".")
	}
	constants := slices.AppendSeq(slices.Collect(maps.Keys(builtinConstants)), maps.Keys(c.scope.Constants))
	slices.Sort(constants)
	if hint := suggest.Hint(syntax.FullName(), constants); hint != "" || len(aliases) == 0 {
		return hint
	}
	return "fields here start with " + strings.Join(aliases, " or ")
}
