package model

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/runnel-etl/runnel/pkg/column"
)

// The rules of Options.
const (
	// Fail makes the row an error. It is the default.
	Fail = "fail"
	// Blank makes the row's added fields null.
	Blank = "blank"
	// Ignore scores the row as being in none of the categories.
	Ignore = "ignore"
)

// Options says how to score. Its tags let a script's settings embed it.
type Options struct {
	Missing string `key:"missing" choices:"fail,blank" default:"fail" doc:"What a row with a null, NaN or infinite feature gets: an error, or null in the added fields."`
	Unseen  string `key:"unseen" choices:"fail,blank,ignore" default:"fail" doc:"The same for a category that training did not see. With ignore, the row is scored as being in no category."`
	// Positive is the class, as text, whose probability is given. By default it is the second of two.
	Positive string
}

// Adds returns the fields that scoring adds, given the schema of the model's table:
//
//	regression  prediction
//	classifier  prediction; probability, of the positive class; confidence, the probability of the prediction
//	k-means     cluster, from 1; distance, from its centre
//
// They allow null if a rule is Blank. So does a probability that may lack a positive class.
func Adds(modelSchema column.Schema, options Options) (column.Schema, error) {
	algorithm, class, err := Identify(modelSchema)
	if err != nil {
		return nil, err
	}
	adds := column.Schema{{Name: "prediction", Type: column.Float}}
	switch {
	case class.Valid():
		adds = column.Schema{{Name: "prediction", Type: class}, {Name: "probability", Type: column.Float}, {Name: "confidence", Type: column.Float}}
		adds[1].Type.Nullable = class.Kind != column.KindBool && options.Positive == ""
	case options.Positive != "":
		return nil, errors.New(`"positive" names a class, and this model has no classes`)
	case algorithm == KMeans:
		adds = column.Schema{{Name: "cluster", Type: column.Int}, {Name: "distance", Type: column.Float}}
	}
	for i := range adds {
		adds[i].Type.Nullable = adds[i].Type.Nullable || options.Missing == Blank || options.Unseen == Blank
	}
	return adds, nil
}

// Scorer applies a model to the rows of one table. It serves one goroutine, and can be reused.
type Scorer struct {
	// Missing counts the rows so far with a missing value, and Unseen the others with an unseen category.
	Missing, Unseen int64

	model    *Model
	options  Options
	encoder  *Encoder
	positive int

	missing, scratch column.Bitmap
	blank            [BlockRows]bool
	values           [BlockRows]float64
	leaves           [BlockRows]int32
	odds             Odds
	nearest          Nearest
}

// NewScorer returns a scorer of rows with that schema, or says why the model cannot score them.
func (m *Model) NewScorer(schema column.Schema, options Options) (*Scorer, error) {
	encoder, err := NewEncoder(m.Features, schema)
	if err != nil {
		return nil, err
	}
	s, classes := &Scorer{model: m, options: options, encoder: encoder, positive: -1}, m.Classes()
	if options.Positive != "" {
		if s.positive = slices.Index(classes, options.Positive); s.positive < 0 {
			return nil, fmt.Errorf("the model has no class %q; its classes are: %s", options.Positive, strings.Join(classes, ", "))
		}
	} else if len(classes) == 2 {
		s.positive = 1
	}
	return s, nil
}

// Reads returns the positions of the columns that Score needs.
func (s *Scorer) Reads() []int { return slices.Sorted(slices.Values(s.encoder.Columns)) }

// Score appends a row to added, which has the columns of Adds, for each of the
// rows, whose vectors must be in their stored form. A row that cannot be scored
// gives a *column.RowError.
func (s *Scorer) Score(rows, added *column.Batch) error {
	if err := s.findMissing(rows); err != nil {
		return err
	}
	for start := 0; start < rows.Rows; start += BlockRows {
		block := s.encoder.Encode(rows, start, min(start+BlockRows, rows.Rows))
		if err := s.findBlanks(rows, start, block); err != nil {
			return err
		}
		s.compute(block)
		for row := range block.Rows {
			if !s.blank[row] {
				s.appendRow(row, added.Columns)
				continue
			}
			for _, values := range added.Columns {
				values.AppendNull()
			}
		}
		added.Rows += block.Rows
	}
	return nil
}

