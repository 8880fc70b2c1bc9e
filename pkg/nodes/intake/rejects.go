package intake

import (
	"context"
	"strings"

	"github.com/runnel-etl/runnel/pkg/column"
	"github.com/runnel-etl/runnel/pkg/format/csv"
	"github.com/runnel-etl/runnel/pkg/format/json"
	"github.com/runnel-etl/runnel/pkg/node"
)

const (
	// RejectsSide names the side table of bad rows.
	RejectsSide = "rejects"
	// ShownRejects is how many bad rows a failure lists.
	ShownRejects = 3
)

// Fault is what is wrong with a row.
type Fault struct {
	// Column and Value are empty unless one cell is at fault.
	Column, Value string
	// Raw is the row's text.
	Raw string
	// Cause is the whole message, and Reason is without the column and value.
	Cause, Reason error
}

func (f *Fault) Error() string { return f.Cause.Error() }
func (f *Fault) Unwrap() error { return f.Cause }

// JSONFault describes a bad record of JSON.
func JSONFault(err *json.Error) Fault {
	return Fault{Column: err.Column, Value: err.Value, Raw: err.Record, Cause: err, Reason: err.Cause}
}

// CSVFault describes a bad record of CSV.
func CSVFault(err *csv.Error) Fault {
	return Fault{Column: err.Column, Value: err.Value, Raw: err.Record, Cause: err, Reason: err.Cause}
}

// RejectsSchema returns the columns of a table of rejects. It starts with the
// name of a row's source, a string, and the ints that place the row there.
func RejectsSchema(source string, places ...string) column.Schema {
	schema := column.Schema{{Name: source, Type: column.String}}
	for _, name := range places {
		schema = append(schema, column.Field{Name: name, Type: column.Int})
	}
	return append(schema, column.Schema{
		{Name: "column", Type: column.String.OrNull()}, {Name: "value", Type: column.String.OrNull()},
		{Name: "raw", Type: column.String}, {Name: "reason", Type: column.String},
	}...)
}

// Rejects gathers the bad rows of one attempt.
type Rejects struct {
	write func(*column.Batch) error
	batch *column.Batch
}

// WithRejects stores, as the attempt's side part, the rejects that load adds. Under a nil budget, load gets nil.
func (b *Budget) WithRejects(ctx context.Context, attempt *node.Attempt, schema column.Schema, load func(*Rejects) error) error {
	if b == nil {
		return load(nil)
	}
	return attempt.WriteSide(ctx, schema, func(write func(*column.Batch) error) error {
		rejects := &Rejects{write: write, batch: column.NewBatch(schema, schema.All())}
		if err := load(rejects); err != nil {
			return err
		}
		return rejects.flush()
	})
}

// Add adds a bad row, with a value for each name that RejectsSchema was given.
func (r *Rejects) Add(bad *Fault, source string, places ...int64) error {
	valid := func(text string) string { return strings.ToValidUTF8(text, "\uFFFD") }
	row := []any{valid(source)}
	for _, place := range places {
		row = append(row, place)
	}
	if bad.Column == "" {
		row = append(row, nil, nil)
	} else {
		row = append(row, bad.Column, valid(bad.Value))
	}
	for i, value := range append(row, valid(bad.Raw), valid(bad.Reason.Error())) {
		r.batch.Columns[i].AppendValue(value)
	}
	const fullBytes = 1 << 20
	if r.batch.Rows++; r.batch.Rows == column.BatchRows || r.batch.Size() >= fullBytes {
		return r.flush()
	}
	return nil
}

func (r *Rejects) flush() error {
	defer r.batch.Reset()
	if r.batch.Rows == 0 {
		return nil
	}
	return r.write(r.batch)
}
