package files

import (
	"context"

	"github.com/runnel-etl/runnel/pkg/column"
	"github.com/runnel-etl/runnel/pkg/node"
	"github.com/runnel-etl/runnel/pkg/nodes/intake"
	"github.com/runnel-etl/runnel/pkg/table"
)

// numberStage adds to rejects the lines before their batch, which that could not know.
const numberStage = "number rejects"

const rejectLineColumn = 1

var rejectsSchema = intake.RejectsSchema("file", "line")

// judge returns an error if the node's bad rows are over the budget, which may be nil.
func judge(budget *intake.Budget, read *chained) error {
	if budget == nil {
		return nil
	}
	counts, examples := read.Counts(), []string(nil)
	for i, own := range read.links {
		counts.Read -= own.Skipped
		for _, bad := range own.Rejects[:min(len(own.Rejects), intake.ShownRejects-len(examples))] {
			examples = append(examples, read.locate(i, bad.Member, bad.Line, bad.Message))
		}
	}
	return budget.Judge(counts, read.links[len(read.links)-1].GaveUp, examples)
}

// example is a bad row, for a message.
type example struct {
	Member  string `json:"member,omitempty"`
	Line    int64  `json:"line"`
	Message string `json:"message"`
}

// addRejects gives the output its table of rejects, with their true lines.
func addRejects(planner *node.Planner, read *chained, output *node.Output) error {
	rejects, stage := read.SideTable(rejectsSchema), &node.Stage{Name: numberStage, Auxiliary: true}
	var late []*table.Part
	for i, own := range read.links {
		if part := &rejects.Parts[i]; own.linesBefore > 0 && len(part.Chunks) > 0 {
			late = append(late, part)
			stage.Batches = append(stage.Batches, node.Batch{Label: part.Label, Inputs: []table.Slice{{Chunks: part.Chunks}}, Detail: node.Detail(own.linesBefore)})
		}
	}
	if output.Sides = map[string]*table.Table{intake.RejectsSide: rejects}; len(late) == 0 {
		return nil
	}
	numbered, err := planner.RunStage(stage)
	if err != nil {
		return err
	}
	for i, part := range late {
		part.Chunks = numbered.Results[i].Side.Chunks
	}
	return nil
}

func numberRejects(ctx context.Context, attempt *node.Attempt) error {
	var linesBefore int64
	if err := decodeDetail(attempt.Batch.Detail, &linesBefore); err != nil {
		return err
	}
	var numbered column.Batch
	return attempt.WriteSide(ctx, rejectsSchema, func(write func(*column.Batch) error) error {
		return attempt.Scan(ctx, rejectsSchema, rejectsSchema.All(), attempt.Batch.Inputs[0], func(batch *column.Batch) error {
			numbered.Copy(batch, batch.Rows)
			for row := range batch.Rows {
				numbered.Columns[rejectLineColumn].Ints[row] += linesBefore
			}
			return write(&numbered)
		})
	})
}
