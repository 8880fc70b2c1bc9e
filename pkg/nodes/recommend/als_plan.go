package recommend

import (
	"context"
	"errors"
	"fmt"

	"github.com/runnel-etl/runnel/pkg/node"
	"github.com/runnel-etl/runnel/pkg/nodes/internal/figures"
	"github.com/runnel-etl/runnel/pkg/table"
)

// training is one replay of the plan. Each slice of slices has an entry for each block of a side.
type training struct {
	*als
	planner *node.Planner
	// ratings counts the rows that are used.
	ratings int64
	penalty float64
	bits    [2]uint8
	// numbered has each side's ids in the order of their numbers, and factors their latest factors.
	numbered, factors, arranged [2][]table.Slice
}

// place says which window holds a block's factors, and after how many others.
type place struct {
	Window int64 `json:"window"`
	Before int64 `json:"before"`
}

func (n *als) Plan(_ context.Context, planner *node.Planner) (*node.Output, error) {
	surveyed, err := planner.RunStage(&node.Stage{
		Name: surveyStage, Detail: node.Detail(job{Step: surveyStage}), Batches: planner.RowWiseBatches(1), Rows: new(planner.Inputs[0].Rows()),
	})
	if err != nil {
		return nil, err
	}
	t := &training{als: n, planner: planner, ratings: surveyed.Counts().Written}
	if t.ratings == 0 {
		return nil, errors.New("there are no ratings to learn from: no row has a user, an item and a rating")
	}
	ids, size, err := readSurvey(surveyed)
	if err != nil {
		return nil, err
	}
	// The penalty takes about its own size off each prediction, which would leave nothing of small ratings.
	if t.penalty = n.regularization; n.scales && size > 0 {
		t.penalty *= min(size/float64(t.ratings), 1)
	}
	t.chooseBlocks(surveyed, ids)
	if err := t.layOut(surveyed); err != nil {
		return nil, err
	}
	for round := range n.iterations {
		for _, s := range []side{items, users} {
			if err := t.planSolving(s, round); err != nil {
				return nil, err
			}
		}
	}
	return t.planModel(surveyed)
}

// layOut runs the stages before the first round. The ratings go from blocks of
// users to blocks of items and back, each time with the numbers of the side that they leave.
func (t *training) layOut(surveyed *node.Sealed) error {
	blocks, err := t.blocksOf(users, surveyed)
	if err != nil {
		return err
	}
	var withNumbers [2][]table.Slice
	for _, s := range sides {
		numbered, err := t.run(job{Step: numberStage, Side: s}, "", func(block int) []table.Slice { return blocks[block : block+1] })
		if err != nil {
			return err
		}
		t.numbered[s] = slicesOf(numbered.SideTable(nil))
		if blocks, err = t.blocksOf(s.other(), numbered); err != nil {
			return err
		}
		withNumbers[s.other()] = blocks
	}
	for _, s := range sides {
		arranged, err := t.run(job{Step: arrangeStage, Side: s, Places: t.places(s.other())}, "", func(block int) []table.Slice {
			return []table.Slice{withNumbers[s][block], t.numbered[s][block]}
		})
		if err != nil {
			return err
		}
		t.arranged[s] = slicesOf(arranged.Table(nil, table.Layout{}))
	}
	t.factors[users] = t.numbered[users]
	return nil
}

// chooseBlocks cuts each side into enough blocks for one to fit in memory, and more if that shares out the work.
func (t *training) chooseBlocks(surveyed *node.Sealed, counts [2]int64) {
	const (
		ratingBytes, keyBytes = 24, 48
		// Every block reads all the other side's factors, which is worth it for this many ratings to each.
		ratingsPerFactor = 8
		fewBits          = 2
	)
	sizing, rated := t.planner.Sizing, surveyed.Table(t.rated, table.Layout{})
	wanted := table.BitsFor(t.ratings*ratingBytes, sizing.BatchSize(t.ratings*ratingBytes))
	for _, s := range sides {
		idBytes := keyBytes + 2*rated.ColumnBytes([]int{int(s)})/t.ratings + 8*int64(equationSize(t.rank))
		worthwhile := max(table.BitsFor(t.ratings, ratingsPerFactor*counts[s.other()]), fewBits)
		t.bits[s] = max(table.BitsFor(counts[s]*idBytes, max(sizing.BatchBytes, idBytes)), min(wanted, worthwhile))
	}
}

