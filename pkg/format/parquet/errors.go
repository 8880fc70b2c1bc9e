package parquet

import (
	"errors"
	"fmt"

	"github.com/runnel-etl/runnel/pkg/column"
)

// The ways in which a file can be unreadable. Errors wrap them with the details.
var (
	ErrNotParquet = errors.New("not a Parquet file")
	ErrTruncated  = errors.New("the Parquet file is cut short")
	ErrEncrypted  = errors.New("encrypted Parquet is not supported")
	ErrDamaged    = errors.New("the Parquet file is damaged")
)

// Error is a value that cannot be read or written.
type Error struct {
	// Row counts from 0 in the file. The message counts from 1.
	Row    int64
	Column string
	Cause  error
}

func (e *Error) Error() string {
	return fmt.Sprintf("row %d, column %q: %v", e.Row+1, e.Column, e.Cause)
}

func (e *Error) Unwrap() error { return e.Cause }

// placed gives a *column.RowError, from a batch that starts at firstRow, its place in the file.
func placed(err error, firstRow int64, name string) error {
	if failure, ok := errors.AsType[*column.RowError](err); ok {
		return &Error{Row: firstRow + int64(failure.Row), Column: name, Cause: failure.Err}
	}
	return err
}

// damaged keeps only the text of a cause, lest a decoder's io.EOF pass for the
// end of the rows or for a dropped connection.
func damaged(format string, arguments ...any) error {
	return fmt.Errorf("%w: %s", ErrDamaged, fmt.Sprintf(format, arguments...))
}
