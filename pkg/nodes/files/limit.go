package files

import (
	"errors"

	"github.com/runnel-etl/runnel/pkg/column"
	"github.com/runnel-etl/runnel/pkg/node"
)

// errLimitReached stops the reading of rows that a file has no room for.
var errLimitReached = errors.New("the limit is reached")

// limiter passes on the first rows, and then returns errLimitReached.
type limiter struct {
	left   int64
	counts *node.Counts
	write  func(*column.Batch) error
}

func (l *limiter) add(batch *column.Batch) error {
	if int64(batch.Rows) < l.left {
		l.left -= int64(batch.Rows)
		return l.write(batch)
	}
	l.counts.Filtered += int64(batch.Rows) - l.left
	var last column.Batch
	last.Copy(batch, int(l.left))
	if err := l.write(&last); err != nil {
		return err
	}
	return errLimitReached
}

func untilLimit(err error) error {
	if errors.Is(err, errLimitReached) {
		return nil
	}
	return err
}
