package node

import (
	"context"
	"encoding/json"

	"github.com/runnel-etl/runnel/pkg/column"
	"github.com/runnel-etl/runnel/pkg/table"
)

const (
	shuffleStage = "shuffle"
	// maxShuffles is enough for hundreds of terabytes. Stopping early costs time, never a result.
	maxShuffles = 4
	// keyedRowBytes is about what a row costs in a hash table, beside its values.
	keyedRowBytes = 48
)

// Keyed is some columns of a table, to be worked on in ranges of a key's hash.
type Keyed struct {
	Table *table.Table
	// Key must be unordered, and its columns among Columns.
	Key     column.Key
	Columns []int
}

// NewKeyed returns the key's columns of a table, and the others given.
func NewKeyed(input *table.Table, key column.Key, others ...int) Keyed {
	return Keyed{Table: input, Key: key.Unordered(), Columns: Union(key.Columns(), others)}
}

// Footprint returns the memory needed to hold all the rows in a hash table.
func (k Keyed) Footprint() int64 {
	return k.Table.ColumnBytes(k.Columns) + keyedRowBytes*k.Table.Rows()
}

// Cost returns the share of Footprint that falls to some of the table's chunks.
func (k Keyed) Cost() table.Cost {
	share := k.share()
	return func(rows, bytes int64) int64 { return int64(share*float64(bytes)) + keyedRowBytes*rows }
}

// share returns how much of the table's bytes are in the columns.
func (k Keyed) share() float64 {
	return float64(k.Table.ColumnBytes(k.Columns)) / float64(max(k.Table.Chunks().Bytes(), 1))
}

// Ranges cuts the table into 2^bits slices, so that equal keys share one.
func (k Keyed) Ranges(bits uint8) []table.Slice { return k.Table.ChunksBy(k.Key).Ranges(k.Key, bits) }

// Depth returns the most bits that Ranges can take cheaply without a shuffle.
func (k Keyed) Depth() uint8 { return k.Table.ChunksBy(k.Key).Depth() }

// Spread returns the rows laid out so that Ranges(bits) is cheap, running as
// many shuffle stages as that takes: often none. Equal keys keep their order.
func (p *Planner) Spread(input Keyed, bits uint8) (Keyed, error) {
	for range maxShuffles {
		chunks := input.Table.ChunksBy(input.Key)
		// A shuffle reads, writes and reads again, and every range may as well read one chunk.
		if chunks.RangeBytes(bits) <= 3*chunks.Bytes()+int64(p.Sizing.ChunkBytes)<<bits {
			break
		}
		sealed, err := p.Run(func() (*Stage, error) { return p.planShuffle(input, bits), nil })
		if err != nil {
			return Keyed{}, err
		}
		input.Table = sealed.Table(input.Table.Schema, table.Layout{HashedBy: input.Key})
	}
	return input, nil
}

// RangeBits returns the bits to split rows by for KeyRanges, if it holds that many bytes for each row of the main input.
// A stage that lays those rows out can so spare them a shuffle.
func (p *Planner) RangeBits(bytesPerRow int64) uint8 {
	return table.PassBits(table.BitsFor(p.Inputs[0].Rows()*(keyedRowBytes+bytesPerRow), p.Sizing.BatchBytes))
}

// RowBytes returns the mean size of some columns in a row of the main input.
func (p *Planner) RowBytes(columns []int) int64 {
	return p.Inputs[0].ColumnBytes(columns) / max(p.Inputs[0].Rows(), 1)
}

// KeyRanges returns a batch for each range of keys, small enough that its
// distinct keys fit in memory. It may run shuffle stages first.
func (p *Planner) KeyRanges(input Keyed) ([]Batch, error) {
	if len(input.Key) == 0 {
		return []Batch{{Label: RangeLabel(table.HashRange{}), Inputs: []table.Slice{input.Table.Whole()}}}, nil
	}
	footprint := input.Footprint()
	needed := table.BitsFor(footprint, p.Sizing.BatchBytes)
	input, err := p.Spread(input, needed)
	if err != nil {
		return nil, err
	}
	wanted := table.BitsFor(footprint, p.Sizing.BatchSize(footprint))
	var batches []Batch
	for _, slice := range input.Ranges(max(needed, min(wanted, input.Depth()))) {
		batches = append(batches, Batch{Label: RangeLabel(slice.Range), Inputs: []table.Slice{slice}})
	}
	return batches, nil
}

// keyedDetail tells a stage that every kind shares what it works on.
type keyedDetail struct {
	Schema  column.Schema `json:"schema"`
	Key     column.Key    `json:"key"`
	Columns []int         `json:"columns"`
	Index   string        `json:"index,omitempty"`
}

// planShuffle splits each range that the table already has by the next bits of the hash.
func (p *Planner) planShuffle(input Keyed, bits uint8) *Stage {
	stage := &Stage{
		Name: shuffleStage, Auxiliary: true, Rows: new(input.Table.Rows()), RangeBits: table.PassBits(bits - min(input.Depth(), bits)),
		Detail: Detail(keyedDetail{Schema: input.Table.Schema, Key: input.Key, Columns: input.Columns}),
	}
	share := input.share()
	cost := func(_, bytes int64) int64 { return int64(share * float64(bytes)) }
	// Small writers could not split their rows finely, so they are only used for small tables.
	size := min(2*p.Sizing.BatchSize(input.Table.ColumnBytes(input.Columns)), p.Sizing.BatchBytes)
	for _, keys := range input.Ranges(input.Depth()) {
		for _, slice := range keys.Split(size, cost) {
			stage.Batches = append(stage.Batches, Batch{Label: RangeLabel(slice.Range), Inputs: []table.Slice{slice}})
		}
	}
	return stage
}

func executeShuffle(ctx context.Context, attempt *Attempt) error {
	var detail keyedDetail
	if err := json.Unmarshal(attempt.Stage.Detail, &detail); err != nil {
		return err
	}
	shape := table.Shape{
		Schema: detail.Schema, Columns: detail.Columns,
		Layout: table.Layout{HashedBy: detail.Key}, Within: attempt.Batch.Inputs[0].Range,
	}
	return attempt.WritePart(ctx, shape, func(write func(*column.Batch) error) error {
		return attempt.Read(ctx, detail.Schema, detail.Columns, write)
	})
}
