package window

import (
	"slices"

	"github.com/runnel-etl/runnel/pkg/column"
	"github.com/runnel-etl/runnel/pkg/expression"
	"github.com/runnel-etl/runnel/pkg/node"
	"github.com/runnel-etl/runnel/pkg/script"
)

const (
	rowNumber  = "row_number"
	rank       = "rank"
	denseRank  = "dense_rank"
	lag        = "lag"
	lead       = "lead"
	runningSum = "running_sum"
)

var functionNames = []string{rowNumber, rank, denseRank, lag, lead, runningSum}

// mostOffset bounds the rows that lag and lead keep in memory.
const mostOffset = 10_000

// function is one window function, compiled.
type function struct {
	name string
	// argument is a field of window.arguments.
	argument int
	// offset is the row whose argument is taken, counted from this one.
	offset int
}

func (n *window) addFunction(builder *node.Builder, name string, source script.Text, ordered bool) {
	f, field := function{argument: len(n.arguments.Schema)}, column.Field{Name: name}
	source = source.AsExpression()
	if call := parseCall(builder, source); call != nil {
		f.name = call.Name
		field.Type = n.checkCall(builder, &f, name, source, call)
	}
	if !ordered && (f.name == rank || f.name == denseRank) {
		builder.Errorf(source.Span, `%s needs an "order_by"`, f.name)
	}
	n.functions, n.added = append(n.functions, f), append(n.added, field)
}

func parseCall(builder *node.Builder, source script.Text) *expression.Syntax {
	call, err := expression.Parse(source.Value)
	switch {
	case err != nil:
		builder.Expression(source, err)
	case call.Form != expression.FormCall:
		builder.Errorf(source.Span, "expected one window function, such as row_number()").Hint = `compute with its result, p.NAME, in "w"`
	case !slices.Contains(functionNames, call.FullName()):
		builder.Errorf(source.Span, "unknown window function %q", call.FullName()).Hint = node.Choices(call.Name, "They are", functionNames)
	default:
		return call
	}
	return nil
}

// checkCall completes the function and returns its type.
func (n *window) checkCall(builder *node.Builder, f *function, field string, source script.Text, call *expression.Syntax) column.Type {
	part := func(argument *expression.Syntax) script.Text {
		return script.Text{Value: source.Value[argument.Offset:][:argument.Length], Span: source.Part(argument.Offset, argument.Length)}
	}
	shifts, count := f.name == lag || f.name == lead, len(call.Arguments)
	switch {
	case !shifts && f.name != runningSum:
		if count > 0 {
			builder.Errorf(source.Span, "%s takes no arguments", f.name)
		}
		return column.Int
	case shifts && count != 1 && count != 2:
		builder.Errorf(source.Span, "%s takes a value and, if not 1, a number of rows", f.name).Hint = `for a default, write p.NAME ?? DEFAULT in "w"`
		return column.Type{}
	case !shifts && count != 1:
		builder.Errorf(source.Span, "%s takes one value", f.name)
		return column.Type{}
	}
	n.arguments.AddField(builder, field, part(call.Arguments[0]), script.Text{})
	t := n.arguments.Schema[f.argument].Type
	if !shifts {
		if t.Valid() && !t.Numeric() {
			builder.Errorf(part(call.Arguments[0]).Span, "%s takes a number, and this is %s", f.name, t)
		}
		return t
	}
	if f.offset = 1; count == 2 {
		rows, whole := call.Arguments[1].Value.(int64)
		if f.offset = int(rows); !whole || rows > mostOffset {
			builder.Errorf(part(call.Arguments[1]).Span, "the number of rows must be written out, from 0 to %d", mostOffset)
		}
	}
	if f.name == lag {
		f.offset = -f.offset
	}
	return t.OrNull()
}
