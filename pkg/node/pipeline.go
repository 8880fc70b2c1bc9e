package node

import "github.com/runnel-etl/runnel/pkg/column"

// Pipeline processes one attempt's rows in another process, adding one row for
// each. It is sent a batch before the one before is received, so that the other
// process computes while this one reads and writes.
type Pipeline interface {
	// Send starts work on a batch, which is not empty.
	Send(input *column.Batch) error
	// Receive fills added, as a Process does, for the oldest batch sent. It gets that batch again.
	Receive(input, added *column.Batch) error
	// Close is called last, even after an error.
	Close()
}

// addThrough passes the batches that read visits through a pipeline.
func (p *processedRows) addThrough(pipeline Pipeline, read func(visit func(*column.Batch) error) error) error {
	p.process = func(input, added *column.Batch) ([]int32, error) { return nil, pipeline.Receive(input, added) }
	var pending column.Batch
	finish := func() error {
		if pending.Rows == 0 {
			return nil
		}
		return p.add(&pending)
	}
	err := read(func(input *column.Batch) error {
		if input.Rows == 0 {
			return nil
		}
		if err := pipeline.Send(input); err != nil {
			return err
		}
		if err := finish(); err != nil {
			return err
		}
		pending.Copy(input, input.Rows)
		return nil
	})
	if err != nil {
		return err
	}
	return finish()
}
