package linkage

import (
	"context"
	"encoding/json"
	"math"

	"github.com/runnel-etl/runnel/pkg/column"
	"github.com/runnel-etl/runnel/pkg/node"
	"github.com/runnel-etl/runnel/pkg/table"
)

const (
	// sampleRecords is about how many records of each table make the random pairs.
	sampleRecords = 20_000
	// maxFrequentValues is the most values of one field that get a frequency of their own.
	maxFrequentValues = 50_000
)

var (
	// sightings has a row for each block and value of each record. A subject is a rule or, after those, a comparison.
	sightings = working{{Name: "hash", Type: column.Int}, {Name: "subject", Type: column.Int}, {Name: "side", Type: column.Int}}
	// tallies says how many records, and for a block how many pairs, have a hash.
	tallies = working{{Name: "hash", Type: column.Int}, {Name: "subject", Type: column.Int}, {Name: "records", Type: column.Int}, {Name: "pairs", Type: column.Int}}
)

// census has an entry for each subject.
type census []findings

type findings struct {
	// Records counts those with a key or a value.
	Records int64 `json:"records,omitempty"`

	// Of a rule: the blocks that have pairs and are scored, their pairs, the largest block and those too large.
	Blocks  int64 `json:"blocks,omitempty"`
	Pairs   int64 `json:"pairs,omitempty"`
	Largest int64 `json:"largest,omitempty"`
	Skipped int64 `json:"skipped,omitempty"`

	// Of a comparison: the sum of each value's count squared, and the sums for values that repeat but are not frequent.
	Squares     int64 `json:"squares,omitempty"`
	RareRecords int64 `json:"rare_records,omitempty"`
	RareSquares int64 `json:"rare_squares,omitempty"`
}

func (c census) add(other census) {
	for i, more := range other {
		f := &c[i]
		f.Records, f.Blocks, f.Pairs, f.Skipped = f.Records+more.Records, f.Blocks+more.Blocks, f.Pairs+more.Pairs, f.Skipped+more.Skipped
		f.Squares, f.RareRecords, f.RareSquares = f.Squares+more.Squares, f.RareRecords+more.RareRecords, f.RareSquares+more.RareSquares
		f.Largest = max(f.Largest, more.Largest)
	}
}

func (n *link) newCensus() census { return make(census, len(n.rules)+len(n.comparisons)) }

func (n *link) subjectOf(comparison int) int { return len(n.rules) + comparison }

// frequentFrom is how many records must have a value for it to be frequent.
func frequentFrom(records int64) int64 {
	return max(2, (records+maxFrequentValues-1)/maxFrequentValues)
}

// pairsAmong returns how many pairs there are among that many records of each table.
func pairsAmong[T int64 | float64](sizes []T) T {
	if len(sizes) == 2 {
		return sizes[0] * sizes[1]
	}
	return sizes[0] * (sizes[0] - 1) / 2
}

// drawLimit returns the highest draw of a random choice of about that many things.
func drawLimit(wanted, among int64) uint64 {
	if among <= wanted {
		return math.MaxUint64
	}
	return math.MaxUint64 / uint64(among) * uint64(wanted)
}

func (n *link) takeCensus(planner *node.Planner, done *progress) error {
	surveyed, err := planner.RunStage(&node.Stage{
		Name: surveyStage, Auxiliary: true, Detail: node.Detail(done.sizes), Rows: new(done.records()), Batches: n.recordBatches(planner, 2),
	})
	if err != nil {
		return err
	}
	batches, err := keyRanges(planner, 1, sightings.keyed(surveyed))
	if err != nil {
		return err
	}
	counted, err := planner.RunStage(&node.Stage{Name: censusStage, Auxiliary: true, Detail: node.Detail(frequentFrom(done.records())), Batches: batches})
	if err != nil {
		return err
	}
	done.sample, done.census = surveyed.SideTable(n.records.schema()).Whole(), n.newCensus()
	done.frequent, done.oversized = counted.Table(tallies.schema(), table.Layout{}).Whole(), counted.SideTable(tallies.schema()).Whole()
	return addUp(counted, done.census.add)
}

