package recommend

import (
	"context"
	"math"
	"math/rand/v2"

	"github.com/axiomhq/hyperloglog"
	"github.com/runnel-etl/runnel/pkg/column"
	"github.com/runnel-etl/runnel/pkg/node"
	"github.com/runnel-etl/runnel/pkg/nodes/internal/figures"
	"github.com/runnel-etl/runnel/pkg/table"
)

// The columns of als.rated after the two ids. A number is a block's, above 32 bits for the id's within it.
const (
	ratingColumn = 2
	numberColumn = 3
)

// The columns of arrangedSchema: the window that has the other id's factors, each id's number, and the rating.
const (
	windowColumn = iota
	ownColumn
	otherColumn
	arrangedRatingColumn
)

var arrangedSchema = column.Schema{
	{Name: "window", Type: column.Int}, {Name: "own", Type: column.Int}, {Name: "other", Type: column.Int}, {Name: "rating", Type: column.Float},
}

// newSketch returns an estimator of distinct ids that takes a kilobyte, and is good to a few percent.
func newSketch() *hyperloglog.Sketch {
	sketch, err := hyperloglog.NewSketch(10, false)
	if err != nil {
		panic(err)
	}
	return sketch
}

// surveyDetail is what one batch of the survey found.
type surveyDetail struct {
	// Sketches estimate each side's ids.
	Sketches [2][]byte `json:"sketches"`
	// Size is the sum of the ratings without their signs.
	Size float64 `json:"size"`
}

// readSurvey returns an estimate of each side's ids, and the sum of the ratings' sizes.
func readSurvey(surveyed *node.Sealed) (counts [2]int64, size float64, err error) {
	byBatch, err := node.Details[surveyDetail](surveyed)
	if err != nil {
		return counts, 0, err
	}
	all := [2]*hyperloglog.Sketch{newSketch(), newSketch()}
	for _, found := range byBatch {
		for _, s := range sides {
			var sketch hyperloglog.Sketch
			if err := sketch.UnmarshalBinary(found.Sketches[s]); err != nil {
				return counts, 0, err
			}
			if err := all[s].Merge(&sketch); err != nil {
				return counts, 0, err
			}
		}
		size += found.Size
	}
	return [2]int64{max(int64(all[users].Estimate()), 1), max(int64(all[items].Estimate()), 1)}, size, nil
}

func (n *als) ratedShape(hashedBy side) table.Shape {
	return table.Shape{Schema: n.rated, Columns: n.rated.All(), Layout: table.Layout{HashedBy: idKey(n.rated, int(hashedBy))}}
}

// survey writes the complete ratings by user, and leaves a surveyDetail in the attempt's Detail.
func (n *als) survey(ctx context.Context, attempt *node.Attempt) error {
	sketches, rated := [2]*hyperloglog.Sketch{newSketch(), newSketch()}, figures.NewBatch(n.rated)
	finders := [2]*idFinder{newIDFinder(n.rated, int(users)), newIDFinder(n.rated, int(items))}
	var found surveyDetail
	var complete []int32
	var ratings column.Vector
	err := attempt.WritePart(ctx, n.ratedShape(users), func(write func(*column.Batch) error) error {
		return attempt.Read(ctx, n.input, node.Union(n.columns), func(rows *column.Batch) error {
			complete = figures.Complete(rows, n.columns, complete)
			attempt.Result.Counts.Filtered += int64(rows.Rows - len(complete))
			ratings.Gather(rows.Columns[n.columns[ratingColumn]], complete)
			if err := figures.CheckFinite(n.input[n.columns[ratingColumn]].Name, &ratings); err != nil {
				return err
			}
			rated.Reset()
			rated.Rows = len(complete)
			for _, s := range sides {
				rated.Columns[s].AppendRows(rows.Columns[n.columns[s]], complete)
				finders[s].hash(rated)
				for _, hash := range finders[s].hashes {
					sketches[s].InsertHash(hash)
				}
			}
			figures.SetFloats(rated.Columns[ratingColumn], &ratings)
			for _, rating := range rated.Columns[ratingColumn].Floats() {
				found.Size += math.Abs(rating)
			}
			rated.Columns[numberColumn].Ints = append(rated.Columns[numberColumn].Ints, make([]int64, rated.Rows)...)
			return write(rated)
		})
	})
	for s := 0; s < len(sketches) && err == nil; s++ {
		found.Sketches[s], err = sketches[s].MarshalBinary()
	}
	found.Size = min(found.Size, math.MaxFloat64) // JSON has no infinity.
	attempt.Result.Detail = node.Detail(found)
	return err
}

