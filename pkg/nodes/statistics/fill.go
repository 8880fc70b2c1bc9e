package statistics

import (
	"slices"
	"strings"

	"github.com/runnel-etl/runnel/pkg/column"
	"github.com/runnel-etl/runnel/pkg/expression"
	"github.com/runnel-etl/runnel/pkg/node"
	"github.com/runnel-etl/runnel/pkg/nodes/internal/figures"
	"github.com/runnel-etl/runnel/pkg/script"
)

// Fill is the node kind that replaces nulls. One stage finds each partition's
// values, a range of keys at a time. The next puts them in: along the input if
// they are few enough to hold, which keeps its order, and otherwise range by range.
var Fill = node.Define("fill", "Replaces nulls with a given value, or with the mean, median or most frequent one.", buildFill)

const (
	findStage   = "find values"
	fillStage   = "fill"
	reportStage = "report"

	valuesSide = "values"
	filledSide = "filled"

	byMean         = "mean"
	byMedian       = "median"
	byMostFrequent = "most_frequent"
)

var (
	fillMethods  = []string{byMean, byMedian, byMostFrequent}
	filledSchema = column.Schema{{Name: "column", Type: column.String}, {Name: "filled", Type: column.Int}, {Name: "left_null", Type: column.Int}}
)

type fillSettings struct {
	Fields      script.Map[script.Text] `key:"fill" required:"true" min:"1" doc:"For some fields, what replaces a null: mean, median, most_frequent or an expression."`
	PartitionBy []script.Text           `key:"partition_by" holds:"column" single:"true" doc:"The fields whose rows are taken together for a mean, median or most frequent value; by default the whole table is."`
}

type fill struct {
	input     column.Schema
	partition column.Key
	// estimated lists the fields that are filled from their own values, and computed the others.
	estimated []estimated
	computed  []computed
	// filled lists all those positions in the script's order.
	filled []int
	// values is the partition's fields, which valuesKey compares, and then each of estimated.
	values    column.Schema
	valuesKey column.Key
	// writer sees the input, once filled, as r.
	writer *node.TableWriter
}

// computed is a field that is filled by an expression, whose input has that field once more, at the end.
type computed struct {
	position   int
	projection node.Projection
}

type estimated struct {
	position int
	method   string
	// aggregate is nil for the most frequent value.
	aggregate *expression.Aggregate
}

func buildFill(builder *node.Builder, settings *node.ProcessorSettings[fillSettings]) node.Node {
	given, input := &settings.Processor, builder.Input(0, "r")
	if !figures.Known(input.Schema) {
		return nil
	}
	n := &fill{input: input.Schema, partition: builder.KeyList(given.PartitionBy, input.Schema).Unordered()}
	for i, component := range n.partition {
		n.values, component.Column = append(n.values, n.input[component.Column]), i
		n.valuesKey = append(n.valuesKey, component)
	}
	filled := slices.Clone(input.Schema)
	for _, entry := range given.Fields {
		if position := figures.Column(builder, entry.Name, n.input); position >= 0 {
			n.filled = append(n.filled, position)
			filled[position].Type.Nullable = n.addField(builder, position, entry) && filled[position].Type.Nullable
		}
	}
	if len(n.estimated) > 0 {
		builder.DeclareSide(valuesSide, n.values)
	} else if len(given.PartitionBy) > 0 && !builder.Failed() {
		builder.Errorf(given.PartitionBy[0].Span, `"partition_by" needs a field that is filled by one of %s`, strings.Join(fillMethods, ", "))
	}
	builder.DeclareSide(filledSide, filledSchema)
	n.writer = builder.TableWriter(&settings.Writer, expression.Input{Alias: "r", Schema: filled})
	return n
}

// addField reads how a field is filled, and reports whether that may leave a null.
func (n *fill) addField(builder *node.Builder, position int, entry script.Entry[script.Text]) (mayLeaveNull bool) {
	field, method := n.input[position], strings.TrimSuffix(entry.Value.Value, "()")
	if !slices.Contains(fillMethods, method) {
		return n.addExpression(builder, position, entry.Value)
	}
	e := estimated{position: position, method: method}
	if slices.Contains(n.partition.Columns(), position) {
		builder.Errorf(entry.Name.Span, "field %q is in partition_by, so its nulls have no values beside them", field.Name)
	} else if method != byMostFrequent && figures.NumberColumn(builder, entry.Name, n.input) >= 0 {
		e.aggregate = figures.Aggregate(map[string]string{byMean: "avg(r.x)", byMedian: "median(r.x)"}[method], n.input, position)
	}
	n.estimated, n.values = append(n.estimated, e), append(n.values, column.Field{Name: field.Name, Type: field.Type.OrNull()})
	return true
}

func (n *fill) addExpression(builder *node.Builder, position int, source script.Text) (mayLeaveNull bool) {
	field := n.input[position]
	if syntax, err := expression.Parse(source.Value); err == nil && syntax.Form == expression.FormName && field.Type.Kind != column.KindBool {
		builder.Errorf(source.Span, "unknown method %q", source.Value).Hint =
			node.Choices(source.Value, "The methods are", fillMethods) + `. A text needs quotes of its own, as in "'none'"`
		return true
	}
	// Going through ?? gives a literal the field's type, and spares the other rows any error.
	extended := append(slices.Clone(n.input), column.Field{Name: "_filled_", Type: field.Type.OrNull()})
	scope := builder.Scope(expression.Input{Alias: "r", Schema: extended})
	compiled := builder.Compile(source, scope, column.Type{})
	if compiled == nil || !compiled.Type().Valid() {
		return true
	}
	compiled, err := expression.Compile("r._filled_ ?? ("+source.AsExpression().Value+"\n)", scope)
	if err != nil || compiled.Type().Kind != field.Type.Kind {
		builder.Errorf(source.Span, "this cannot stand for a value of field %q, which is %s", field.Name, field.Type)
		return true
	}
	n.computed = append(n.computed, computed{position: position, projection: node.Projection{
		Inputs: scope.Inputs, Schema: column.Schema{field}, Fields: []*expression.Expression{compiled},
	}})
	return compiled.Type().Nullable
}
