package files

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math/bits"
	"slices"

	"github.com/runnel-etl/runnel/pkg/column"
	"github.com/runnel-etl/runnel/pkg/format/cell"
	"github.com/runnel-etl/runnel/pkg/format/infer"
	"github.com/runnel-etl/runnel/pkg/node"
)

// loader passes the rows of one attempt from their file to the table.
type loader struct {
	*reader
	attempt *node.Attempt
	place   placement
	rows    rowSource
	sink    *node.Sink
	// rejects is nil if the first bad row fails.
	rejects *rejectWriter

	// seen is a batch as expressions see it, and some is a stretch of that.
	seen, some    column.Batch
	filled        []column.Vector
	source, lines column.Vector
	defaulted     int64
	endsInTotal   bool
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
		err = l.withRejects(ctx, func() error { return n.writer.Write(ctx, attempt, l.addAll) })
		read = l.rows.close()
	}
	attempt.CountRead(int(read.Skipped))
	result.Counts.Filtered += read.Skipped
	result.Counts.Defaulted = read.defaulted + l.defaulted
	if l.endsInTotal && read.End == attempt.Batch.Source.Info.Size {
		read.Notes = append(read.Notes, "the last row seems to be a total, and was read as data")
	}
	if l.rejects != nil {
		read.Rejects = l.rejects.first
	}
	bad, isBad := errors.AsType[*badRow](err)
	switch {
	case errors.Is(err, cell.ErrUnsettled):
		*result, read, err = node.Result{}, extent{Unsettled: true}, nil
	case errors.Is(err, errOverBudget) || errors.Is(err, errHopeless):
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

func (l *loader) withRejects(ctx context.Context, load func() error) error {
	if l.budget == nil {
		return load()
	}
	return l.attempt.WriteSide(ctx, rejectsSchema, func(write func(*column.Batch) error) error {
		l.rejects = newRejectWriter(l.place.File, write)
		if err := load(); err != nil {
			return err
		}
		return l.rejects.flush()
	})
}

func (l *loader) addAll(sink *node.Sink) error {
	for l.sink = sink; ; {
		batch, err := l.rows.Next()
		if bad, is := errors.AsType[*badRow](err); is && !bad.final && !errors.Is(bad, cell.ErrUnsettled) {
			l.attempt.CountRead(1)
			err = l.reject(bad)
		} else if err == nil {
			l.attempt.CountRead(batch.Rows)
			l.endsInTotal = infer.EndsInTotal(batch)
			if err = l.extend(batch); err == nil {
				err = l.add(0, batch.Rows)
			}
		} else if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return err
		}
	}
}

func (l *loader) reject(bad *badRow) error {
	if l.rejects == nil {
		return bad
	}
	counts := &l.attempt.Result.Counts
	counts.Rejected++
	if err := l.rejects.add(bad, memberOf(l.rows)); err != nil {
		return err
	}
	return l.budget.giveUp(*counts, l.attempt.Batch.Source.Start == 0)
}

// extend makes seen of a batch: it puts defaults in place of nulls, and adds the columns of the source and line.
func (l *loader) extend(batch *column.Batch) error {
	l.seen.Rows, l.seen.Columns = batch.Rows, append(l.seen.Columns[:0], batch.Columns...)
	l.filled = column.Resize(l.filled, len(batch.Columns))
	for i, v := range batch.Columns {
		if c := &l.columns[i]; c.Exact && c.Default != "" && firstNull(v) >= 0 {
			if err := l.fill(i); err != nil {
				return err
			}
		} else if v.Type.Nullable && !c.Type.Nullable {
			l.filled[i], l.seen.Columns[i] = *v, &l.filled[i]
			l.filled[i].Type.Nullable = false
		}
	}
	if l.addsSource {
		l.source.Reset(column.String)
		name := memberName(l.place.File, memberOf(l.rows))
		for range batch.Rows {
			l.source.AppendString(name)
		}
		l.seen.Columns = append(l.seen.Columns, &l.source)
	}
	if l.addsLine {
		l.lines.Reset(column.Int)
		for row := range batch.Rows {
			l.lines.AppendInt(l.place.Line + l.rows.line(row) + 1)
		}
		l.seen.Columns = append(l.seen.Columns, &l.lines)
	}
	return nil
}

// fill gives a column's nulls its default.
func (l *loader) fill(position int) error {
	v, c := l.seen.Columns[position], &l.columns[position]
	parser, err := c.strictParser()
	if err != nil {
		return err
	}
	// A file's decimals may have another scale than the column's.
	if v.Type.Kind == column.KindDecimal {
		if v, err = column.Narrow(v, c.Type.OrNull(), new(column.Vector)); err != nil {
			return fmt.Errorf("column %q: %w", c.Name, err)
		}
	}
	filled := column.NewVector(c.Type)
	for row := range v.Len() {
		if !v.Nulls.Has(row) {
			filled.AppendRow(v, row)
		} else if _, err := parser.Append(filled, nil); err != nil {
			return err
		} else {
			l.defaulted++
		}
	}
	l.seen.Columns[position] = filled
	return nil
}

func firstNull(v *column.Vector) int {
	for word, nulls := range v.Nulls {
		if nulls != 0 {
			return 64*word + bits.TrailingZeros64(nulls)
		}
	}
	return -1
}

// add stores a stretch of seen. If a row of it is bad, it tries each half, so that the bad rows come in order.
func (l *loader) add(start, end int) error {
	batch := &l.seen
	if end-start < batch.Rows {
		rows := make([]int32, end-start)
		for i := range rows {
			rows[i] = int32(start + i)
		}
		batch = &l.some
		batch.Gather(&l.seen, rows)
	}
	bad, err := l.try(batch)
	switch {
	case bad == nil:
		return err
	case end-start == 1:
		if bad.line = l.rows.line(start); l.rejects != nil {
			bad.raw = l.rows.raw(start)
		}
		return l.reject(bad)
	}
	middle := (start + end) / 2
	if err := l.add(start, middle); err != nil {
		return err
	}
	return l.add(middle, end)
}

// try stores all the rows or, if one is bad, none.
func (l *loader) try(batch *column.Batch) (*badRow, error) {
	for i := range l.columns {
		if c := &l.columns[i]; !c.Type.Nullable && firstNull(batch.Columns[i]) >= 0 {
			return &badRow{column: c.Name, cause: fmt.Errorf("column %q: %w", c.Name, cell.ErrBlank), reason: cell.ErrBlank}, nil
		}
	}
	before := l.attempt.Result.Counts
	err := l.sink.Add(batch.Rows, batch)
	if _, is := errors.AsType[*column.RowError](err); !is {
		return nil, err
	}
	l.attempt.Result.Counts = before
	return &badRow{cause: err, reason: err}, nil
}
