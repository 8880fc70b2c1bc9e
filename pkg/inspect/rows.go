package inspect

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/runnel-etl/runnel/internal/suggest"
	"github.com/runnel-etl/runnel/pkg/column"
	"github.com/runnel-etl/runnel/pkg/expression"
	"github.com/runnel-etl/runnel/pkg/format/cell"
	"github.com/runnel-etl/runnel/pkg/table"
)

const (
	// MaxPageRows is the most rows that a page can be asked for.
	MaxPageRows = 10_000
	// DefaultPageWork is how many rows a filtered page looks at, unless told otherwise.
	DefaultPageWork = 2_000_000
	// maxPageBytes ends a page of very long rows early.
	maxPageBytes = 8 << 20
)

// Query chooses rows and columns. The zero Query chooses all.
type Query struct {
	// Columns names the columns wanted, in order.
	Columns []string
	// Where is a condition on the row r.
	Where string
	// Part keeps one part of the table, counted from 0. Positions then count from its start.
	Part *int
	// Functions are those that Where can call; by default the built-in ones.
	Functions *expression.Functions
	// Now is the value of time.Now() in Where.
	Now time.Time
}

// Selection is a checked query. It is safe for concurrent use.
type Selection struct {
	// Schema lists the chosen columns.
	Schema column.Schema

	source     Source
	chunks     table.Chunks
	columns    []int
	formatters []*cell.Formatter
	where      *expression.Expression
}

// Select checks a query, reading nothing. A mistake in Where wraps an expression.Errors.
func (s Source) Select(query Query) (selection *Selection, err error) {
	schema := s.Table.Schema
	selection = &Selection{source: s}
	switch part := query.Part; {
	case part == nil:
		selection.chunks = s.Table.Chunks()
	case *part < 0 || *part >= len(s.Table.Parts):
		return nil, invalidf("there is no part %d: the table has %d, counted from 0", *part, len(s.Table.Parts))
	default:
		selection.chunks = s.Table.Parts[*part].Chunks
	}
	if selection.columns, err = findColumns(schema, query.Columns); err != nil {
		return nil, err
	}
	for _, position := range selection.columns {
		selection.Schema = append(selection.Schema, schema[position])
	}
	if selection.formatters, err = Formatters(selection.Schema); err != nil {
		return nil, err
	}
	if selection.where, err = compileFilter(schema, query); err != nil {
		return nil, err
	}
	return selection, nil
}

func findColumns(schema column.Schema, names []string) (columns []int, err error) {
	if len(names) == 0 {
		return schema.All(), nil
	}
	for _, name := range names {
		position := schema.Index(name)
		if position < 0 {
			return nil, unknownColumn(name, schema)
		}
		if slices.Contains(columns, position) {
			return nil, invalidf("the column %q is named twice", name)
		}
		columns = append(columns, position)
	}
	return columns, nil
}

func unknownColumn(name string, schema column.Schema) error {
	hint := cmp.Or(suggest.Hint(name, schema.Names()), "the columns are "+strings.Join(schema.Names(), ", "))
	return invalidf("unknown column %q; %s", name, hint)
}

func compileFilter(schema column.Schema, query Query) (*expression.Expression, error) {
	if strings.TrimSpace(query.Where) == "" {
		return nil, nil
	}
	where, err := expression.Compile(query.Where, expression.Scope{
		Inputs: []expression.Input{{Alias: "r", Schema: schema}}, Functions: query.Functions, Now: query.Now,
	})
	if err != nil {
		return nil, invalidf("the filter: %w", err)
	}
	if where.Type().Kind != column.KindBool {
		return nil, invalidf("the filter gives %s, but bool is needed", where.Type())
	}
	return where, nil
}

// Total returns the number of rows before any filter.
func (s *Selection) Total() int64 { return s.chunks.Rows() }

// PageRequest says where a page starts and when it ends.
type PageRequest struct {
	// From is the position at which to start: any offset, or an earlier page's Next.
	From int64
	// Limit is the most rows wanted, from 1 to MaxPageRows.
	Limit int
	// Work is the most rows that a filter looks at; 0 means DefaultPageWork.
	Work int64
}

// Page is some rows of a selection.
type Page struct {
	Columns column.Schema `json:"columns"`
	Rows    []Row         `json:"rows"`
	// Total counts the rows before any filter.
	Total int64 `json:"total"`
	// Next is where to go on from, and absent at the end. A filtered page
	// may be short, or empty, and still have a Next.
	Next *int64 `json:"next,omitempty"`
}

// errEnough ends a scan early.
var errEnough = errors.New("enough rows")

// Page returns rows from any position, without reading the chunks before it.
func (s *Selection) Page(ctx context.Context, request PageRequest) (*Page, error) {
	if request.From < 0 || request.Work < 0 || request.Limit < 1 || request.Limit > MaxPageRows {
		return nil, invalidf("a page starts at 0 or later and has 1 to %d rows", MaxPageRows)
	}
	page := &Page{Columns: s.Schema, Rows: []Row{}, Total: s.Total()}
	work := int64(request.Limit)
	if s.where != nil {
		work = cmp.Or(request.Work, DefaultPageWork)
	}
	start := min(request.From, page.Total)
	next := start + min(work, page.Total-start)
	var bytes int
	err := s.matches(ctx, start, next, func(batch *column.Batch, rows []int32, first int64) error {
		for _, row := range rows {
			position := first + int64(row)
			page.Rows = append(page.Rows, newRow(s.formatters, batch, int(row), position))
			if bytes += batch.RangeSize(int(row), int(row)+1); bytes >= maxPageBytes || len(page.Rows) == request.Limit {
				next = position + 1
				return errEnough
			}
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	if next < page.Total {
		page.Next = &next
	}
	return page, nil
}

// Scan visits the chosen rows in order, in batches that follow Schema. It leaves
// out the first skip of them, and stops after limit unless that is 0.
func (s *Selection) Scan(ctx context.Context, skip, limit int64, visit func(*column.Batch) error) error {
	if skip < 0 || limit < 0 {
		return invalidf("an offset and a limit are at least 0")
	}
	start, end := int64(0), s.Total()
	if limit = cmp.Or(limit, end); s.where == nil {
		start, skip = min(skip, end), 0
		end = start + min(limit, end-start)
	}
	var kept column.Batch
	return s.matches(ctx, start, end, func(batch *column.Batch, rows []int32, _ int64) error {
		skipped := min(skip, int64(len(rows)))
		rows = rows[skipped:]
		rows = rows[:min(limit, int64(len(rows)))]
		skip, limit = skip-skipped, limit-int64(len(rows))
		if len(rows) == 0 {
			return nil
		}
		if len(rows) < batch.Rows {
			kept.Gather(batch, rows)
			batch = &kept
		}
		if err := visit(batch); err != nil || limit > 0 {
			return err
		}
		return errEnough
	})
}
