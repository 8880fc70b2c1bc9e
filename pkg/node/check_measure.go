package node

import (
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/runnel-etl/runnel/pkg/column"
	"github.com/runnel-etl/runnel/pkg/expression"
	"github.com/runnel-etl/runnel/pkg/script"
)

// measure is an expression over the tables of a survey.
type measure struct {
	outer   *expression.Expression
	figures []figure
	// rowTables lists the tables whose fields it uses outside any aggregate.
	rowTables []*surveyed
	// inputs is the number of the scope's inputs, after which outer reads the figures.
	inputs int
}

// figure is one aggregate of a measure.
type figure struct {
	label string
	table *surveyed
	// index is its place in the table's aggregates, or rowCount if the manifest has the answer.
	index int
	isSum bool
}

const rowCount = -1

// literalOrSide matches literals, so as to pass over them, and the start of table.side.field.
var literalOrSide = regexp.MustCompile(`(?s)"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'|` + "`[^`]*`" + `|\w+\.\w+\.`)

// compile adds an expression's aggregates to the survey. It returns nil after a mistake.
func (s *survey) compile(b *Builder, text script.Text, want column.Type) *measure {
	if text = text.AsExpression(); !text.Present() {
		return nil
	}
	// The text keeps its length, and so its mistakes keep their places.
	source := literalOrSide.ReplaceAllStringFunc(text.Value, func(match string) string {
		if slices.ContainsFunc(s.tables, func(t *surveyed) bool { return t.name+"." == match && strings.Contains(t.name, ".") }) {
			return sideAlias(match)
		}
		return match
	})
	grouped, err := expression.CompileGrouped(source, s.scopeFor(source))
	if err != nil {
		b.Expression(text, err)
		return nil
	}
	if b.checkResult(text, grouped, want); !grouped.Type().Valid() {
		return nil
	}
	m := &measure{outer: grouped.Outer, rowTables: s.tablesOf(grouped.Outer), inputs: len(s.byInput)}
	for _, aggregate := range grouped.Aggregates {
		start, length := strings.Index(source, aggregate.Source()), len(aggregate.Source())
		m.figures = append(m.figures, s.addFigure(b, aggregate, script.Text{Value: text.Value[start : start+length], Span: text.Part(start, length)}))
	}
	return m
}

// scopeFor lets count(TABLE) compile, as the count of a constant. If a table's
// bare name is used in any other way, it stays the unknown name that it is.
func (s *survey) scopeFor(source string) expression.Scope {
	scope := s.scope
	scope.Constants = map[string]any{}
	var visit func(*expression.Syntax)
	visit = func(syntax *expression.Syntax) {
		if s.countedTable(syntax) != nil {
			return
		}
		if syntax.Form == expression.FormName {
			delete(scope.Constants, syntax.Name)
		}
		for _, argument := range syntax.Arguments {
			visit(argument)
		}
	}
	for _, input := range scope.Inputs {
		scope.Constants[input.Alias] = true
	}
	if syntax, err := expression.Parse(source); err == nil {
		visit(syntax)
	}
	maps.Copy(scope.Constants, s.scope.Constants)
	return scope
}

// countedTable returns the table of count(TABLE), or nil.
func (s *survey) countedTable(call *expression.Syntax) *surveyed {
	if call.Form != expression.FormCall || call.FullName() != "count" || len(call.Arguments) != 1 {
		return nil
	}
	for i, input := range s.scope.Inputs {
		if name := call.Arguments[0]; name.Form == expression.FormName && name.Name == input.Alias {
			return s.byInput[i]
		}
	}
	return nil
}

func (s *survey) addFigure(b *Builder, aggregate *expression.Aggregate, text script.Text) figure {
	call, _ := expression.Parse(aggregate.Source()) // It has been compiled.
	function := strings.TrimSuffix(call.Name, "_if")
	f := figure{label: text.Value, table: s.subject, index: rowCount, isSum: function == "sum"}
	tables := s.tablesOf(aggregate)
	if len(tables) > 0 {
		f.table = tables[0]
	}
	switch counted := s.countedTable(call); {
	case counted != nil:
		f.table = counted
	case len(tables) > 1:
		b.Errorf(text.Span, "an aggregate reads one table, and this one reads %q and %q", tables[0].name, tables[1].name)
	case f.table == nil:
		b.Errorf(text.Span, "the node reads no table, so this must name one").Hint = "for example: count(orders)"
	case !aggregate.Mergeable() || function == "string_agg":
		b.Errorf(text.Span, "%s would hold a whole table in memory, so it cannot be used here", function).Hint =
			"work it out in a node with group_by, and refer to that table"
	case len(call.Arguments) > 0:
		same := func(other *expression.Aggregate) bool { return other.Source() == aggregate.Source() }
		if f.index = slices.IndexFunc(f.table.aggregates, same); f.index < 0 {
			f.index, f.table.aggregates = len(f.table.aggregates), append(f.table.aggregates, aggregate)
		}
	}
	return f
}

// compileWhole is compile for an expression that must have one value in all, not one for each row.
func (s *survey) compileWhole(b *Builder, text script.Text, want column.Type) *measure {
	m := s.compile(b, text, want)
	if m != nil && len(m.rowTables) > 0 {
		b.Errorf(text.Span, "this is about whole tables, so every field must be inside an aggregate").Hint =
			"for example: sum(orders.total), or max(…) for a table of one row"
	}
	return m
}

func (f figure) value(all findings) (*column.Vector, error) {
	found := all[f.table]
	if f.index == rowCount {
		return column.Of(column.Int, found.table.Rows()), nil
	}
	value, err := found.aggregate(f.table.aggregates[f.index], f.index)
	if err == nil && f.isSum && value.Nulls.Has(0) {
		value.Reset(value.Type)
		value.AppendZero()
	}
	return value, err
}

// evaluate returns the measure's one value, and a text that gives each of its figures.
func (m *measure) evaluate(all findings) (value *column.Vector, figures string, err error) {
	values := &column.Batch{Rows: 1}
	var texts []string
	for _, f := range m.figures {
		if value, err = f.value(all); err != nil {
			return nil, "", err
		}
		values.Columns, texts = append(values.Columns, value), append(texts, f.label+" is "+describeFigure(value))
	}
	value, err = m.outer.NewEvaluator().Evaluate(1, append(make([]*column.Batch, m.inputs), values)...)
	return value, strings.Join(texts, ", "), err
}

// describeFigure shows money with all its places, but a mean without its trailing zeros.
func describeFigure(v *column.Vector) string {
	if v.Type.Kind == column.KindDecimal && v.Type.Scale < expression.QuotientPlaces && !v.Wide() && !v.Nulls.Has(0) {
		return string(column.AppendFixed(nil, v.Ints[0], v.Type.Scale))
	}
	return v.Describe(0)
}

// holds reports whether a condition is true, and not null, and gives its figures.
func (m *measure) holds(all findings) (bool, string, error) {
	value, figures, err := m.evaluate(all)
	if err != nil {
		return false, figures, err
	}
	return !value.Nulls.Has(0) && value.Ints[0] != 0, figures, nil
}
