package node

import (
	"context"
	"encoding/hex"
	"encoding/json"
	"hash"
	"maps"
	"slices"
	"strings"

	"github.com/runnel-etl/runnel/pkg/column"
	"github.com/runnel-etl/runnel/pkg/expression"
	"github.com/runnel-etl/runnel/pkg/script"
	"github.com/runnel-etl/runnel/pkg/table"
)

// survey gathers all that a node's checks, or its condition, need to know about
// some tables, in one stage for each.
type survey struct {
	stage  string
	tables []*surveyed
	// subject is the table meant where none is named. It may be nil.
	subject *surveyed
	scope   expression.Scope
	// byInput holds the table behind each input of the scope; one may have several aliases.
	byInput []*surveyed
	// context covers the parameters and the time, where expressions use them.
	context hash.Hash
}

// surveyed is one table, and what is asked about it.
type surveyed struct {
	name   string
	schema column.Schema
	// input is its place among the node's inputs, or ownTable with the name of a side.
	input int
	side  string

	aggregates []*expression.Aggregate
	tests      []*rowTest
}

const ownTable = -1

func (b *Builder) newSurvey(stage string) *survey {
	s := &survey{stage: stage, scope: b.Scope(), context: b.digest}
	s.scope.ExactLiterals, s.scope.NullAggregates, s.scope.ExactMeans = true, true, true
	return s
}

// add makes a table known by its name and some more aliases.
func (s *survey) add(t *surveyed, aliases ...string) *surveyed {
	if slices.ContainsFunc(s.tables, func(other *surveyed) bool { return other.name == t.name }) {
		return t
	}
	s.tables = append(s.tables, t)
	for _, alias := range append(aliases, sideAlias(t.name)) {
		s.scope.Inputs, s.byInput = append(s.scope.Inputs, expression.Input{Alias: alias, Schema: t.schema}), append(s.byInput, t)
	}
	return t
}

// sideAlias spells TABLE.SIDE as one word, which is all that an expression takes as an alias.
func sideAlias(name string) string { return strings.Replace(name, ".", "_", 1) }

func (s *survey) addOwnTables(b *Builder) {
	name := b.Node.Table.Value
	s.subject = s.add(&surveyed{name: name, schema: b.compiled.Schema, input: ownTable}, "w")
	for _, side := range slices.Sorted(maps.Keys(b.compiled.Sides)) {
		s.add(&surveyed{name: name + "." + side, schema: b.compiled.Sides[side], input: ownTable, side: side})
	}
}

func (s *survey) addMainInput(b *Builder, aliases ...string) {
	if inputs := b.Node.Inputs; len(inputs) > 0 && !inputs[0].Reference {
		s.subject = s.addInput(b, 0, aliases...)
	}
}

func (s *survey) addReferences(b *Builder) {
	for i, input := range b.Node.Inputs {
		if input.Reference {
			s.addInput(b, i)
			s.refuseNamesake(b, input)
		}
	}
}

// refuseNamesake reports a table that has the alias of another, as a_b has that of a.b.
func (s *survey) refuseNamesake(b *Builder, input script.Input) {
	name := input.Name()
	for _, other := range s.tables {
		if other.name != name && sideAlias(other.name) == sideAlias(name) {
			b.Errorf(input.Span, "a check or condition cannot tell the tables %q and %q apart", other.name, name).Hint = "rename one of them"
		}
	}
}

func (s *survey) addInput(b *Builder, input int, aliases ...string) *surveyed {
	return s.add(&surveyed{name: b.Node.Inputs[input].Name(), schema: b.Input(input, "").Schema, input: input}, aliases...)
}

// tablesOf returns the tables whose columns are used.
func (s *survey) tablesOf(reader Reader) (tables []*surveyed) {
	for input, t := range s.byInput {
		if len(reader.Uses(input)) > 0 && !slices.Contains(tables, t) {
			tables = append(tables, t)
		}
	}
	return tables
}

// columnsOf returns the columns used of a single table, under any of its aliases.
func (s *survey) columnsOf(reader Reader) (columns []int) {
	for input := range s.byInput {
		columns = Union(columns, reader.Uses(input))
	}
	return columns
}

// asInputs offers one table's batch under every alias, to what reads that table alone.
func (s *survey) asInputs(batch *column.Batch) []*column.Batch {
	return slices.Repeat([]*column.Batch{batch}, len(s.byInput))
}

// passDetail names the table of a stage. The rest is there for its batches' fingerprints.
type passDetail struct {
	Table   string        `json:"table"`
	Schema  column.Schema `json:"schema"`
	Texts   []string      `json:"texts"`
	Context string        `json:"context"`
}

