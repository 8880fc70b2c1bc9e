package webapi

import (
	"bytes"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"

	"github.com/danielgtaylor/huma/v2"
	"github.com/runnel-etl/runnel/pkg/column"
	"github.com/runnel-etl/runnel/pkg/dataset"
	"github.com/runnel-etl/runnel/pkg/format/json"
	"github.com/runnel-etl/runnel/pkg/node"
	"github.com/runnel-etl/runnel/pkg/nodes/intake"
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

var errManyBadLines = errors.New("and perhaps more")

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
	answer(s, route{id: "appendRows", pattern: "POST " + appendPath, role: token.Operator, summary: "Append NDJSON to a dataset, once per key"},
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
	s.api.OpenAPI().Paths[appendPath].Post.RequestBody = &huma.RequestBody{Required: true, Content: fileContent("application/x-ndjson")}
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

// lineReader turns a body into rows, or into complaints about its lines.
type lineReader struct {
	schema column.Schema
	rows   *column.Batch
	// block holds the next few lines that are not blank, and numbers says which those are.
	block      []intake.Message
	numbers    []int
	complaints []string
}

// readLines returns all the rows of some NDJSON, and the columns that none of them has, or else names the bad lines.
func readLines(body []byte, schema column.Schema) (rows *column.Batch, absent []string, err error) {
	r := &lineReader{schema: schema, rows: column.NewBatch(schema, schema.All())}
	columns := make([]intake.Column, len(schema))
	for i, field := range schema {
		columns[i] = intake.Column{Field: field, From: json.PathOf(field.Name)}
	}
	loader, err := intake.NewMessageLoader(columns, 0, intake.Destination{Counts: new(node.Counts), Store: r.store, Reject: r.complain})
	if err == nil {
		loader.RefusesUnknownKeys = true // Unlike a file or a topic, a body cannot be read again for what was left out.
		err = r.load(loader, body)
	}
	switch {
	case r.complaints != nil:
		return nil, nil, problemf(http.StatusUnprocessableEntity, "nothing was appended:\n%s", strings.Join(r.complaints, "\n"))
	case err != nil:
		return nil, nil, err
	case r.rows.Rows == 0:
		return nil, nil, problemf(http.StatusUnprocessableEntity, "the body has no rows; send a JSON object on each line")
	}
	return r.rows, loader.Absent(), nil
}

func (r *lineReader) load(loader *intake.MessageLoader, body []byte) error {
	number := 0
	for line := range bytes.SplitSeq(body, []byte{'\n'}) {
		if number++; json.Blank(line) {
			continue
		}
		if r.block, r.numbers = append(r.block, intake.Message{Value: line}), append(r.numbers, number); len(r.block) == column.BatchRows {
			if err := loader.Load(r.block); err != nil {
				return err
			}
			r.block, r.numbers = r.block[:0], r.numbers[:0]
		}
	}
	return loader.Load(r.block)
}

func (r *lineReader) store(batch *column.Batch) (err error) {
	stored := make([]*column.Vector, len(r.schema))
	for i, field := range r.schema {
		if stored[i], err = column.Narrow(batch.Columns[i], field.Type, new(column.Vector)); err != nil {
			return fmt.Errorf("column %q: %w", field.Name, err)
		}
	}
	for i, v := range stored {
		r.rows.Columns[i].AppendRange(v, 0, batch.Rows)
	}
	if r.rows.Rows += batch.Rows; r.rows.Size() > maxAppendMemory {
		return problemf(http.StatusRequestEntityTooLarge, "the rows of an append may take %d MiB; send fewer at a time", maxAppendMemory>>20)
	}
	return nil
}

func (r *lineReader) complain(position int, bad *intake.Fault) error {
	if len(r.complaints) == shownBadLines {
		r.complaints = append(r.complaints, errManyBadLines.Error())
		return errManyBadLines
	}
	r.complaints = append(r.complaints, fmt.Sprintf("line %d: %v", r.numbers[position], bad))
	return nil
}
