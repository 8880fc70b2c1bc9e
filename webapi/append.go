package webapi

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"

	"github.com/runnel-etl/runnel/pkg/column"
	"github.com/runnel-etl/runnel/pkg/dataset"
	"github.com/runnel-etl/runnel/webapi/token"
	"golang.org/x/sync/semaphore"
)

const (
	appendPath     = "/api/datasets/{dataset}/rows"
	maxAppendBytes = 16 << 20
	// maxAppendMemory bounds a body's rows, which take room even for the columns that they leave out.
	maxAppendMemory = 8 * maxAppendBytes
	// mostAppends is how many bodies are turned into rows at once.
	mostAppends   = 8
	shownBadLines = 10
)

// Appended is what came of an append.
type Appended struct {
	Version  int      `json:"version" doc:"The dataset's version that has these rows."`
	Rows     int      `json:"rows"`
	Repeated bool     `json:"repeated" doc:"An earlier request with this key appended them, and this one did nothing."`
	Absent   []string `json:"absent,omitempty" doc:"The columns for which no line had a key, which may be a misspelling."`
}

type appendRequest struct {
	Dataset string `path:"dataset"`
	Key     string `header:"Idempotency-Key" required:"true" minLength:"1" maxLength:"255" doc:"Unique to these rows, and the same each time that they are sent."`
	Columns string `query:"columns" doc:"The rows' columns, as in id:int,note:string?. By default the dataset's; a new dataset needs them."`
}

func (s *Server) appendRoutes() {
	room := semaphore.NewWeighted(mostAppends)
	answer(s, route{id: "appendRows", pattern: "POST " + appendPath, role: token.Operator, upload: "application/x-ndjson", summary: "Append NDJSON to a dataset, once per key"},
		func(ctx context.Context, request *appendRequest) (Appended, error) {
			body, err := readAppendBody(callerOf(ctx))
			if err == nil {
				err = room.Acquire(ctx, 1)
			}
			if err != nil {
				return Appended{}, err
			}
			defer room.Release(1)
			return s.appendRows(ctx, request, body)
		})
}

func readAppendBody(who caller) ([]byte, error) {
	tooLarge := problemf(http.StatusRequestEntityTooLarge, "an append may have %d MiB; send the rows in several, each with a key of its own", maxAppendBytes>>20)
	if who.request.ContentLength > maxAppendBytes {
		return nil, tooLarge
	}
	if who.request.Header.Get("Content-Encoding") != "" {
		return nil, problemf(http.StatusUnsupportedMediaType, "send the rows uncompressed, with no Content-Encoding")
	}
	body, err := io.ReadAll(http.MaxBytesReader(who.reply, who.request.Body, maxAppendBytes))
	if errors.As(err, new(*http.MaxBytesError)) {
		return nil, tooLarge
	} else if err != nil {
		return nil, problemf(http.StatusBadRequest, "the body did not arrive whole, so nothing was appended: %v", err)
	}
	return body, nil
}

func (s *Server) appendRows(ctx context.Context, request *appendRequest, body []byte) (Appended, error) {
	schema, err := s.appendSchema(ctx, request)
	if err != nil {
		return Appended{}, err
	}
	rows, absent, err := readLines(body, schema)
	if err != nil {
		return Appended{}, err
	}
	outcome, err := s.engine.Datasets().AppendRows(ctx, dataset.Rows{
		Dataset: request.Dataset, Key: request.Key, Content: fmt.Sprintf("%x %s", sha256.Sum256(body), request.Columns),
		Schema: schema, Batch: rows, Writer: dataset.Writer{User: callerOf(ctx).Name, Sources: []string{"HTTP append"}},
	})
	if err != nil {
		return Appended{}, err
	}
	return Appended{Version: outcome.Version.Number, Rows: rows.Rows, Repeated: outcome.Repeated, Absent: absent}, nil
}

// appendSchema never infers one, since the next body might prove the guess wrong.
func (s *Server) appendSchema(ctx context.Context, request *appendRequest) (schema column.Schema, err error) {
	if request.Columns == "" {
		if schema, err = s.engine.Datasets().Schema(ctx, request.Dataset, 0); errors.Is(err, dataset.ErrNotFound) {
			err = fmt.Errorf("%w (to create one, give its columns, as in ?columns=id:int,note:string)", err)
		}
		return schema, err
	}
	for declared := range strings.SplitSeq(request.Columns, ",") {
		name, typeName, _ := strings.Cut(declared, ":")
		field := column.Field{Name: strings.TrimSpace(name)}
		if field.Type, err = column.ParseType(strings.TrimSpace(typeName)); field.Name == "" || schema.Index(field.Name) >= 0 {
			err = errors.New("each column needs a name of its own")
		}
		if err != nil {
			return nil, problemf(http.StatusUnprocessableEntity, "columns: %.80q: %v", declared, err)
		}
		schema = append(schema, field)
	}
	return schema, nil
}