func (s *survey) detail(t *surveyed) passDetail {
	detail := passDetail{Table: t.name, Schema: t.schema, Context: hex.EncodeToString(s.context.Sum(nil))}
	for _, aggregate := range t.aggregates {
		detail.Texts = append(detail.Texts, aggregate.Source())
	}
	for _, test := range t.tests {
		detail.Texts = append(detail.Texts, test.text)
	}
	return detail
}

// passResult is what one batch found: each aggregate's state, and each test's failing rows.
type passResult struct {
	Partials [][]partialValue `json:"partials,omitempty"`
	Failing  []int64          `json:"failing,omitempty"`
}

// partialValue is one row of a stored vector.
type partialValue struct {
	Null bool   `json:"null,omitempty"`
	Word int64  `json:"word,omitempty,string"`
	Text []byte `json:"text,omitempty"`
}

// finding is what a survey found in one table.
type finding struct {
	table   *table.Table
	batches []Batch
	results []passResult
}

type findings map[*surveyed]*finding

// run reads each table of which more is asked than its manifest says.
func (s *survey) run(planner *Planner, output *Output) (findings, error) {
	all := findings{}
	for _, t := range s.tables {
		found := &finding{table: output.TableOf(t.side)}
		if t.input != ownTable {
			found.table = planner.Inputs[t.input]
		}
		if all[t] = found; len(t.aggregates)+len(t.tests) == 0 {
			continue
		}
		sealed, err := planner.Run(func() (*Stage, error) {
			batches := PartBatches(found.table, 2*planner.Sizing.BatchSize(found.table.Chunks().Bytes()), table.ValueBytes)
			return &Stage{Name: s.stage, Batches: batches, Detail: Detail(s.detail(t)), Rows: new(found.table.Rows()), Auxiliary: true}, nil
		})
		if err != nil {
			return nil, err
		}
		if found.results, err = Details[passResult](sealed); err != nil {
			return nil, err
		}
		found.batches = sealed.Stage.Batches
	}
	return all, nil
}

func (s *survey) execute(ctx context.Context, attempt *Attempt) error {
	var detail passDetail
	if err := json.Unmarshal(attempt.Stage.Detail, &detail); err != nil {
		return err
	}
	t := s.tables[slices.IndexFunc(s.tables, func(t *surveyed) bool { return t.name == detail.Table })]
	tester := newRowTester(t.tests)
	columns, result := tester.columns(), passResult{Failing: make([]int64, len(t.tests))}
	accumulators := make([]*expression.Accumulator, len(t.aggregates))
	for i, aggregate := range t.aggregates {
		accumulators[i], columns = aggregate.NewAccumulator(), Union(columns, s.columnsOf(aggregate))
		accumulators[i].Reset(1)
	}
	var oneGroup []int32
	err := attempt.Read(ctx, t.schema, columns, func(batch *column.Batch) error {
		if batch.Rows > len(oneGroup) {
			oneGroup = make([]int32, batch.Rows)
		}
		for _, accumulator := range accumulators {
			if err := accumulator.Add(oneGroup[:batch.Rows], s.asInputs(batch)...); err != nil {
				return err
			}
		}
		return tester.test(batch, func(test int, failing []int32) error {
			result.Failing[test] += int64(len(failing))
			return nil
		})
	})
	for i := 0; i < len(accumulators) && err == nil; i++ {
		result.Partials = append(result.Partials, nil)
		result.Partials[i], err = exportPartial(t.aggregates[i], accumulators[i])
	}
	attempt.Result.Detail = Detail(result)
	return err
}

func exportPartial(aggregate *expression.Aggregate, accumulator *expression.Accumulator) (values []partialValue, err error) {
	schema := aggregate.PartialSchema()
	state := column.NewBatch(schema, schema.All())
	if err := accumulator.Partials([]int32{0}, state.Columns); err != nil {
		return nil, err
	}
	for _, v := range state.Columns {
		value := partialValue{Null: v.Nulls.Has(0), Text: v.Bytes}
		if v.Type.Kind != column.KindString {
			value.Word = v.Ints[0]
		}
		values = append(values, value)
	}
	return values, nil
}

// aggregate merges the batches' states in their order, so that floats come out the same each time.
func (f *finding) aggregate(aggregate *expression.Aggregate, index int) (*column.Vector, error) {
	schema := aggregate.PartialSchema()
	states := column.NewBatch(schema, schema.All())
	for _, result := range f.results {
		for i, value := range result.Partials[index] {
			switch v := states.Columns[i]; {
			case value.Null:
				v.AppendNull()
			case v.Type.Kind == column.KindString:
				v.AppendText(value.Text)
			default:
				v.AppendInt(value.Word)
			}
		}
	}
	accumulator, value := aggregate.NewAccumulator(), &column.Vector{}
	accumulator.Reset(1)
	if err := accumulator.Merge(make([]int32, len(f.results)), states.Columns); err != nil {
		return nil, err
	}
	return value, accumulator.Results([]int32{0}, nil, value)
}