// number writes a block's ids as the attempt's side, and passes its ratings on to the other side with their numbers.
func (n *als) number(ctx context.Context, attempt *node.Attempt, s side) error {
	schema, block := n.sideSchema(s), int64(attempt.Batch.Inputs[0].Range.Prefix)<<32
	finder, ids, numbers := newIDFinder(n.rated, int(s)), figures.NewBatch(schema), column.NewVector(column.Int)
	var known column.KeyTable
	known.Reset(0)
	err := attempt.WritePart(ctx, n.ratedShape(s.other()), func(write func(*column.Batch) error) error {
		return attempt.Read(ctx, n.rated, n.rated.All()[:numberColumn], func(rows *column.Batch) error {
			numbers.Reset(column.Int)
			for row, number := range finder.add(&known, rows) {
				if int(number) == ids.Rows {
					n.addID(ids, rows.Columns[s], row, finder.hashes[row])
				}
				ids.Columns[ratingsColumn].Ints[number]++
				numbers.AppendInt(block | int64(number))
			}
			return write(&column.Batch{Rows: rows.Rows, Columns: append(rows.Columns[:numberColumn:numberColumn], numbers)})
		})
	})
	if err != nil {
		return err
	}
	return figures.WriteSide(ctx, attempt, schema, ids)
}

// addID adds an id with no ratings yet. Its factors, of length 1, depend only on it and the seed.
func (n *als) addID(ids *column.Batch, values *column.Vector, row int, hash uint64) {
	random, factors := rand.NewPCG(hash, n.seed), make([]float64, n.rank)
	for i := range factors {
		factors[i] = float64(random.Uint64()>>11 + 1)
	}
	length := lengthOf(factors)
	for i := range factors {
		factors[i] /= length
	}
	ids.Columns[idColumn].AppendRow(values, row)
	ids.Columns[ratingsColumn].AppendInt(0)
	appendFactors(ids, factors)
	ids.Rows++
}

// arrange writes a block's ratings by number. They come block by block of the other
// side, and so window by window. Sorting each window's by id only makes solving faster.
func (n *als) arrange(ctx context.Context, attempt *node.Attempt, task job) error {
	var known column.KeyTable
	schema, ids := n.sideSchema(task.Side), attempt.Batch.Inputs[1]
	known.Reset(int(ids.Rows()))
	finder := newIDFinder(schema, idColumn)
	err := attempt.Scan(ctx, schema, []int{idColumn}, ids, func(rows *column.Batch) error {
		finder.add(&known, rows)
		return nil
	})
	if err != nil {
		return err
	}
	finder = newIDFinder(n.rated, int(task.Side))
	return attempt.WritePart(ctx, figures.Shape(arrangedSchema), func(write func(*column.Batch) error) error {
		p := &pile{ids: known.Len(), limit: int(attempt.Storage.Sizing.BatchBytes / pileRowBytes), write: write}
		err := attempt.Read(ctx, n.rated, []int{int(task.Side), ratingColumn, numberColumn}, func(rows *column.Batch) error {
			others, ratings := rows.Columns[numberColumn].Ints, rows.Columns[ratingColumn].Floats()
			for row, own := range finder.find(&known, rows) {
				at := task.Places[others[row]>>32]
				if err := p.add(at.Window, rating{own: own, other: int32(at.Before) + int32(others[row]), value: ratings[row]}); err != nil {
					return err
				}
			}
			return nil
		})
		if err != nil {
			return err
		}
		return p.flush()
	})
}

type rating struct {
	own, other int32
	value      float64
}

// pileRowBytes is what a rating takes in a pile: once as it came and once sorted, with room to grow.
const pileRowBytes = 40

// pile holds ratings of one window until they are written in the order of their own ids.
type pile struct {
	ids, limit   int
	window       int64
	held, sorted []rating
	write        func(*column.Batch) error
}

func (p *pile) add(window int64, r rating) (err error) {
	if window != p.window || len(p.held) >= p.limit {
		err = p.flush()
	}
	p.window, p.held = window, append(p.held, r)
	return err
}

func (p *pile) flush() error {
	p.sort()
	out := figures.NewBatch(arrangedSchema)
	for i, r := range p.sorted {
		out.Columns[windowColumn].AppendInt(p.window)
		out.Columns[ownColumn].AppendInt(int64(r.own))
		out.Columns[otherColumn].AppendInt(int64(r.other))
		out.Columns[arrangedRatingColumn].AppendFloat(r.value)
		if out.Rows++; out.Rows < column.BatchRows && i < len(p.sorted)-1 {
			continue
		}
		if err := p.write(out); err != nil {
			return err
		}
		out.Reset()
	}
	return nil
}

// sort moves the held ratings to sorted, by a counting sort.
func (p *pile) sort() {
	starts := make([]int32, p.ids+1)
	for _, r := range p.held {
		starts[r.own+1]++
	}
	for id := range p.ids {
		starts[id+1] += starts[id]
	}
	p.sorted = column.Resize(p.sorted, len(p.held))
	for _, r := range p.held {
		p.sorted[starts[r.own]] = r
		starts[r.own]++
	}
	p.held = p.held[:0]
}
