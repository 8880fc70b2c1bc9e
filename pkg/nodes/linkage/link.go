package linkage

import (
	"context"
	"encoding/json"

	"github.com/runnel-etl/runnel/pkg/column"
	"github.com/runnel-etl/runnel/pkg/expression"
	"github.com/runnel-etl/runnel/pkg/node"
	"github.com/runnel-etl/runnel/pkg/table"
)

// Link is the node kind that scores pairs of records.
var Link = node.Define("link", "Finds the pairs of records that probably stand for the same person or thing, and explains each score.", buildLink)

// The side tables of a link node.
const (
	uncertainSide = "uncertain"
	weightsSide   = "weights"
	blocksSide    = "blocks"
	skippedSide   = "skipped"
)

// The stages of a link node, in order.
const (
	checkIDsStage = "check ids"
	surveyStage   = "survey records" // hashes every key and value, and draws a sample
	censusStage   = "count values"   // finds the blocks' sizes and the values' frequencies
	blockStage    = "form blocks"    // copies each record to each of its blocks
	patternStage  = "count patterns" // compares some pairs
	trainStage    = "learn weights"
	scoreStage    = "score pairs"
)

// pairsPerBatch is a few seconds of comparing.
const pairsPerBatch = 8 << 20

type link struct {
	// tables has the ids of the one or two tables. A record's side is its table's place here.
	tables []idColumn
	// schema is what expressions see of either table.
	schema      column.Schema
	rules       []rule
	comparisons []comparison
	// household lists the comparisons in which different people of one household agree.
	household []int
	// decisions has a nil input if there are none.
	decisions      pairTable
	decisionColumn int

	threshold, uncertainFrom, uncertainTo float64
	maxBlock                              int64
	skips                                 bool
	seed                                  uint64

	// records is the schema of prepared records, and carried lists the input columns among them.
	records    working
	carried    []int
	pairSchema column.Schema
	writer     *node.TableWriter
}

// rule is a blocking rule. The records that agree on its keys make a block, and every pair in a block is scored.
type rule struct {
	name string
	keys []*expression.Expression
	uses []int
}

// uses returns the columns of schema that rules and comparisons read.
func (n *link) uses() (uses []int) {
	for _, each := range n.rules {
		uses = node.Union(uses, each.uses)
	}
	for _, each := range n.comparisons {
		uses = node.Union(uses, each.uses)
	}
	return uses
}

// progress is what the stages so far have made.
type progress struct {
	// sizes counts the records of each table.
	sizes  []int64
	census census
	// frequent and oversized have the hashes of common values and of blocks that are too large.
	sample, frequent, oversized table.Slice
	blocked                     *node.Sealed
	// blocks has a batch for each range of blocks.
	blocks []node.Batch
}

func (n *link) Plan(_ context.Context, planner *node.Planner) (*node.Output, error) {
	var done progress
	for _, step := range []func(*node.Planner, *progress) error{n.checkIDs, n.takeCensus, n.formBlocks} {
		if err := step(planner, &done); err != nil {
			return nil, err
		}
	}
	trained, err := n.train(planner, &done)
	if err != nil {
		return nil, err
	}
	scored, err := planner.RunStage(&node.Stage{
		Name: scoreStage, Detail: trained.Results[0].Detail, Rows: new(done.blocked.Counts().Written),
		Batches: node.WithInputs(done.blocks, done.frequent, n.decisions.all(planner)),
	})
	if err != nil {
		return nil, err
	}
	output, err := n.writer.Finish(planner, scored)
	if err != nil {
		return nil, err
	}
	output.Counts.Read, output.Counts.Merged = done.records(), done.records()
	output.Sides = map[string]*table.Table{
		uncertainSide: scored.SideTable(n.pairSchema), skippedSide: done.blocked.SideTable(n.skippedSchema()),
		weightsSide: trained.Table(weightsSchema, table.Layout{}), blocksSide: trained.SideTable(blocksSchema),
	}
	output.Notes, err = n.notes(&done, trained, scored)
	return output, err
}

func (p *progress) records() (records int64) {
	for _, size := range p.sizes {
		records += size
	}
	return records
}

func (n *link) checkIDs(planner *node.Planner, done *progress) error {
	stage := &node.Stage{Name: checkIDsStage, Auxiliary: true}
	for side, ids := range n.tables {
		batches, err := planner.KeyRanges(ids.keyed(planner))
		if err != nil {
			return err
		}
		stage.Batches, done.sizes = append(stage.Batches, ofSide(batches, side)...), append(done.sizes, planner.Inputs[ids.number].Rows())
	}
	_, err := planner.RunStage(stage)
	return err
}

// ofSide tells batches which table they read.
func ofSide(batches []node.Batch, side int) []node.Batch {
	for i := range batches {
		batches[i].Detail = node.Detail(side)
	}
	return batches
}

// recordBatches returns batches that read every record, and are each written that many times over.
func (n *link) recordBatches(planner *node.Planner, copies int) (batches []node.Batch) {
	for side, ids := range n.tables {
		records := planner.Inputs[ids.number]
		size := 2 * planner.Sizing.BatchSize(int64(copies)*records.Chunks().Bytes()) / int64(copies)
		batches = append(batches, ofSide(node.PartBatches(records, size, table.ValueBytes), side)...)
	}
	return batches
}

func (n *link) Execute(ctx context.Context, attempt *node.Attempt) error {
	switch attempt.Stage.Name {
	case censusStage:
		return n.executeCensus(ctx, attempt)
	case patternStage:
		return n.executePatterns(ctx, attempt)
	case trainStage:
		return n.executeTraining(ctx, attempt)
	case scoreStage:
		return n.executeScoring(ctx, attempt)
	}
	var side int
	if err := json.Unmarshal(attempt.Batch.Detail, &side); err != nil {
		return err
	}
	switch attempt.Stage.Name {
	case surveyStage:
		return n.executeSurvey(ctx, attempt, side)
	case blockStage:
		return n.executeBlocking(ctx, attempt, side)
	}
	ids := n.tables[side]
	encode := ids.uniqueEncoder()
	return scan(ctx, attempt, 0, ids.schema, []int{ids.position}, func(rows *column.Batch) error {
		_, err := encode(rows)
		return err
	})
}
