package learn

import (
	"context"
	"encoding/json"
	"fmt"
	"unicode/utf8"

	"github.com/runnel-etl/runnel/internal/model"
	"github.com/runnel-etl/runnel/pkg/column"
	"github.com/runnel-etl/runnel/pkg/node"
	"github.com/runnel-etl/runnel/pkg/nodes/internal/figures"
	"github.com/runnel-etl/runnel/pkg/table"
)

const (
	// The sample has about sampleRows rows, or fewer if they would pass sampleValues values.
	sampleRows   = 1 << 14
	sampleValues = 1 << 22

	maxClasses       = 100
	maxCategoryBytes = 1000
)

// sampling tells a batch of the survey which of its rows belong to the sample.
type sampling struct {
	// Before counts the table's rows ahead of the batch.
	Before int64   `json:"before"`
	Share  float64 `json:"share"`
}

// takes decides by a row's number alone, so the sample does not depend on the batches. The hash is SplitMix64.
func (s sampling) takes(seed uint64, row int) bool {
	hash := seed*0xd1342543de82ef95 + uint64(s.Before+int64(row)+1)*0x9e3779b97f4a7c15
	hash = (hash ^ hash>>30) * 0xbf58476d1ce4e5b9
	hash = (hash ^ hash>>27) * 0x94d049bb133111eb
	return float64(int64(hash>>11)) < s.Share*(1<<53)
}

// planSurvey runs the survey, and runs it again if so many rows are left out that the sample is too small.
func (t *trainer) planSurvey(planner *node.Planner, shares []table.Slice) (*node.Sealed, error) {
	rows, wanted := planner.Inputs[0].Rows(), min(sampleRows, sampleValues/int64(len(t.fields)))
	run := func(usable int64) (*node.Sealed, error) {
		return planner.Run(func() (*node.Stage, error) {
			stage, at := &node.Stage{Name: surveyStage, Rows: &rows, Auxiliary: usable < rows}, sampling{Share: float64(wanted) / float64(usable)}
			for _, share := range shares {
				stage.Batches = append(stage.Batches, node.Batch{Inputs: []table.Slice{share}, Detail: node.Detail(at)})
				at.Before += share.Rows()
			}
			return stage, nil
		})
	}
	surveyed, err := run(rows)
	if err != nil {
		return nil, err
	}
	if usable := surveyed.Counts().Merged; usable > 0 && usable < rows/2 && rows > wanted {
		return run(usable)
	}
	return surveyed, nil
}

// census is what a survey found of one field.
type census struct {
	Moments    moments
	Categories map[string]int64
	Missing    int64
}

func (t *trainer) survey(ctx context.Context, attempt *node.Attempt) error {
	var at sampling
	if err := json.Unmarshal(attempt.Batch.Detail, &at); err != nil {
		return err
	}
	columns, complete, counters := t.columns(), t.newSieve(), make([]counter, len(t.fields))
	sampled, chosen := column.NewBatch(t.schema, columns), []int32{}
	err := attempt.Read(ctx, t.schema, node.Union(columns), func(rows *column.Batch) error {
		kept := complete.sift(rows, &attempt.Result.Counts)
		if kept.Rows < rows.Rows && !t.skipsMissing {
			return t.missingError(complete.missing)
		}
		chosen = chosen[:0]
		for row := range rows.Rows {
			if at.takes(t.seed, row) && !complete.incomplete.Has(row) {
				chosen = append(chosen, int32(row))
			}
		}
		at.Before += int64(rows.Rows)
		sampled.AppendRows(rows, chosen)
		for i, position := range columns {
			counters[i].add(t.fields[i], kept.Columns[position])
			if err := t.checkCategories(i, len(counters[i].texts)+len(counters[i].ints), counters[i].unfit); err != nil {
				return err
			}
		}
		return nil
	})
	if err != nil {
		return err
	}
	found := make([]census, len(counters))
	for i := range counters {
		found[i] = census{Moments: counters[i].moments, Categories: counters[i].categories(t.schema[columns[i]].Type), Missing: complete.missing[i]}
	}
	if err := figures.WriteSide(ctx, attempt, t.sampleSchema(), project(sampled, columns)); err != nil {
		return err
	}
	return writeDocument(ctx, attempt, found)
}

// sampleSchema has a column for each of the fields.
func (t *trainer) sampleSchema() (schema column.Schema) {
	for _, position := range t.columns() {
		schema = append(schema, t.schema[position])
	}
	return schema
}

func project(rows *column.Batch, columns []int) *column.Batch {
	projected := &column.Batch{Rows: rows.Rows}
	for _, position := range columns {
		projected.Columns = append(projected.Columns, rows.Columns[position])
	}
	return projected
}

// checkCategories refuses a field with that many categories, or with one that is unfit.
func (t *trainer) checkCategories(field, count int, unfit bool) error {
	switch name, isTarget := t.fields[field].Name, t.supervised && field == len(t.fields)-1; {
	case unfit:
		return fmt.Errorf("the field %q is taken as categories, but has a value that is not UTF-8 or is longer than %d bytes", name, maxCategoryBytes)
	case isTarget && count > maxClasses:
		return fmt.Errorf("the target %q has more than %d classes; group them, or train a regression", name, maxClasses)
	case !isTarget && count > t.maxCategories:
		return fmt.Errorf(`the feature %q has more than %d categories; leave it out if it is an id, group its rare values, or raise "max_categories"`,
			name, t.maxCategories)
	}
	return nil
}

// counter measures one field's values.
type counter struct {
	moments moments
	// Pointers let a count grow without copying its key.
	texts   map[string]*int64
	ints    map[int64]int64
	unfit   bool
	numbers []float64
}

func (c *counter) add(field model.Feature, values *column.Vector) {
	if c.texts == nil {
		c.texts, c.ints = map[string]*int64{}, map[int64]int64{}
	}
	switch {
	case field.Kind != model.Category:
		c.numbers = column.Resize(c.numbers, values.Len())
		field.Standardise(values, 0, c.numbers)
		c.moments.merge(momentsOf(c.numbers))
	case values.Type.Kind != column.KindString:
		for _, value := range values.Ints {
			c.ints[value]++
		}
	default:
		for row := range values.Len() {
			if count := c.texts[values.View(row)]; count != nil {
				*count++
			} else if text := values.Text(row); len(text) <= maxCategoryBytes && utf8.Valid(text) {
				c.texts[string(text)] = new(int64(1))
			} else {
				c.unfit = true
			}
		}
	}
}

func (c *counter) categories(t column.Type) map[string]int64 {
	categories := map[string]int64{}
	for text, count := range c.texts {
		categories[text] = *count
	}
	for value, count := range c.ints {
		categories[model.CategoryOf(t, value)] = count
	}
	return categories
}
