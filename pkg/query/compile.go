package query

import (
	"fmt"
	"regexp"
	"slices"
	"sync"

	"github.com/runnel-etl/runnel/pkg/column"
	"github.com/runnel-etl/runnel/pkg/dataset"
	"github.com/runnel-etl/runnel/pkg/expression"
	"github.com/runnel-etl/runnel/pkg/node"
	"github.com/runnel-etl/runnel/pkg/script"
)

// The positions of the first inputs that expressions see. The lookups follow.
const (
	parametersInput = iota
	rowsInput
)

var validName = regexp.MustCompile(`^[a-z][a-z0-9_-]{0,63}$`)

// CheckName refuses a name that no query may have.
func CheckName(name string) error {
	if !validName.MatchString(name) {
		return fmt.Errorf("the name %q must be up to 64 small letters, digits, _ and -, and start with a letter", clip(name))
	}
	return nil
}

// plan is a query compiled for datasets of certain shapes. Goroutines share it.
//
// It starts from one row, the parameters, and joins each source to what it has so
// far. So r is a lookup like any other, whose key is made of parameters alone.
type plan struct {
	name       string
	settings   *Settings
	parameters []*parameter
	// inputs has the parameters and then one input for each source. uses lists the columns read from each.
	inputs  []expression.Input
	uses    [][]int
	sources []*source
	// scoring is nil without m, which is otherwise the last input.
	scoring *scoring
	// filter applies as soon as there are filterInputs inputs. It is nil if r's own condition took it over.
	filter       *expression.Expression
	filterInputs int
	// grouping is nil without group_by. With it, the writer sees its fields as one more input.
	grouping *node.Grouping
	writer   *node.TableWriter
	order    column.Key
	limit    *expression.Expression
	// implied stands in for w.fields, if the query has neither that nor group_by.
	implied []node.ImpliedField

	executions sync.Pool
}

// declared is a query of a script, not yet compiled.
type declared struct {
	script   *script.Script
	entry    script.Entry[*script.Value]
	registry *node.Registry
}

// needs is the datasets that a query reads, sorted, and the one of them that holds its model, if any.
type needs struct {
	datasets []string
	model    string
	approval bool
}

func (d declared) findNeeds() (n needs) {
	var settings Settings
	script.Decode(d.entry.Value, &settings, script.NewReporter()) // Compiling reports the mistakes.
	if settings.Reader != nil {
		n.datasets = append(n.datasets, settings.Reader.Dataset.Value)
	}
	for _, lookup := range settings.Lookups {
		n.datasets = append(n.datasets, lookup.Dataset.Value)
	}
	if settings.Model != nil {
		n.model = settings.Model.Dataset.Value
	}
	n.datasets = slices.Compact(slices.Sorted(slices.Values(append(n.datasets, n.model))))
	n.datasets, n.approval = slices.DeleteFunc(n.datasets, func(name string) bool { return dataset.CheckName(name) != nil }), settings.NewData == "approve"
	return n
}

// compile returns nil if the query has a mistake, or reads a dataset that shapes lacks, which is only a warning.
// Unless implied is nil, it takes the place of the fields that the datasets imply.
func (d declared) compile(shapes map[string]*shape, implied []node.ImpliedField) (*plan, script.Diagnostics) {
	name := d.entry.Name
	b := node.NewLastingBuilder(d.script, name, d.registry, script.NewReporter())
	if err := CheckName(name.Value); err != nil {
		b.Errorf(name.Span, "%v", err)
	}
	p := &plan{name: name.Value, settings: &Settings{}, implied: implied}
	script.Decode(d.entry.Value, p.settings, b.Reporter)
	p.addParameters(b)
	p.addSources(b, shapes)
	if given := p.settings.Model; given != nil {
		p.addScoring(b, given, shapes)
	}
	p.addFilter(b)
	p.addWriter(b)
	diagnostics := b.Diagnostics()
	for i := range diagnostics {
		diagnostics[i].Message = prefixFor(p.name) + diagnostics[i].Message
	}
	if b.Failed() || !p.known() {
		return nil, diagnostics
	}
	p.findUses()
	return p, diagnostics
}

func prefixFor(name string) string { return fmt.Sprintf("query %q: ", name) }

func (p *plan) known() bool {
	return !slices.ContainsFunc(p.inputs, func(input expression.Input) bool { return input.Schema == nil })
}

func (p *plan) addParameters(b *node.Builder) {
	schema := column.Schema{}
	for _, entry := range p.settings.Parameters {
		each := compileParameter(b, entry.Name, entry.Value)
		p.parameters, schema = append(p.parameters, each), append(schema, column.Field{Name: each.Name, Type: each.valueType})
	}
	p.inputs = []expression.Input{{Alias: script.ParametersAlias, Schema: schema}}
}

func (p *plan) addSources(b *node.Builder, shapes map[string]*shape) {
	if reader := p.settings.Reader; reader != nil {
		p.addSource(b, &lookupSettings{indexSettings: *reader, Alias: script.Text{Value: "r"}, JoinType: innerJoin}, shapes)
	}
	for i := range p.settings.Lookups {
		if lookup := &p.settings.Lookups[i]; p.settings.Reader == nil {
			b.Errorf(lookup.Span, `a lookup needs "r"`).Hint = `read the first dataset as "r"`
		} else {
			p.checkAlias(b, lookup.Alias)
			p.addSource(b, lookup, shapes)
		}
	}
}

