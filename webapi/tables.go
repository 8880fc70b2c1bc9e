package webapi

import (
	"context"
	"fmt"
	"time"

	"github.com/danielgtaylor/huma/v2"
	"github.com/runnel-etl/runnel/pkg/column"
	"github.com/runnel-etl/runnel/pkg/inspect"
	"github.com/runnel-etl/runnel/pkg/location"
	"github.com/runnel-etl/runnel/webapi/token"
)

const tablePath = runPath + "/tables/{table}"

// InTable is the part of a path that names a table of a run.
type InTable struct {
	InRun
	Table string `path:"table" doc:"A table, or a side table such as orders.rejects."`
}

// TableDetail describes a table without reading it.
type TableDetail struct {
	Name    string        `json:"name"`
	Node    string        `json:"node"`
	Columns column.Schema `json:"columns"`
	Rows    int64         `json:"rows"`
	Parts   []TablePart   `json:"parts" doc:"What each batch wrote."`
}

// TablePart is the rows that one batch wrote.
type TablePart struct {
	Label string `json:"label,omitempty"`
	Rows  int64  `json:"rows"`
}

// RowFilter is the part of a query that chooses rows and columns, of a table or a dataset.
type RowFilter struct {
	Columns []string `query:"columns" doc:"The columns wanted, in order; by default all."`
	Where   string   `query:"where" maxLength:"8000" doc:"A condition on the row r, such as r.total > 100."`
}

// InFormat is the part of a query that chooses a download's format.
type InFormat struct {
	Format inspect.Format `query:"format" doc:"csv by default. In spreadsheet, which is CSV too, text stays text."`
}

// RowChoice is the part of a query that chooses a table's rows and columns.
type RowChoice struct {
	InTable
	RowFilter
	Part int `query:"part" minimum:"-1" default:"-1" doc:"Only this part, counted from 0."`
}

type rowsQuery struct {
	RowChoice
	From  int64 `query:"from" minimum:"0" doc:"Any position, or an earlier page's next."`
	Limit int   `query:"limit" minimum:"1" maximum:"10000" default:"100"`
}

type downloadQuery struct {
	RowChoice
	InFormat
}

type profileQuery struct {
	InTable
	Columns []string `query:"columns" doc:"By default all."`
}

type diffQuery struct {
	InTable
	From     int    `query:"from" minimum:"0" doc:"The earlier run; by default the last before this one that has the table."`
	Key      string `query:"key" doc:"The columns that identify a row, separated by commas; by default the table's index, or else the whole row."`
	Sample   int    `query:"sample" minimum:"0" maximum:"1000" default:"20" doc:"The most added, removed and changed rows to return, of each."`
	NoTotals bool   `query:"no_totals" doc:"Leaves out the sums, and so reads only the chunks that differ."`
}

// TableDiff says how a table differs between two runs.
type TableDiff struct {
	From int `json:"from"`
	To   int `json:"to"`
	inspect.Difference
}

func (s *Server) tableRoutes() {
	files := fileContent("text/csv", "application/x-ndjson")
	answer(s, route{id: "getTable", pattern: "GET " + tablePath, role: token.Viewer, summary: "Give a table's columns and parts"}, s.getTable)
	answer(s, route{id: "listRows", pattern: "GET " + tablePath + "/rows", role: token.Viewer, summary: "Give a page of rows, each value as exact text or null"}, s.listRows)
	handle(s, route{id: "downloadRows", pattern: "GET " + tablePath + "/download", role: token.Viewer, content: files, summary: "Download rows as a file"}, s.downloadRows)
	answer(s, route{id: "getProfile", pattern: "GET " + tablePath + "/profile", role: token.Viewer, slow: true, summary: "Describe the values of each column"}, s.getProfile)
	answer(s, route{id: "getDiff", pattern: "GET " + tablePath + "/diff", role: token.Viewer, slow: true, summary: "Compare a table with an earlier run's"}, s.getDiff)
}

func (s *Server) getTable(ctx context.Context, input *InTable) (*TableDetail, error) {
	stored, err := s.engine.Table(ctx, input.ref(), input.Table)
	if err != nil {
		return nil, err
	}
	detail := &TableDetail{Name: input.Table, Node: stored.Node, Columns: stored.Table.Schema, Rows: stored.Table.Rows()}
	for _, part := range stored.Table.Parts {
		detail.Parts = append(detail.Parts, TablePart{location.Redact(part.Label), part.Chunks.Rows()})
	}
	return detail, nil
}

func (s *Server) rowQuery(filter RowFilter) inspect.Query {
	return inspect.Query{Columns: filter.Columns, Where: filter.Where, Functions: s.options.Registry.Functions(), Now: time.Now().UTC()}
}

func (s *Server) selectRows(ctx context.Context, choice RowChoice) (*inspect.Selection, error) {
	stored, err := s.engine.Table(ctx, choice.ref(), choice.Table)
	if err != nil {
		return nil, err
	}
	query := s.rowQuery(choice.RowFilter)
	if choice.Part >= 0 {
		query.Part = &choice.Part
	}
	return stored.Select(query)
}

func (s *Server) listRows(ctx context.Context, query *rowsQuery) (*inspect.Page, error) {
	selection, err := s.selectRows(ctx, query.RowChoice)
	if err != nil {
		return nil, err
	}
	return selection.Page(ctx, inspect.PageRequest{From: query.From, Limit: query.Limit})
}

func (s *Server) downloadRows(ctx context.Context, query *downloadQuery) (*huma.StreamResponse, error) {
	selection, err := s.selectRows(ctx, query.RowChoice)
	return s.downloadSelection(fmt.Sprintf("%s-%d-%s", query.Keyspace, query.Run, query.Table), selection, query.Format), err
}

func (s *Server) getProfile(ctx context.Context, query *profileQuery) (*inspect.Profile, error) {
	stored, err := s.engine.Table(ctx, query.ref(), query.Table)
	if err != nil {
		return nil, err
	}
	return inTurn(ctx, s, func() (*inspect.Profile, error) { return stored.Profile(ctx, query.Columns...) })
}

func (s *Server) getDiff(ctx context.Context, query *diffQuery) (*TableDiff, error) {
	after, err := s.engine.Table(ctx, query.ref(), query.Table)
	if err != nil {
		return nil, err
	}
	before, err := s.engine.EarlierTable(ctx, query.ref(), query.Table, query.From)
	if err != nil {
		return nil, err
	}
	options := inspect.DiffOptions{Key: query.Key, Sample: query.Sample, SkipTotals: query.NoTotals}
	difference, err := inTurn(ctx, s, func() (*inspect.Difference, error) {
		return inspect.Diff(ctx, before.Source, after.Source, options)
	})
	if err != nil {
		return nil, err
	}
	return &TableDiff{before.Run.Number, after.Run.Number, *difference}, nil
}
