package learn

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/runnel-etl/runnel/internal/model"
	"github.com/runnel-etl/runnel/pkg/column"
	"github.com/runnel-etl/runnel/pkg/node"
	"github.com/runnel-etl/runnel/pkg/nodes/internal/figures"
)

// maxTerms is the most numbers and categories that all the features may have together.
const maxTerms = 50_000

// data describes the training rows.
type data struct {
	// Fields has the features and then, if Supervised, the target. So has each block.
	Fields     model.Features
	Supervised bool
	// Moments is by field, in its own units.
	Moments       []moments
	Rows, LeftOut int64
	// Round counts those that are over.
	Round int
	Notes []string
}

func (d *data) features() model.Features {
	if d.Supervised {
		return d.Fields[:len(d.Fields)-1]
	}
	return d.Fields
}

func (d *data) target() *model.Feature {
	if d.Supervised {
		return &d.Fields[len(d.Fields)-1]
	}
	return nil
}

// values and classes return the target of a block's rows, in a regression and in a classifier.
func (d *data) values(block *model.Block) []float64 { return block.Values[len(d.Fields)-1] }
func (d *data) classes(block *model.Block) []int32  { return block.Codes[len(d.Fields)-1] }

func (t *trainer) prepare(ctx context.Context, attempt *node.Attempt) error {
	found, err := t.mergeSurvey(ctx, attempt)
	if err != nil {
		return err
	}
	s := &state{Learner: t.newLearner()}
	if s.Data, err = t.describe(found, attempt.Stage.Detail, s.Learner); err != nil {
		return err
	}
	sampled, err := t.readSample(ctx, attempt, s.Data)
	if err != nil {
		return err
	}
	if err := s.Learner.begin(s.Data, sampled); err != nil {
		return err
	}
	return writeDocument(ctx, attempt, s)
}

func (t *trainer) mergeSurvey(ctx context.Context, attempt *node.Attempt) ([]census, error) {
	total := make([]census, len(t.fields))
	for i := range total {
		total[i].Categories = map[string]int64{}
	}
	return total, readDocuments(ctx, attempt, attempt.Batch.Inputs[0], func(text []byte) error {
		var found []census
		if err := json.Unmarshal(text, &found); err != nil {
			return err
		}
		for i := range total {
			total[i].Moments.merge(found[i].Moments)
			total[i].Missing += found[i].Missing
			for category, count := range found[i].Categories {
				total[i].Categories[category] += count
			}
			if err := t.checkCategories(i, len(total[i].Categories), false); err != nil {
				return err
			}
		}
		return nil
	})
}

// describe fixes the encoding of the fields, given the survey's findings and its counts of rows.
func (t *trainer) describe(found []census, surveyed json.RawMessage, l learner) (*data, error) {
	var counts node.Counts
	if err := json.Unmarshal(surveyed, &counts); err != nil {
		return nil, err
	}
	d := &data{Fields: slices.Clone(t.fields), Supervised: t.supervised, Rows: counts.Merged, LeftOut: counts.Filtered}
	if d.Rows == 0 {
		return nil, fmt.Errorf("%w, since each has %s", errNoRows, t.describeMissing(found))
	}
	if d.LeftOut > 0 {
		d.Notes = append(d.Notes, fmt.Sprintf("left out %d of %d rows for %s", d.LeftOut, counts.Read, t.describeMissing(found)))
	}
	for i := range d.Fields {
		field := &d.Fields[i]
		if d.Moments = append(d.Moments, found[i].Moments); field.Kind != model.Category {
			field.Mean, field.Scale = l.encoding(&found[i].Moments)
		}
		field.Categories = slices.SortedFunc(maps.Keys(found[i].Categories), model.CompareCategories)
		for _, category := range field.Categories {
			field.Counts = append(field.Counts, found[i].Categories[category])
		}
	}
	d.noteConstants()
	return d, d.check()
}

func (d *data) noteConstants() {
	var names []string
	for i, feature := range d.features() {
		if len(feature.Categories) <= 1 && d.Moments[i].Min == d.Moments[i].Max {
			names = append(names, feature.Name)
		}
	}
	if names != nil {
		d.Notes = append(d.Notes, "features with only one value, which tell the model nothing: "+strings.Join(names, ", "))
	}
}

func (d *data) check() error {
	if target := d.target(); target != nil && len(target.Categories) == 1 {
		return fmt.Errorf("the target %q is %s in all %d rows, and a classifier needs at least two classes", target.Name, target.Categories[0], d.Rows)
	}
	for i, found := range d.Moments {
		if span := found.Max - found.Min; span > 0 && span < leastRange {
			return fmt.Errorf("the values of %q differ by only %.3g, which is too little to square; scale them up, or round them", d.Fields[i].Name, span)
		}
	}
	if terms := d.features().Width(); terms > maxTerms {
		return fmt.Errorf("the features have %d numbers and categories in all, and the limit is %d", terms, maxTerms)
	}
	return nil
}

// sample is a bounded, random share of the training rows: all of them, if they are few.
type sample struct {
	*model.Block
	// alive tells the engine that the attempt is not stuck, and reports whether it is still wanted.
	alive func() error
}

func (t *trainer) readSample(ctx context.Context, attempt *node.Attempt, d *data) (*sample, error) {
	schema := t.sampleSchema()
	rows := figures.NewBatch(schema)
	err := attempt.Scan(ctx, schema, schema.All(), attempt.Batch.Inputs[1], func(batch *column.Batch) error {
		rows.AppendRange(batch, 0, batch.Rows)
		return nil
	})
	if err != nil {
		return nil, err
	}
	encoder, err := model.NewEncoder(d.Fields, schema)
	if err != nil {
		return nil, err
	}
	return &sample{Block: encoder.Encode(rows, 0, rows.Rows), alive: func() error {
		attempt.Progress(0)
		return ctx.Err()
	}}, nil
}

// rehearse does up to that many rounds on the sample, in memory. It only improves the
// learner's start, so it leaves the learner's own errors to the rounds on all the rows.
func (s *sample) rehearse(l learner, d *data, rounds int) error {
	sampled, block := *d, model.NewBlock(len(d.Fields))
	sampled.Rows = int64(s.Rows)
	for range rounds {
		sums := make([]float64, l.size(&sampled))
		add := l.tally(&sampled, sums, sampled.Rows)
		for start := 0; start < s.Rows; start += model.BlockRows {
			if err := s.alive(); err != nil {
				return err
			}
			block.View(s.Block, start, min(start+model.BlockRows, s.Rows))
			add(block)
		}
		if done, failure := l.update(&sampled, sums); done || failure != nil {
			break
		}
	}
	return nil
}
