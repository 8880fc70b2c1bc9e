package model

import (
	"context"
	"errors"
	"fmt"

	"github.com/runnel-etl/runnel/pkg/column"
	"github.com/runnel-etl/runnel/pkg/table"
)

// ErrChanged means that a table is not the one that a training node wrote.
var ErrChanged = errors.New("the model's rows were changed after training: some are missing, added, edited or rounded")

// Load reads a model from all the rows of its stored table.
func Load(ctx context.Context, storage table.Storage, schema column.Schema, rows table.Slice) (*Model, error) {
	reader := storage.NewReader(ctx, schema, schema.All(), rows)
	defer reader.Close()
	return Read(schema, reader)
}

// Read is Load for rows from any source.
func Read(schema column.Schema, source table.Source) (*Model, error) {
	algorithm, class, err := Identify(schema)
	if err != nil {
		return nil, err
	}
	var rows []row
	err = table.Each(source, func(batch *column.Batch) error {
		if len(rows)+batch.Rows > MaxRows {
			return fmt.Errorf("the table is not a model: it has more than %d rows", MaxRows)
		}
		rows = append(rows, rowsOf(batch, schema, Schema(algorithm, class))...)
		return nil
	})
	if err != nil {
		return nil, err
	}
	byPart := parts{}
	for i := range rows {
		byPart[rows[i].text(partField)] = append(byPart[rows[i].text(partField)], &rows[i])
	}
	if err := byPart.verify(algorithm, checksum(rows)); err != nil {
		return nil, err
	}
	return assemble(algorithm, class.Valid(), byPart)
}

func rowsOf(batch *column.Batch, schema, wanted column.Schema) []row {
	rows := make([]row, batch.Rows)
	for _, each := range wanted {
		field, values := column.Schema(fields[:]).Index(each.Name), batch.Columns[schema.Index(each.Name)]
		for i := range rows {
			if rows[i][field] = values.Value(i); field == classField && rows[i][field] != nil {
				rows[i][field] = fmt.Sprint(rows[i][field])
			}
		}
	}
	return rows
}

// parts holds a table's rows by their field "part".
type parts map[string][]*row

func (p parts) verify(algorithm Algorithm, checksum string) error {
	formats, checksums := p[formatPart], p[checksumPart]
	switch {
	case len(p) == 0:
		return errors.New("the model's table is empty")
	case len(formats) > 1:
		return fmt.Errorf("the table holds %d models; to keep one in a dataset, replace its rows instead of appending", len(formats))
	case len(formats) == 1 && formats[0].number(valueField) > FormatVersion:
		return fmt.Errorf("the model has format %v, and this Runnel reads up to %d; upgrade it", formats[0][valueField], FormatVersion)
	case len(formats) == 0, formats[0].text(nameField) != string(algorithm), len(checksums) != 1, checksums[0].text(nameField) != checksum:
		return ErrChanged
	}
	return nil
}
