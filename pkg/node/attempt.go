package node

import (
	"context"
	"errors"

	"github.com/rs/zerolog"
	"github.com/runnel-etl/runnel/pkg/column"
	"github.com/runnel-etl/runnel/pkg/location"
	"github.com/runnel-etl/runnel/pkg/table"
)

// ErrRetry marks an error of Execute that another attempt may not meet, such as
// the crash of a helper process. It counts as a crashed attempt.
var ErrRetry = errors.New("the attempt crashed")

// Attempt is one execution of a batch.
type Attempt struct {
	// ID is unique, and names the attempt's bundle of chunks.
	ID string
	// StagingToken is unique, and names the attempt's staged file.
	StagingToken string
	Stage        *Stage
	Batch        *Batch
	Storage      table.Storage
	Files        *location.Files
	Log          zerolog.Logger
	// Progress tells the engine, from any goroutine, that the attempt is not
	// stuck and has read that many more rows of its main input, which may be 0.
	Progress func(rows int)
	// Sender and Datasets are set in DeliverStage.
	Sender   Sender
	Datasets Datasets

	Result Result
}

// Read visits the rows of the batch's main input, and counts them.
func (a *Attempt) Read(ctx context.Context, schema column.Schema, columns []int, visit func(*column.Batch) error) error {
	return a.Storage.Scan(ctx, schema, columns, a.Batch.Inputs[0], func(batch *column.Batch) error {
		a.CountRead(batch.Rows)
		return visit(batch)
	})
}

// Scan is Read for any slice. It counts no rows.
func (a *Attempt) Scan(ctx context.Context, schema column.Schema, columns []int, slice table.Slice, visit func(*column.Batch) error) error {
	return a.Storage.Scan(ctx, schema, columns, slice, func(batch *column.Batch) error {
		a.Progress(0)
		return visit(batch)
	})
}

// InPieces calls work with the batch's inputs narrowed to one range of keys after another, if they are
// ranges of keys. A hash table of the held input's keys then stays in the processor's cache.
func (a *Attempt) InPieces(held int, work func() error) error {
	whole := a.Batch
	defer func() { a.Batch = whole }()
	for _, inputs := range a.Storage.Sizing.Pieces(whole.Inputs, whole.Inputs[held].Rows()) {
		piece := *whole
		piece.Inputs, a.Batch = inputs, &piece
		if err := work(); err != nil {
			return err
		}
	}
	return nil
}

// CountRead counts rows of the main input that did not come through Read.
func (a *Attempt) CountRead(rows int) {
	a.Result.Counts.Read += int64(rows)
	a.Progress(rows)
}

// WritePart stores, as the attempt's part, the rows that produce passes to its
// argument, and counts them. Their vectors must be in their stored form.
func (a *Attempt) WritePart(ctx context.Context, shape table.Shape, produce func(write func(*column.Batch) error) error) error {
	shape.RangeBits = a.Stage.RangeBits
	writer := a.Storage.NewWriter(ctx, a.ID, shape)
	defer writer.Close()
	err := produce(func(batch *column.Batch) error {
		a.Result.Counts.Written += int64(batch.Rows)
		a.Progress(0)
		if err := ctx.Err(); err != nil {
			return err
		}
		return writer.Write(batch)
	})
	if err == nil {
		a.Result.Part, err = writer.Finish()
	}
	return err
}