// blocksOf returns the ratings that a stage wrote, by block of the side that it hashed them by.
func (t *training) blocksOf(s side, written *node.Sealed) ([]table.Slice, error) {
	key := idKey(t.rated, int(s))
	return rangesOf(t.planner, node.NewKeyed(written.Table(t.rated, table.Layout{HashedBy: key}), key, t.rated.All()...), t.bits[s])
}

func slicesOf(t *table.Table) (parts []table.Slice) {
	for _, part := range t.Parts {
		parts = append(parts, table.Slice{Chunks: part.Chunks})
	}
	return parts
}

// run runs a stage with a batch for each block of the job's side, which between them read every rating.
func (t *training) run(task job, remark string, inputs func(block int) []table.Slice) (*node.Sealed, error) {
	return t.planner.Run(func() (*node.Stage, error) {
		stage := &node.Stage{Name: fmt.Sprintf("%s %s%s", task.Step, task.Side, remark), Detail: node.Detail(task), Rows: &t.ratings, Auxiliary: true}
		for block := range 1 << t.bits[task.Side] {
			stage.Batches = append(stage.Batches, node.Batch{Label: t.label(task.Side, block), Inputs: inputs(block)})
		}
		return stage, nil
	})
}

func (t *training) label(s side, block int) string {
	return fmt.Sprintf("%s, block %d of %d", s, block+1, 1<<t.bits[s])
}

// places groups a side's blocks into windows whose factors fit in memory.
func (t *training) places(s side) (places []place) {
	var next place
	for _, block := range t.numbered[s] {
		if next.Before > 0 && (next.Before+block.Rows())*8*int64(t.rank) > t.planner.Sizing.BatchBytes {
			next = place{Window: next.Window + 1}
		}
		places = append(places, next)
		next.Before += block.Rows()
	}
	return places
}

// planSolving runs half a round. A batch's inputs are its ratings, its ids, and each window of the other side.
func (t *training) planSolving(s side, round int) error {
	var windows []table.Slice
	for block, at := range t.places(s.other()) {
		if int(at.Window) == len(windows) {
			windows = append(windows, table.Slice{})
		}
		windows[at.Window].Chunks = append(windows[at.Window].Chunks, t.factors[s.other()][block].Chunks...)
	}
	solved, err := t.run(job{Step: solveStage, Side: s, Regularization: t.penalty}, fmt.Sprintf(", round %d", round+1), func(block int) []table.Slice {
		return append([]table.Slice{t.arranged[s][block], t.numbered[s][block]}, windows...)
	})
	if err != nil {
		return err
	}
	t.factors[s] = slicesOf(solved.Table(nil, table.Layout{}))
	return nil
}

func (t *training) planModel(surveyed *node.Sealed) (*node.Output, error) {
	stage := &node.Stage{Name: modelStage, Detail: node.Detail(job{Step: modelStage}), Auxiliary: true}
	for _, s := range sides {
		for block, factors := range t.factors[s] {
			stage.Batches = append(stage.Batches, node.Batch{Label: t.label(s, block), Inputs: []table.Slice{factors, t.numbered[s][block]}, Detail: node.Detail(s)})
		}
	}
	written, err := t.planner.RunStage(stage)
	if err != nil {
		return nil, err
	}
	output, err := figures.Finish(t.planner, t.writer, surveyed, written)
	if counts := surveyed.Counts(); err == nil && counts.Filtered > 0 {
		output.Notes = append(output.Notes, fmt.Sprintf("left out %d of %d rows for a null", counts.Filtered, counts.Read))
	}
	return output, err
}
