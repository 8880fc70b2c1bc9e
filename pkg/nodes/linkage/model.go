package linkage

import (
	"context"
	"encoding/json"
	"math"
	"slices"

	"github.com/runnel-etl/runnel/pkg/column"
	"github.com/runnel-etl/runnel/pkg/node"
	"github.com/runnel-etl/runnel/pkg/table"
)

// A weight is a logarithm of odds, to base 2. It is held in thousandths, so that a pair's weights add up exactly.
const weightUnits = 1000

var (
	weightType    = column.Decimal(3)
	weightsSchema = column.Schema{
		{Name: "field", Type: column.String}, {Name: "level", Type: column.String},
		{Name: "m", Type: column.Float}, {Name: "u", Type: column.Float}, {Name: "weight", Type: column.Float},
	}
)

func weightOf(odds float64) int64 { return int64(math.Round(weightUnits * math.Log2(odds))) }

// probabilityOf is rounded to six places, which keeps it the same on every machine.
func probabilityOf(weight int64) float64 {
	return math.Round(1e6/(1+math.Exp2(-float64(weight)/weightUnits))) / 1e6
}

// model is all that scoring needs beside the counts of frequent values.
type model struct {
	Prior       int64            `json:"prior"`
	Comparisons []comparedWeight `json:"comparisons"`
	// Housemates is their odds against unrelated pairs, as a weight.
	Housemates int64    `json:"housemates,omitempty"`
	Notes      []string `json:"notes,omitempty"`
}

// householdWeight takes back what housemates would explain of the weight that the household's comparisons have together.
func (m *model) householdWeight(together int64) int64 {
	return -weightOf(1 + math.Exp2(float64(m.Housemates+together)/weightUnits))
}

type comparedWeight struct {
	Levels [missing + 1]int64 `json:"levels"`
	// Usual is how many records have the average record's value, and Rare is that among values
	// that repeat but are not frequent. Both are 0 if frequencies do not apply.
	Usual float64 `json:"usual,omitempty"`
	Rare  float64 `json:"rare,omitempty"`
}

// adjustment is what an exact agreement gains or loses because that many records have the value.
func (w *comparedWeight) adjustment(records float64) int64 {
	if w.Usual == 0 {
		return 0
	}
	return weightOf(w.Usual / records)
}

func (n *link) executeTraining(ctx context.Context, attempt *node.Attempt) error {
	var detail trainingDetail
	if err := json.Unmarshal(attempt.Stage.Detail, &detail); err != nil {
		return err
	}
	counts := n.newPatternTally()
	err := patternCounts.scan(ctx, attempt, 0, func(rows *column.Batch) error {
		for row, source := range rows.Columns[0].Ints {
			counts[source][pattern(rows.Columns[1].Ints[row])] += rows.Columns[2].Ints[row]
		}
		return nil
	})
	if err != nil {
		return err
	}
	fitted := n.newEstimate(detail, counts)
	settled, err := fitted.fit(ticker(ctx, attempt))
	if err != nil {
		return err
	}
	learned := n.newModel(fitted, detail)
	learned.Notes = n.trainingNotes(fitted, detail.Census, settled)
	attempt.Result.Detail = node.Detail(learned)
	if err := n.writeWeights(ctx, attempt, fitted, learned); err != nil {
		return err
	}
	return writeSide(ctx, attempt, blocksSchema, func(out *rowBuffer) error {
		for i, each := range n.rules {
			found := detail.Census[i]
			out.addValues(each.name, found.Records, found.Blocks, found.Pairs, found.Largest, found.Skipped)
		}
		return nil
	})
}

func (n *link) newEstimate(detail trainingDetail, counts patternTally) *estimate {
	var sizes []float64
	for _, size := range detail.Sizes {
		sizes = append(sizes, float64(size))
	}
	e := &estimate{levels: n.levelCounts(), allPairs: pairsAmong(sizes), household: n.household, sample: newEvidence(counts[len(n.rules)], n.comparisonsApartFrom(nil))}
	for i, each := range n.rules {
		rule := newEvidence(counts[i], n.comparisonsApartFrom(each.uses))
		rule.scale = float64(detail.Census[i].Pairs) / max(rule.total, 1)
		e.rules = append(e.rules, rule)
	}
	return e
}

func (n *link) levelCounts() (counts []int) {
	for _, c := range n.comparisons {
		counts = append(counts, len(c.levels))
	}
	return counts
}

// comparisonsApartFrom lists those that read none of some input columns.
func (n *link) comparisonsApartFrom(columns []int) (apart []int) {
	for i, c := range n.comparisons {
		if !slices.ContainsFunc(c.uses, func(position int) bool { return slices.Contains(columns, position) }) {
			apart = append(apart, i)
		}
	}
	return apart
}

func (n *link) newModel(fitted *estimate, detail trainingDetail) *model {
	learned := &model{Prior: weightOf(fitted.prior.matches / fitted.prior.others)}
	if n.household != nil {
		learned.Housemates = weightOf(fitted.prior.housemates / fitted.prior.others)
	}
	for i, c := range n.comparisons {
		var w comparedWeight
		found := detail.Census[n.subjectOf(i)]
		// A value that never varies says nothing, whatever smoothing has made of its chances.
		for level := 0; level < len(c.levels) && (c.conditions != nil || found.varies()); level++ {
			w.Levels[level] = weightOf(fitted.m[i][level] / fitted.u[i][level])
		}
		if c.conditions == nil && found.varies() {
			w.Usual, w.Rare = float64(found.Squares)/float64(found.Records), 2
			if found.RareRecords > 0 {
				w.Rare = float64(found.RareSquares) / float64(found.RareRecords)
			}
		}
		learned.Comparisons = append(learned.Comparisons, w)
	}
	return learned
}

func (f findings) varies() bool { return f.Squares != f.Records*f.Records }

func (n *link) writeWeights(ctx context.Context, attempt *node.Attempt, fitted *estimate, learned *model) error {
	return writePart(ctx, attempt, weightsSchema, table.Layout{}, func(out *rowBuffer) error {
		out.addValues("(prior)", "any pair", fitted.prior.matches, fitted.prior.others, float64(learned.Prior)/weightUnits)
		for i, c := range n.comparisons {
			for level, name := range c.levels {
				out.addValues(c.name, name, fitted.m[i][level], fitted.u[i][level], float64(learned.Comparisons[i].Levels[level])/weightUnits)
			}
		}
		return nil
	})
}
