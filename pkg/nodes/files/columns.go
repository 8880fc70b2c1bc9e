package files

import (
	"cmp"
	"slices"

	"github.com/runnel-etl/runnel/pkg/column"
	"github.com/runnel-etl/runnel/pkg/format/cell"
	"github.com/runnel-etl/runnel/pkg/node"
	"github.com/runnel-etl/runnel/pkg/script"
)

// columnSettings is a column in the short form, which has a type, or as Capillaries declares it, with a col_type.
type columnSettings struct {
	Span    script.Span
	Type    script.Text `key:"type" holds:"type" short:"true" doc:"The column's type. With a final ?, a blank cell is null."`
	From    script.Text `key:"from" doc:"The column's header or name in the file; by default its own name."`
	Index   *int        `key:"index" min:"0" doc:"The column's position in the file, from 0, if it has no header of its own."`
	Format  script.Text `key:"format" doc:"A Go time layout, or a pattern such as $%f for a number."`
	Default script.Text `key:"default" doc:"The value of a blank cell."`

	OlderType    script.Text       `key:"col_type" doc:"The type of a column whose blank cells are zero."`
	OlderDefault script.Text       `key:"col_default_value" doc:"The value of a blank CSV cell, beside col_type."`
	CSV          csvColumnSettings `key:"csv"`
	Parquet      struct {
		Name script.Text `key:"col_name" doc:"The column's name in the file."`
	} `key:"parquet"`
}

// inputColumn is a column to read, however it was declared or inferred.
type inputColumn struct {
	column.Field
	// From is its name in the file. If that is empty, Index is its position.
	From    string `json:"from,omitempty"`
	Index   int    `json:"index,omitempty"`
	Format  string `json:"format,omitempty"`
	Default string `json:"default,omitempty"`
	// Exact means that a blank is never zero.
	Exact bool       `json:"exact,omitempty"`
	Style cell.Style `json:"style,omitzero"`
	// Odd says what kept an inferred column from having a type other than string.
	Odd string `json:"odd,omitempty"`
	// While a column is inferred, these say that it has no header, and that 1.234 is a fraction unless something contradicts that.
	unnamed, presumesPoint bool
}

// strictParser returns a parser that ignores the column's style.
func (c *inputColumn) strictParser() (*cell.Parser, error) {
	if c.Exact {
		return cell.NewExactParser(c.Type, c.Format, c.Default)
	}
	return cell.NewTolerantParser(c.Type, c.Format, c.Default)
}

// parser returns the parser of one of the request's columns.
func (r *request) parser(position int) (*cell.Parser, error) {
	if r.asText {
		return cell.NewParser(column.String.OrNull(), "", "")
	}
	parser, err := r.columns[position].strictParser()
	if err != nil {
		return nil, err
	}
	return parser.With(r.columns[position].Style), nil
}

func declareColumns(builder *node.Builder, file *fileSettings, format string) (columns []inputColumn) {
	for position, entry := range file.Columns {
		c := declareColumn(builder, file, position, format)
		if c.Style.Mark = file.CSV.mark(); c.Type.Valid() && (c.Exact || format != formatParquet) {
			if parser, err := c.strictParser(); err != nil {
				builder.Errorf(entry.Name.Span, "column %q: %v", c.Name, err)
			} else if fault := parser.BlankFault(); fault != nil && !c.Exact {
				builder.Warnf(entry.Name.Span, "column %q: %v", c.Name, fault).Hint = "a blank cell will fail the node"
			}
		}
		columns = append(columns, c)
	}
	byName := slices.ContainsFunc(columns, func(c inputColumn) bool { return c.From != "" })
	if file.CSV.HeaderRecord < 0 && (byName || len(columns) == 0) && format != formatParquet {
		builder.Errorf(file.Span, `"hdr_line_idx" must be at least 0, unless the columns are picked by index`)
	}
	// Positions alone suggest a file with no header, whose first row would be lost as one.
	if text := &file.CSV; !byName && len(columns) > 0 && columns[0].Exact && text.Header == nil && text.FirstDataRecord == 0 && format != formatParquet {
		builder.Errorf(file.Columns[0].Name.Span, "every column is picked by index, so say whether the file has a header").
			Hint = `add "csv": {"header": false} if the first line is data, or true to skip it`
	}
	for i, c := range columns {
		switch at := file.Columns[i].Name.Span; {
		case format == formatParquet && c.From == "":
			builder.Errorf(at, "column %q needs a parquet.col_name, as the other columns have", c.Name)
		case format != formatParquet && !c.Exact && byName && (c.From == "" || c.Index != 0):
			builder.Errorf(at, "col_hdr and col_idx cannot be mixed").Hint = "give every column a col_hdr, or every column a col_idx"
		}
	}
	return columns
}

func declareColumn(builder *node.Builder, file *fileSettings, position int, format string) inputColumn {
	name, settings := file.Columns[position].Name, file.Columns[position].Value
	c := inputColumn{
		Field: column.Field{Name: name.Value, Type: builder.Type(cmp.Or(settings.Type, settings.OlderType))}, Exact: settings.Type.Present(),
		From: cmp.Or(settings.From.Value, settings.CSV.Header.Value), Index: settings.CSV.Index,
		Format: cmp.Or(settings.Format.Value, settings.CSV.Format.Value), Default: cmp.Or(settings.Default.Value, settings.OlderDefault.Value),
	}
	if format == formatParquet {
		c.From = cmp.Or(settings.From.Value, settings.Parquet.Name.Value)
	}
	switch {
	case c.Exact && settings.OlderType.Present():
		builder.Errorf(name.Span, "column %q has both a type and a col_type", c.Name)
	case !c.Exact && !settings.OlderType.Present() && builder.Node.Short:
		builder.Errorf(name.Span, `"type" is missing`)
	case !c.Exact && !settings.OlderType.Present():
		builder.Errorf(name.Span, `"col_type" is missing`)
	case settings.Index != nil && (c.From != "" || format == formatParquet):
		builder.Errorf(name.Span, "column %q is picked by its name in the file, so it cannot have an index", c.Name)
	case settings.Index != nil:
		c.Index = *settings.Index
	case c.Exact && !file.CSV.hasHeader():
		c.From, c.Index = "", position
	case c.Exact:
		c.From = cmp.Or(c.From, c.Name)
	}
	return c
}