func (s *Scorer) findMissing(rows *column.Batch) error {
	s.missing = s.missing[:0]
	for feature, position := range s.encoder.Columns {
		s.scratch = Missing(rows.Columns[position], s.scratch)
		s.missing.AddAll(s.scratch)
		for row := 0; len(s.scratch) > 0 && s.options.Missing != Blank && row < rows.Rows; row++ {
			if s.scratch.Has(row) {
				return &column.RowError{Row: row, Err: fmt.Errorf(`the feature %q is %s; fill it in, or set "missing: blank" to leave such rows unscored`,
					s.model.Features[feature].Name, rows.Columns[position].Describe(row))}
			}
		}
	}
	return nil
}

// findBlanks applies the rules to a block that begins at that row.
func (s *Scorer) findBlanks(rows *column.Batch, start int, block *Block) error {
	var unseen [BlockRows]bool
	for feature, codes := range block.Codes {
		for row, code := range codes {
			if code != Unseen || s.missing.Has(start+row) {
				continue
			}
			if unseen[row] = true; s.options.Unseen != Blank && s.options.Unseen != Ignore {
				return &column.RowError{Row: start + row, Err: fmt.Errorf(`the feature %q is %s, which training did not see; train again, or set "unseen" to blank or ignore`,
					s.model.Features[feature].Name, rows.Columns[s.encoder.Columns[feature]].Describe(start+row))}
			}
		}
	}
	for row := range block.Rows {
		if s.blank[row] = s.missing.Has(start + row); s.blank[row] {
			s.Missing++
		} else if unseen[row] {
			s.Unseen++
			s.blank[row] = s.options.Unseen == Blank
		}
	}
	return nil
}

func (s *Scorer) compute(block *Block) {
	switch m := s.model; m.Algorithm {
	case LinearRegression:
		m.Weights[0].Apply(m.Features, block, s.values[:block.Rows])
	case LogisticRegression:
		s.odds.Compute(m.Weights, m.Features, block)
	case DecisionTree:
		m.Tree.Route(block, s.leaves[:block.Rows])
	case KMeans:
		s.nearest.Find(m.Clusters, m.Features, block)
	}
}

func (s *Scorer) appendRow(row int, added []*column.Vector) {
	switch m := s.model; m.Algorithm {
	case LinearRegression:
		added[0].AppendFloat(s.values[row])
	case LogisticRegression:
		s.appendClass(added, func(class int) float64 { return s.odds.Probabilities[class][row] })
	case DecisionTree:
		if leaf := &m.Tree[s.leaves[row]]; leaf.Counts == nil {
			added[0].AppendFloat(leaf.Value)
		} else {
			s.appendClass(added, func(class int) float64 { return float64(leaf.Counts[class]) / float64(leaf.Rows) })
		}
	case KMeans:
		added[0].AppendInt(int64(s.nearest.Clusters[row]) + 1)
		added[1].AppendFloat(math.Sqrt(s.nearest.Squares[row]))
	}
}

// appendClass predicts the likeliest class, the first if several tie.
func (s *Scorer) appendClass(added []*column.Vector, probability func(class int) float64) {
	classes, likeliest := s.model.Classes(), 0
	for class := 1; class < len(classes); class++ {
		if probability(class) > probability(likeliest) {
			likeliest = class
		}
	}
	appendCategory(added[0], classes[likeliest])
	if s.positive < 0 {
		added[1].AppendNull()
	} else {
		added[1].AppendFloat(probability(s.positive))
	}
	added[2].AppendFloat(probability(likeliest))
}
