package recommend

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/runnel-etl/runnel/pkg/column"
	"github.com/runnel-etl/runnel/pkg/node"
	"github.com/runnel-etl/runnel/pkg/nodes/internal/figures"
	"github.com/runnel-etl/runnel/pkg/script"
	"github.com/runnel-etl/runnel/pkg/table"
)

// separateStage checks a model, which may have come from anywhere, and writes its users apart from its items.
const separateStage = "read model"

// modelSettings is the keys of every kind that uses a model.
type modelSettings struct {
	Model script.Text `key:"model" holds:"table" required:"true" short:"true" doc:"The table that an als node wrote."`
	User  script.Text `key:"user" holds:"column" doc:"The field with the user; by default named as in the model."`
	Item  script.Text `key:"item" holds:"column" doc:"The field with the item; by default named as in the model."`
}

// application is a model, which is a node's second input, and the pairs of ids in its first.
type application struct {
	layout
	model, input column.Schema
	// factors has positions in the model, and pair each side's position in the input.
	factors []int
	pair    [2]int
}

// newApplication returns nil after a mistake.
func newApplication(builder *node.Builder, given *modelSettings) *application {
	a := &application{input: builder.Input(0, "r").Schema, model: builder.Input(1, "model").Schema}
	if builder.Failed() || !figures.Known(a.input) || !figures.Known(a.model) {
		return nil
	}
	for {
		position := a.model.Index(factorName(len(a.factors)))
		if position < modelRatingsColumn || a.model[position].Type.Kind != column.KindFloat {
			break
		}
		a.factors = append(a.factors, position)
	}
	if a.factors == nil {
		builder.Errorf(given.Model.Span, "the table %q is not a model of ratings", given.Model.Value).Hint =
			"an als node writes one: a user, an item, and the floats factor_1, factor_2 and so on"
		return nil
	}
	a.layout = newLayout(a.model[users], a.model[items], len(a.factors))
	for s, name := range []script.Text{given.User, given.Item} {
		name = cmp.Or(name, script.Text{Value: a.ids[s].Name, Span: given.Model.Span})
		if a.pair[s] = figures.Column(builder, name, a.input); a.pair[s] >= 0 && a.input[a.pair[s]].Type.NotNull() != a.ids[s].Type {
			builder.Errorf(name.Span, "field %q is %s, but the model's %s are %s", name.Value, a.input[a.pair[s]].Type, side(s), a.ids[s].Type)
		}
	}
	if builder.Failed() {
		return nil
	}
	return a
}

// storedColumns is those of a side's table that using a model needs.
func (a *application) storedColumns() []int { return append([]int{idColumn}, a.factorColumns()...) }

// planSeparating returns each side of the model, keyed by its id.
func (a *application) planSeparating(planner *node.Planner) (keyed [2]node.Keyed, err error) {
	stage := &node.Stage{Name: separateStage, Auxiliary: true}
	shares := planner.Inputs[1].Whole().Split(planner.Sizing.BatchBytes, table.ValueBytes)
	for _, s := range sides {
		for i := range shares {
			stage.Batches = append(stage.Batches, node.Batch{Label: fmt.Sprintf("%s, part %d", s, i+1), Inputs: shares[i : i+1], Detail: node.Detail(s)})
		}
	}
	sealed, err := planner.RunStage(stage)
	if err != nil {
		return keyed, err
	}
	for _, s := range sides {
		schema := a.sideSchema(s)
		own := sealed.Table(schema, table.Layout{HashedBy: idKey(schema, idColumn)})
		if own.Parts = own.Parts[int(s)*len(shares):][:len(shares)]; own.Rows() == 0 {
			return keyed, fmt.Errorf("the model has no %s", s)
		}
		keyed[s] = node.NewKeyed(own, own.Layout.HashedBy, a.storedColumns()...)
	}
	return keyed, nil
}

// separate writes one side's rows of some of the model.
func (a *application) separate(ctx context.Context, attempt *node.Attempt) error {
	s, err := detailOf[side](attempt.Batch.Detail)
	if err != nil {
		return err
	}
	schema := a.sideSchema(s)
	shape := table.Shape{Schema: schema, Columns: a.storedColumns(), Layout: table.Layout{HashedBy: idKey(schema, idColumn)}}
	out := column.NewBatch(schema, shape.Columns)
	var own, complete []int32
	return attempt.WritePart(ctx, shape, func(write func(*column.Batch) error) error {
		return attempt.Read(ctx, a.model, node.Union([]int{int(users), int(items)}, a.factors), func(rows *column.Batch) error {
			own, complete = figures.Complete(rows, []int{int(s)}, own), figures.Complete(rows, a.factors, complete)
			hasOther := func(row int32) bool { return !rows.Columns[s.other()].Nulls.Has(int(row)) }
			if len(complete) < rows.Rows || slices.ContainsFunc(own, hasOther) {
				return errors.New("each row of a model must have either a user or an item, and all its factors")
			}
			attempt.Result.Counts.Filtered += int64(rows.Rows - len(own))
			out.Reset()
			out.Rows = len(own)
			out.Columns[idColumn].AppendRows(rows.Columns[s], own)
			for i, position := range a.factors {
				if err := figures.CheckFinite(a.model[position].Name, rows.Columns[position]); err != nil {
					return fmt.Errorf("the model's %w", err)
				}
				out.Columns[firstFactorColumn+i].AppendRows(rows.Columns[position], own)
			}
			return write(out)
		})
	})
}

// finish runs the stage that writes the node's table. If the model lacks some ids, unmatched completes the note "3 of 10 rows".
func finish(planner *node.Planner, writer *node.TableWriter, stage *node.Stage, unmatched string) (*node.Output, error) {
	written, err := planner.RunStage(stage)
	if err != nil {
		return nil, err
	}
	output, err := writer.Finish(planner, written)
	if err == nil && output.Counts.Unmatched > 0 {
		output.Notes = append(output.Notes, fmt.Sprintf("%d of %d rows %s", output.Counts.Unmatched, output.Counts.Read, unmatched))
	}
	return output, err
}

// rangesOf cuts some rows into the ranges of a key's hash that have that many bits.
func rangesOf(planner *node.Planner, keyed node.Keyed, bits uint8) ([]table.Slice, error) {
	keyed, err := planner.Spread(keyed, bits)
	if err != nil {
		return nil, err
	}
	return keyed.Ranges(bits), nil
}

// factorTable is some of one side of a model in memory, with the ids numbered in their order.
type factorTable struct {
	matrix
	known  column.KeyTable
	ids    *column.Vector
	hashes []uint64
}

func (a *application) load(ctx context.Context, attempt *node.Attempt, s side, slice table.Slice) (*factorTable, error) {
	schema := a.sideSchema(s)
	t, finder := &factorTable{ids: column.NewVector(a.ids[s].Type)}, newIDFinder(schema, idColumn)
	t.reset(a.rank, slice)
	t.known.Reset(int(slice.Rows()))
	return t, attempt.Scan(ctx, schema, a.storedColumns(), slice, func(rows *column.Batch) error {
		for row, number := range finder.add(&t.known, rows) {
			if int(number) != t.ids.Len()+row {
				return fmt.Errorf("the model has two rows for %s %s, as if it held several models", a.ids[s].Name, rows.Columns[idColumn].Describe(row))
			}
		}
		t.ids.AppendRange(rows.Columns[idColumn], 0, rows.Rows)
		t.hashes = append(t.hashes, finder.hashes...)
		t.appendColumns(rows)
		return nil
	})
}