func (n *link) executeSurvey(ctx context.Context, attempt *node.Attempt, side int) error {
	var sizes []int64
	if err := json.Unmarshal(attempt.Stage.Detail, &sizes); err != nil {
		return err
	}
	p, limit := n.newPreparer(side), drawLimit(sampleRecords, sizes[side])
	return writeSide(ctx, attempt, n.records.schema(), func(sample *rowBuffer) error {
		return sightings.write(ctx, attempt, func(seen *rowBuffer) error {
			return p.each(ctx, attempt, func() error {
				p.addSample(sample, limit)
				p.addSightings(seen)
				return seen.err
			})
		})
	})
}

// addSample puts each record's draw in place of its block, so that sorting by block shuffles the sample.
func (p *preparer) addSample(sample *rowBuffer, limit uint64) {
	var drawn []int32
	for row := range p.prepared.Rows {
		if draw := p.draw(p.prepared.Columns[recordIDColumn], row, int64(p.side)); draw <= limit {
			p.prepared.Columns[blockColumn].Ints[row], drawn = int64(draw), append(drawn, int32(row))
		}
	}
	sample.addRows(p.prepared, drawn)
}

func (p *preparer) addSightings(seen *rowBuffer) {
	for rule, blocks := range p.blocks {
		for _, block := range blocks.Ints {
			if block != noBlock {
				seen.addInts(block, int64(rule), int64(p.side))
			}
		}
	}
	for i, value := range p.values {
		subject := p.subjectOf(i)
		for row := range p.prepared.Rows {
			if !value.values.Nulls.Has(row) {
				seen.addInts(int64(hashAt(value.values, row, uint64(subject))), int64(subject), int64(p.side))
			}
		}
	}
}

type tally struct {
	hash, subject int64
	sizes         [2]int64
}

func (n *link) executeCensus(ctx context.Context, attempt *node.Attempt) error {
	var frequent int64
	if err := json.Unmarshal(attempt.Stage.Detail, &frequent); err != nil {
		return err
	}
	counted, err := countSightings(ctx, attempt)
	if err != nil {
		return err
	}
	found := n.newCensus()
	return writeSide(ctx, attempt, tallies.schema(), func(oversized *rowBuffer) error {
		return writePart(ctx, attempt, tallies.schema(), table.Layout{}, func(common *rowBuffer) error {
			for _, t := range counted {
				f, records := &found[t.subject], t.sizes[0]+t.sizes[1]
				f.Records += records
				if int(t.subject) >= len(n.rules) {
					if f.addValue(records, frequent); records >= frequent {
						common.addInts(t.hash, t.subject, records, 0)
					}
					continue
				}
				pairs := pairsAmong(t.sizes[:len(n.tables)])
				if f.addBlock(records, pairs, n.maxBlock); records > n.maxBlock {
					oversized.addInts(t.hash, t.subject, records, pairs)
				}
			}
			attempt.Result.Detail = node.Detail(found)
			return nil
		})
	})
}

func countSightings(ctx context.Context, attempt *node.Attempt) (counted []tally, err error) {
	hashes := node.NewKeySet(sightings.key(), attempt.Batch.Inputs[0].Rows(), attempt.Storage.Sizing)
	err = sightings.scan(ctx, attempt, 0, func(rows *column.Batch) error {
		for _, row := range hashes.Add(rows) {
			counted = append(counted, tally{hash: rows.Columns[0].Ints[row], subject: rows.Columns[1].Ints[row]})
		}
		for row, number := range hashes.Numbers() {
			counted[number].sizes[rows.Columns[2].Ints[row]]++
		}
		return nil
	})
	return counted, err
}

func (f *findings) addValue(records, frequent int64) {
	if f.Squares += records * records; records > 1 && records < frequent {
		f.RareRecords, f.RareSquares = f.RareRecords+records, f.RareSquares+records*records
	}
}

func (f *findings) addBlock(records, pairs, maxBlock int64) {
	if pairs == 0 {
		return
	}
	if f.Largest = max(f.Largest, records); records > maxBlock {
		f.Skipped++
	} else {
		f.Blocks, f.Pairs = f.Blocks+1, f.Pairs+pairs
	}
}
