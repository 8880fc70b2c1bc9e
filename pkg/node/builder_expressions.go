package node

import (
	"fmt"
	"go/token"
	"reflect"
	"slices"
	"strings"
	"sync"

	"github.com/runnel-etl/runnel/internal/cores"
	"github.com/runnel-etl/runnel/pkg/column"
	"github.com/runnel-etl/runnel/pkg/expression"
	"github.com/runnel-etl/runnel/pkg/script"
)

// Scope returns a scope in which to compile expressions over the given inputs.
func (b *Builder) Scope(inputs ...expression.Input) expression.Scope {
	b.compiled.noteAliases(inputs)
	return expression.Scope{
		Inputs: inputs, Functions: b.options.Registry.functions, Now: b.options.Now, Constants: b.program.Script.Constants,
		ExactLiterals: b.Node.Short, NullAggregates: b.Node.Short,
	}
}

// known reports whether expressions can be checked: with an input unknown,
// every use of it would add noise to the one real mistake.
func known(scope expression.Scope) bool {
	for _, input := range scope.Inputs {
		if input.Schema == nil {
			return false
		}
	}
	return true
}

// Compile compiles an expression that must have the given type, if that is valid.
func (b *Builder) Compile(text script.Text, scope expression.Scope, want column.Type) *expression.Expression {
	return b.accept(compileText(text, scope), want)
}

// CompileAll is Compile for many texts, on every core. It reports their mistakes in order.
func (b *Builder) CompileAll(texts []script.Text, scope expression.Scope, want column.Type) []*expression.Expression {
	outcomes, workers := make([]compilation, len(texts)), cores.Count()
	var group sync.WaitGroup
	for first := range workers {
		group.Go(func() {
			for i := first; i < len(texts); i += workers {
				outcomes[i] = compileText(texts[i], scope)
			}
		})
	}
	group.Wait()
	compiled := make([]*expression.Expression, len(texts))
	for i, outcome := range outcomes {
		compiled[i] = b.accept(outcome, want)
	}
	return compiled
}

// compilation is what came of compiling a text. It has neither an expression nor an error if there was nothing to check.
type compilation struct {
	text       script.Text
	expression *expression.Expression
	err        error
}

func compileText(text script.Text, scope expression.Scope) (c compilation) {
	if text.Present() && known(scope) {
		defer recoverInto(&c.err) // On a goroutine of CompileAll, a panic would end the process.
		c.text, scope = wholeColumn(text.AsExpression(), scope)
		c.expression, c.err = expression.Compile(c.text.Value, scope)
	}
	return c
}

func (b *Builder) accept(c compilation, want column.Type) *expression.Expression {
	if c.err != nil {
		b.Expression(c.text, c.err)
	} else if c.expression != nil {
		b.checkResult(c.text, c.expression, want)
	}
	return c.expression
}

// wholeColumn lets a text that is just alias.name stand for that column even if
// the name is no identifier, as a file's headers often are not.
func wholeColumn(text script.Text, scope expression.Scope) (script.Text, expression.Scope) {
	const standIn = "_column_"
	alias, name, _ := strings.Cut(text.Value, ".")
	for i, input := range scope.Inputs {
		if input.Alias != alias || token.IsIdentifier(name) {
			continue
		}
		if position := input.Schema.Index(name); position >= 0 {
			scope.Inputs = slices.Clone(scope.Inputs)
			scope.Inputs[i].Schema = slices.Clone(input.Schema)
			scope.Inputs[i].Schema[position].Name, text.Value = standIn, alias+"."+standIn
		}
	}
	return text, scope
}

// Condition compiles a bool expression. A blank one gives nil, which means true.
func (b *Builder) Condition(text script.Text, scope expression.Scope) *expression.Expression {
	if strings.TrimSpace(text.Value) == "" {
		return nil
	}
	return b.Compile(text, scope, column.Bool)
}

// typed is an expression or an aggregate.
type typed interface {
	Type() column.Type
	UsesNow() bool
	Constants() []string
}

func (b *Builder) checkResult(text script.Text, compiled typed, want column.Type) {
	if compiled.UsesNow() && b.lasting {
		b.Errorf(text.Span, "time.Now() would stand still here").Hint = "declare a parameter such as now: {type: datetime, default: now}"
	} else if compiled.UsesNow() {
		b.DependOn(b.options.Now.UnixNano())
	}
	for _, name := range compiled.Constants() {
		if value, isParameter := b.program.Script.Constants[name]; isParameter {
			b.DependOn(name, reflect.TypeOf(value), value) // The int 5 divides otherwise than the float.
		}
	}
	got := compiled.Type()
	if !got.Valid() || !want.Valid() || got.Kind == want.Kind && (got.DateOnly || !want.DateOnly) {
		return
	}
	mistake := b.Errorf(text.Span, "the expression gives %s, but %s is needed", got, want)
	if want.Kind != column.KindBool && want.Kind != column.KindDatetime && got.Kind != column.KindDatetime {
		mistake.Hint = fmt.Sprintf("nothing is converted implicitly: write %s(…) around it", want.NotNull())
	}
}
