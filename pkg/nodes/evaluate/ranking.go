package evaluate

import (
	"context"
	"encoding/json"
	"math"

	"github.com/runnel-etl/runnel/pkg/column"
	"github.com/runnel-etl/runnel/pkg/node"
	"github.com/runnel-etl/runnel/pkg/nodes/internal/figures"
	"github.com/runnel-etl/runnel/pkg/nodes/internal/ordered"
	"github.com/runnel-etl/runnel/pkg/table"
)

const (
	rankStage = "rank"
	rocSide   = "roc"
	// rocStep is the least that the two rates grow together between two points
	// of the side table, which so has about 500 at most. The AUC uses every score.
	rocStep = 1.0 / 250
	// leastProbability keeps a sure but wrong prediction from making the log loss infinite.
	leastProbability = 0x1p-52
)

// The columns of scoresSchema.
const (
	scoreColumn = iota
	positiveColumn
)

var (
	scoresSchema = column.Schema{{Name: "score", Type: column.Float}, {Name: "positive", Type: column.Bool}}
	bestFirst    = ordered.By(scoresSchema, column.Key{{Column: scoreColumn, Type: column.Float, Descending: true}}, positiveColumn)
	rocSchema    = column.Schema{
		{Name: "threshold", Type: column.Float.OrNull()},
		{Name: "false_positive_rate", Type: column.Float}, {Name: "true_positive_rate", Type: column.Float},
	}
)

// ranking is the figures that come from scores. One that is not defined is nil.
type ranking struct {
	AUC     *float64 `json:"auc,omitempty"`
	LogLoss *float64 `json:"log_loss,omitempty"`
}

// split counts rows by whether they are of the positive class.
type split struct {
	Positives float64 `json:"positives"`
	Negatives float64 `json:"negatives"`
}

type rankTask struct {
	All   split         `json:"all"`
	Parts ordered.Parts `json:"parts"`
}

// planRanking sorts the scores that the first stage wrote, and returns their figures and ROC points.
func planRanking(planner *node.Planner, compared *node.Sealed) (found ranking, roc *table.Table, err error) {
	scores := compared.SideTable(scoresSchema)
	batches := []node.Batch{{Label: "all scores", Inputs: []table.Slice{scores.Whole()}}}
	parts, err := ordered.Prepare(planner, bestFirst, batches)
	if err != nil {
		return found, nil, err
	}
	task := rankTask{Parts: parts[0]}
	byBatch, err := node.Details[float64](compared)
	if err != nil {
		return found, nil, err
	}
	for _, positives := range byBatch {
		task.All.Positives += positives
	}
	task.All.Negatives = float64(scores.Rows()) - task.All.Positives
	batches[0].Detail = node.Detail(task)
	sealed, err := planner.RunStage(&node.Stage{Name: rankStage, Batches: batches, Rows: new(scores.Rows()), Auxiliary: true})
	if err != nil {
		return found, nil, err
	}
	err = json.Unmarshal(sealed.Results[0].Detail, &found)
	return found, sealed.Table(rocSchema, table.Layout{}), err
}

func rank(ctx context.Context, attempt *node.Attempt) error {
	var task rankTask
	if err := json.Unmarshal(attempt.Batch.Detail, &task); err != nil {
		return err
	}
	c := &curve{all: task.All, points: figures.NewBatch(rocSchema)}
	err := ordered.Visit(ctx, attempt, bestFirst, task.Parts, func(scores *column.Batch) error {
		attempt.CountRead(scores.Rows)
		c.add(scores.Columns[scoreColumn].Floats(), scores.Columns[positiveColumn].Ints)
		return nil
	})
	if err != nil {
		return err
	}
	attempt.Result.Detail = node.Detail(c.finish())
	return figures.WriteRows(ctx, attempt, rocSchema, c.points)
}

// curve walks the scores from the highest down. Rows with one score make one step of it.
type curve struct {
	// above counts the rows with a higher score than the current one, and tied those with just that.
	all, above, tied split
	score            float64
	// area counts the pairs of a positive and a negative that are in the right order, and half the tied ones.
	area, loss float64
	// improper is set by a score that is no probability.
	improper bool
	points   *column.Batch
	// drawn is the sum of the last point's rates.
	drawn float64
}

func (c *curve) add(scores []float64, positive []int64) {
	for row, score := range scores {
		if score != c.score {
			c.step()
			c.score = score
		}
		c.tied.Positives += float64(positive[row])
		c.tied.Negatives += float64(1 - positive[row])
	}
}

// step passes the rows that have the current score.
func (c *curve) step() {
	if c.tied == (split{}) {
		return
	}
	c.area += float64(c.tied.Negatives * (c.above.Positives + c.tied.Positives/2))
	c.improper = c.improper || c.score < 0 || c.score > 1
	probability := min(max(c.score, leastProbability), 1-leastProbability)
	c.loss -= float64(c.tied.Positives*math.Log(probability)) + float64(c.tied.Negatives*math.Log1p(-probability))
	c.above, c.tied = split{c.above.Positives + c.tied.Positives, c.above.Negatives + c.tied.Negatives}, split{}
	if c.all.Positives > 0 && c.all.Negatives > 0 {
		c.draw()
	}
}

func (c *curve) draw() {
	if c.points.Rows == 0 {
		figures.AppendRow(c.points, nil, 0.0, 0.0)
	}
	falseRate, trueRate := c.above.Negatives/c.all.Negatives, c.above.Positives/c.all.Positives
	if falseRate+trueRate >= c.drawn+rocStep || c.above == c.all {
		figures.AppendRow(c.points, c.score, falseRate, trueRate)
		c.drawn = falseRate + trueRate
	}
}

func (c *curve) finish() (found ranking) {
	c.step()
	if pairs := c.all.Positives * c.all.Negatives; pairs > 0 {
		found.AUC = new(c.area / pairs)
	}
	if rows := c.all.Positives + c.all.Negatives; rows > 0 && !c.improper {
		found.LogLoss = new(c.loss / rows)
	}
	return found
}
