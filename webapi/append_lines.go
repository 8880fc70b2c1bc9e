package webapi

import (
	"bytes"
	"errors"
	"fmt"
	"net/http"
	"strings"

	"github.com/runnel-etl/runnel/pkg/column"
	"github.com/runnel-etl/runnel/pkg/format/json"
	"github.com/runnel-etl/runnel/pkg/node"
	"github.com/runnel-etl/runnel/pkg/nodes/intake"
)

var errManyBadLines = errors.New("and perhaps more")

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
