package statistics

import (
	"context"
	"encoding/json"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/runnel-etl/runnel/pkg/column"
	"github.com/runnel-etl/runnel/pkg/node"
	"github.com/runnel-etl/runnel/pkg/nodes/internal/figures"
	"github.com/runnel-etl/runnel/pkg/nodes/internal/ordered"
	"github.com/runnel-etl/runnel/pkg/script"
	"github.com/runnel-etl/runnel/pkg/table"
	"github.com/shopspring/decimal"
)

func quantilesOf(builder *node.Builder, given []*script.Value) (shares []decimal.Decimal) {
	if given == nil {
		return []decimal.Decimal{decimal.New(25, -2), decimal.New(50, -2), decimal.New(75, -2)}
	}
	for _, value := range given {
		share := decimal.NewFromFloat(figures.Share(builder, value, "a quantile", 0))
		if slices.ContainsFunc(shares, share.Equal) && !builder.Failed() {
			builder.Errorf(value.Span, "%s is listed twice", share)
		}
		shares = append(shares, share)
	}
	return shares
}

// quantileName gives p50 for 0.5, and p99_9 for 0.999.
func quantileName(share decimal.Decimal) string {
	return "p" + strings.ReplaceAll(share.Shift(2).String(), ".", "_")
}

// quantileTask is the Detail of a batch that finds one column's quantiles. Its inputs start with the table and the partial totals.
type quantileTask struct {
	Described int           `json:"described"`
	Parts     ordered.Parts `json:"parts"`
}

func (n *summary) sortedShape(d described) table.Shape {
	return ordered.By(n.input, node.KeyOf(n.input, []int{d.position}))
}

func (n *summary) planQuantiles(planner *node.Planner, partials table.Slice) (map[int][]int64, error) {
	stage, whole := &node.Stage{Name: quantileStage, Auxiliary: true}, planner.Inputs[0].Whole()
	var positions []int
	for i, d := range n.described {
		if len(n.quantilesFor(d)) == 0 {
			continue
		}
		batch := []node.Batch{{Label: n.input[d.position].Name, Inputs: []table.Slice{whole, partials}}}
		parts, err := ordered.Prepare(planner, n.sortedShape(d), batch)
		if err != nil {
			return nil, err
		}
		batch[0].Detail = node.Detail(quantileTask{Described: i, Parts: parts[0]})
		stage.Batches, positions = append(stage.Batches, batch...), append(positions, d.position)
	}
	if positions == nil {
		return nil, nil
	}
	sealed, err := planner.RunStage(stage)
	if err != nil {
		return nil, err
	}
	byBatch, err := node.Details[[]int64](sealed)
	found := map[int][]int64{}
	for i, quantiles := range byBatch {
		found[positions[i]] = quantiles
	}
	return found, err
}

// findQuantiles leaves a column's quantiles, as a vector stores them, in the attempt's Detail.
func (n *summary) findQuantiles(ctx context.Context, attempt *node.Attempt) error {
	var task quantileTask
	if err := json.Unmarshal(attempt.Batch.Detail, &task); err != nil {
		return err
	}
	d := n.described[task.Described]
	tally, err := n.totals.Merge(ctx, attempt, attempt.Batch.Inputs[1])
	if err != nil {
		return err
	}
	count, err := tally.Result(d.total)
	if err != nil {
		return err
	}
	s := newSelection(n.input[d.position].Type, count.Ints[0], n.quantiles)
	err = ordered.Visit(ctx, attempt, n.sortedShape(d), task.Parts, func(rows *column.Batch) error {
		s.pass(rows.Columns[d.position].Ints)
		return nil
	})
	if err != nil {
		return err
	}
	quantiles, err := s.quantiles(d.middle)
	if err != nil {
		return fmt.Errorf("field %q: %w", n.input[d.position].Name, err)
	}
	attempt.Result.Detail = node.Detail(quantiles.Ints)
	return nil
}

// selection keeps, of a column's values in order, just those that its quantiles lie between.
type selection struct {
	valueType     column.Type
	count, passed int64
	// places has each quantile's place among the values, counted from 0.
	places []decimal.Decimal
	// kept has the values by place, in their stored form.
	kept map[int64]int64
}

func newSelection(valueType column.Type, count int64, shares []decimal.Decimal) *selection {
	s := &selection{valueType: valueType, count: count}
	if count == 0 {
		return s
	}
	s.kept = map[int64]int64{count - 1: 0}
	for _, share := range shares {
		place := share.Mul(decimal.NewFromInt(count - 1))
		s.places = append(s.places, place)
		s.kept[place.IntPart()], s.kept[place.Ceil().IntPart()] = 0, 0
	}
	return s
}

// pass takes the next values. Nulls sort last, and so come after every place.
func (s *selection) pass(values []int64) {
	for place := range s.kept {
		if row := place - s.passed; row >= 0 && row < int64(len(values)) {
			s.kept[place] = values[row]
		}
	}
	s.passed += int64(len(values))
}

// quantiles interpolates in a straight line, exactly, and rounds once to the type.
func (s *selection) quantiles(t column.Type) (*column.Vector, error) {
	quantiles := column.NewVector(t)
	for _, place := range s.places {
		low, high, part := s.kept[place.IntPart()], s.kept[place.Ceil().IntPart()], place.Sub(place.Floor())
		if s.valueType.Kind == column.KindFloat {
			quantiles.AppendFloat(s.betweenFloats(low, high, part.InexactFloat64()))
			continue
		}
		exponent := -int32(s.valueType.Scale)
		from, to := decimal.New(low, exponent), decimal.New(high, exponent)
		if value := from.Add(to.Sub(from).Mul(part)); t.Kind == column.KindFloat {
			quantiles.AppendFloat(value.InexactFloat64())
		} else {
			quantiles.AppendDecimal(value)
		}
	}
	return column.Narrow(quantiles, t, &column.Vector{})
}

func (s *selection) betweenFloats(low, high int64, part float64) float64 {
	float := func(word int64) float64 { return math.Float64frombits(uint64(word)) }
	switch greatest := float(s.kept[s.count-1]); {
	case math.IsNaN(greatest): // As with min and max, one NaN makes it NaN.
		return greatest
	case low == high:
		return float(low)
	default:
		return float64(float(low)*(1-part)) + float64(float(high)*part)
	}
}