// addFilter tests rows as early as it can, which spares the others their lookups and scores.
func (p *plan) addFilter(b *node.Builder) {
	if p.filter = b.Condition(p.settings.Filter, b.Scope(p.inputs...)); p.filter == nil {
		return
	}
	for p.filterInputs = len(p.inputs); p.filterInputs > 1 && len(p.filter.Uses(p.filterInputs-1)) == 0; {
		p.filterInputs--
	}
	if p.filterInputs == rowsInput+1 && len(p.sources) > 0 {
		p.sources[0].condition, p.filter = p.filter, nil
	}
}

func (p *plan) addWriter(b *node.Builder) {
	given := &p.settings.Writer
	settings := &node.TableWriterSettings{Span: given.Span, Fields: given.Fields, FieldChanges: given.FieldChanges, Having: given.Having}
	if keys := p.settings.Processor.GroupBy; keys != nil {
		p.addGroupWriter(b, keys, settings)
	} else {
		if given.Fields == nil && p.implied == nil {
			p.implied = p.impliedFields()
		}
		settings.Imply(nil, p.implied)
		p.writer = b.TableWriter(settings, p.inputs...)
	}
	// Without its datasets, the keys and implied fields that an order may name are not known.
	if given.Top.Order.Present() && p.known() {
		p.order = b.KeyList([]script.Text{given.Top.Order}, p.writer.Schema)
	}
	if limit := given.Top.Limit; limit != nil {
		p.limit = b.Compile(script.Text{Value: limit.Text, Span: limit.Span}, b.Scope(p.inputs[parametersInput]), column.Int)
	}
}

func (p *plan) addGroupWriter(b *node.Builder, given *script.Value, settings *node.TableWriterSettings) {
	p.grouping = b.Grouping(given, min(rowsInput, len(p.sources)), p.inputs...)
	keys := expression.Input{Alias: "p", Schema: p.grouping.Schema}
	if b.Failed() || !p.known() {
		keys.Schema = nil
	}
	settings.Imply(node.PassThrough(keys), []node.ImpliedField{})
	p.writer = b.GroupWriter(settings, append(slices.Clip(p.inputs), keys)...)
	if b.Failed() || !p.known() {
		return
	}
	for input := rowsInput; input < len(p.inputs); input++ {
		p.grouping.RefuseUngrouped(b, p.writer, settings.Fields, input)
	}
}

// impliedFields returns r's columns, and then those of each lookup other than its
// key. One whose name is taken is named as an expression would, such as l.name.
func (p *plan) impliedFields() []node.ImpliedField {
	fields := []node.ImpliedField{}
	add := func(input expression.Input, columns int, except []int) {
		for position, field := range node.PassThrough(input)[:columns] {
			if slices.ContainsFunc(fields, func(earlier node.ImpliedField) bool { return earlier.Name == field.Name }) {
				field.Name = field.Expression
			}
			if !slices.Contains(except, position) {
				fields = append(fields, field)
			}
		}
	}
	for i, s := range p.sources {
		if input := p.inputs[rowsInput+i]; i == 0 {
			add(input, len(s.schema), nil)
		} else if !s.sifts() {
			add(input, len(s.schema), s.key[:min(len(s.equal), len(s.key))].Columns())
		}
	}
	if p.scoring != nil {
		add(p.inputs[len(p.inputs)-1], len(p.scoring.adds), nil)
	}
	return fields
}

// findUses works out which columns a call needs, so that no others are decoded or cached.
func (p *plan) findUses() {
	readers := []*expression.Expression{p.filter}
	for _, s := range p.sources {
		readers = append(append(readers, s.equal...), s.low.value, s.high.value, s.prefix, s.condition)
	}
	if p.scoring != nil {
		readers = append(readers, p.scoring.features.Fields...)
	}
	if p.grouping != nil {
		readers = append(readers, p.grouping.Fields...)
	}
	for input := range p.inputs {
		uses := node.Union(p.writer.Uses(input), p.writer.AggregateUses(input))
		for _, reader := range readers {
			if reader != nil {
				uses = node.Union(uses, reader.Uses(input))
			}
		}
		p.uses = append(p.uses, uses)
	}
	for i, s := range p.sources {
		if s.setColumns(p.uses[rowsInput+i]); s.sifts() { // Only its own condition sees its columns.
			p.uses[rowsInput+i] = nil
		}
	}
}

// newBatches returns an empty batch for each of the first inputs.
func (p *plan) newBatches(count int) batches {
	made := make(batches, count)
	for input := range made {
		made[input] = column.NewBatch(p.inputs[input].Schema, p.uses[input])
	}
	return made
}

// batches holds a batch for each of a plan's first inputs, with their rows aligned.
type batches []*column.Batch

// gather replaces the rows with some of source's, for the inputs that source has.
func (b batches) gather(source batches, rows []int32) {
	for input, from := range source {
		b[input].Reset()
		b[input].AppendRows(from, rows)
	}
}

func (b batches) rows() int { return b[parametersInput].Rows }

func (b batches) widestRow() (width int) {
	for _, batch := range b {
		width += batch.WidestRow()
	}
	return width
}
