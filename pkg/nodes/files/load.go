package files

import (
	"context"
	"errors"
	"io"
	"slices"

	"github.com/runnel-etl/runnel/pkg/column"
	"github.com/runnel-etl/runnel/pkg/format/cell"
	"github.com/runnel-etl/runnel/pkg/node"
	"github.com/runnel-etl/runnel/pkg/nodes/intake"
)

// loader passes the rows of one attempt from their file to the table.
type loader struct {
	*reader
	attempt *node.Attempt
	place   placement
	rows    rowSource
	intake  intake.Loader
	// rejects is nil if the first bad row fails. Their lines count from the start of the attempt's extent.
	rejects  *intake.Rejects
	examples []example

	source, lines column.Vector
}

// load reads an attempt's source, and leaves its extent for Plan even if it fails.
func (n *reader) load(ctx context.Context, attempt *node.Attempt, file io.ReaderAt) (err error) {
	l, result := &loader{reader: n, attempt: attempt}, &attempt.Result
	if err := decodeDetail(attempt.Batch.Detail, &l.place); err != nil {
		return err
	}
	var read extent
	if n.addsLine && attempt.Batch.Source.Start > 0 && l.place.Styles == nil {
		err = cell.ErrUnsettled
	} else if l.rows, err = openRows(n.format, file, l.request()); err == nil {
		err = n.budget.WithRejects(ctx, attempt, rejectsSchema, func(rejects *intake.Rejects) error {
			l.rejects = rejects
			return n.writer.Write(ctx, attempt, l.addAll)
		})
		read = l.rows.close()
	}
	attempt.CountRead(int(read.Skipped))
	result.Counts.Filtered += read.Skipped
	result.Counts.Defaulted = read.defaulted + l.intake.Defaulted
	read.Rejects = l.examples
	bad, isBad := errors.AsType[*badRow](err)
	switch {
	case errors.Is(err, cell.ErrUnsettled):
		*result, read, err = node.Result{}, extent{Unsettled: true}, nil
	case errors.Is(err, intake.ErrOverBudget) || errors.Is(err, intake.ErrHopeless):
		read.GaveUp = true
	case isBad:
		read.FailedAt, read.FailedIn = &bad.line, memberOf(l.rows)
	case err != nil:
		return err
	}
	result.Detail = node.Detail(read)
	return err
}

func (l *loader) request() request {
	columns := slices.Clone(l.columns)
	for i, style := range l.place.Styles {
		columns[i].Style = style
	}
	return request{source: *l.attempt.Batch.Source, start: l.place.Offset, columns: columns, keepsRaw: l.budget != nil}
}

func (l *loader) addAll(sink *node.Sink) error {
	l.intake = intake.Loader{
		Columns: intakeColumns(l.columns), Counts: &l.attempt.Result.Counts, Reject: l.rejectRow,
		Store: func(batch *column.Batch) error { return sink.Add(batch.Rows, batch) },
	}
	for {
		batch, err := l.rows.Next()
		if bad, is := errors.AsType[*badRow](err); is && !bad.final && !errors.Is(bad, cell.ErrUnsettled) {
			l.attempt.CountRead(1)
			err = l.reject(bad)
		} else if err == nil {
			l.attempt.CountRead(batch.Rows)
			noteOpening(l.attempt, batch)
			err = l.intake.Add(batch, l.origins(batch.Rows)...)
		} else if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return err
		}
	}
}

func intakeColumns(columns []inputColumn) []intake.Column {
	declared := make([]intake.Column, len(columns))
	for i, c := range columns {
		if declared[i] = (intake.Column{Field: c.Field, Format: c.Format}); c.Exact {
			declared[i].Default = c.Default
		}
	}
	return declared
}

// rejectRow rejects a row of the last batch.
func (l *loader) rejectRow(row int, fault *intake.Fault) error {
	if l.rejects != nil {
		fault.Raw = l.rows.raw(row)
	}
	return l.reject(&badRow{Fault: *fault, line: l.rows.line(row)})
}

func (l *loader) reject(bad *badRow) error {
	if l.rejects == nil {
		return suggestSkip(bad)
	}
	counts, member := &l.attempt.Result.Counts, memberOf(l.rows)
	if counts.Rejected++; len(l.examples) < intake.ShownRejects {
		l.examples = append(l.examples, example{Member: member, Line: bad.line, Message: bad.Error()})
	}
	if err := l.rejects.Add(&bad.Fault, memberName(l.place.File, member), bad.line+1); err != nil {
		return err
	}
	return l.budget.GiveUp(*counts, l.attempt.Batch.Source.Start == 0)
}

// origins returns the columns of the last batch's source and line, if the node adds them.
func (l *loader) origins(rows int) (added []*column.Vector) {
	if l.addsSource {
		l.source.Reset(column.String)
		name := memberName(l.place.File, memberOf(l.rows))
		for range rows {
			l.source.AppendString(name)
		}
		added = append(added, &l.source)
	}
	if l.addsLine {
		l.lines.Reset(column.Int)
		for row := range rows {
			l.lines.AppendInt(l.place.Line + l.rows.line(row) + 1)
		}
		added = append(added, &l.lines)
	}
	return added
}
