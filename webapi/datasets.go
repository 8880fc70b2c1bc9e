package webapi

import (
	"context"
	"net/http"

	"github.com/danielgtaylor/huma/v2"
	"github.com/runnel-etl/runnel/pkg/dataset"
	"github.com/runnel-etl/runnel/pkg/inspect"
	datasetnodes "github.com/runnel-etl/runnel/pkg/nodes/dataset"
	"github.com/runnel-etl/runnel/pkg/run"
	"github.com/runnel-etl/runnel/webapi/token"
)

const datasetPath = "/api/datasets/{dataset}"

// InDataset is the part of a path that names a dataset.
type InDataset struct {
	Dataset string `path:"dataset"`
}

// AtVersion is the part of a request that names a version of a dataset.
type AtVersion struct {
	InDataset
	Version int `query:"version" minimum:"0" doc:"By default the latest."`
}

// DatasetRowChoice is the part of a query that chooses a dataset's rows and columns.
type DatasetRowChoice struct {
	AtVersion
	RowFilter
}

type datasetRowsQuery struct {
	DatasetRowChoice
	From  int64 `query:"from" minimum:"0" doc:"Any position, or an earlier page's next. Give the version too, so that all pages are of one."`
	Limit int   `query:"limit" minimum:"1" maximum:"10000" default:"100"`
}

type datasetDownloadQuery struct {
	DatasetRowChoice
	InFormat
}

type versionsQuery struct {
	InDataset
	Before int `query:"before" minimum:"0" doc:"Only the versions below this one."`
	Limit  int `query:"limit" minimum:"1" maximum:"1000" default:"50"`
}

type compactionInput struct {
	InDataset
	Full bool `query:"full" doc:"Merges all the parts of each period, however large they are."`
}

// DatasetRollback names the version to go back to.
type DatasetRollback struct {
	Version int    `json:"version" minimum:"1"`
	Comment string `json:"comment,omitempty"`
}

type datasetRollbackInput struct {
	InDataset
	Body DatasetRollback
}

func (s *Server) datasetRoutes() {
	catalog := func() *dataset.Catalog { return s.engine.Datasets() }
	answer(s, route{id: "listDatasets", pattern: "GET /api/datasets", role: token.Viewer, summary: "Give the latest version of each dataset"},
		func(ctx context.Context, _ *nothing) ([]dataset.Revision, error) { return catalog().List(ctx) })
	answer(s, route{id: "getDataset", pattern: "GET " + datasetPath, role: token.Viewer, summary: "Give a dataset's size, columns, indexes, periods and cursors"},
		func(ctx context.Context, at *AtVersion) (*dataset.Portrait, error) {
			return catalog().Portrait(ctx, at.Dataset, at.Version)
		})
	answer(s, route{id: "listDatasetVersions", pattern: "GET " + datasetPath + "/versions", role: token.Viewer, summary: "Give a dataset's versions, newest first, with their runs and sources"},
		func(ctx context.Context, query *versionsQuery) ([]dataset.Revision, error) {
			return catalog().Revisions(ctx, query.Dataset, query.Before, query.Limit)
		})
	answer(s, route{id: "listDatasetRows", pattern: "GET " + datasetPath + "/rows", role: token.Viewer, summary: "Give a page of a dataset's rows"}, s.listDatasetRows)
	handle(s, route{id: "downloadDatasetRows", pattern: "GET " + datasetPath + "/download", role: token.Viewer,
		content: fileContent("text/csv", "application/x-ndjson"), summary: "Download a dataset's rows as a file"}, s.downloadDatasetRows)
	answer(s, route{id: "compactDataset", pattern: "POST " + datasetPath + "/compact", role: token.Operator, status: http.StatusCreated,
		summary: "Start a run that merges a dataset's small parts"}, s.compactDataset)
	answer(s, route{id: "rollBackDataset", pattern: "POST " + datasetPath + "/rollback", role: token.Operator, summary: "Make a new version with the rows of an earlier one"},
		func(ctx context.Context, input *datasetRollbackInput) (dataset.Revision, error) {
			return s.engine.RollBackDataset(ctx, input.Dataset, input.Body.Version, actor(ctx, input.Body.Comment))
		})
	answer(s, route{id: "dropDataset", pattern: "DELETE " + datasetPath, role: token.Admin, summary: "End a dataset; gc frees its rows"},
		func(ctx context.Context, input *InDataset) (dataset.Revision, error) {
			if err := s.options.Queries.CheckUnread(ctx, input.Dataset); err != nil {
				return dataset.Revision{}, err
			}
			return s.engine.DropDataset(ctx, input.Dataset, actor(ctx, ""))
		})
}

func (s *Server) selectDatasetRows(ctx context.Context, choice DatasetRowChoice) (*inspect.Selection, error) {
	rows, err := s.engine.Datasets().Table(ctx, choice.Dataset, choice.Version)
	if err != nil {
		return nil, err
	}
	query := s.rowQuery(choice.RowFilter)
	return inspect.Source{Table: rows, Storage: s.engine.Datasets().Storage()}.Select(query)
}

func (s *Server) listDatasetRows(ctx context.Context, query *datasetRowsQuery) (*inspect.Page, error) {
	selection, err := s.selectDatasetRows(ctx, query.DatasetRowChoice)
	if err != nil {
		return nil, err
	}
	return selection.Page(ctx, inspect.PageRequest{From: query.From, Limit: query.Limit})
}

func (s *Server) downloadDatasetRows(ctx context.Context, query *datasetDownloadQuery) (*huma.StreamResponse, error) {
	selection, err := s.selectDatasetRows(ctx, query.DatasetRowChoice)
	return s.downloadSelection(query.Dataset, selection, query.Format), err
}

func (s *Server) compactDataset(ctx context.Context, input *compactionInput) (run.Summary, error) {
	if _, err := s.engine.Datasets().Latest(ctx, input.Dataset); err != nil {
		return run.Summary{}, err
	}
	source := datasetnodes.Compaction(input.Dataset, input.Full)
	started, _, err := s.engine.Start(ctx, s.runRequest(ctx, datasetnodes.CompactionKeyspace, source, StartRequest{}))
	return started, err
}
