package files

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/runnel-etl/runnel/pkg/expression"
	"github.com/runnel-etl/runnel/pkg/node"
	"github.com/runnel-etl/runnel/pkg/script"
)

type outputColumnSettings struct {
	Span       script.Span
	Name       script.Text `key:"name" doc:"The column's name, which having and top use."`
	Expression script.Text `key:"expression" holds:"expression" required:"true" short:"true" doc:"The column's value or, in a list of names, the field to write."`
	Type       script.Text `key:"type" holds:"type" doc:"The type that the expression must have; by default the one that it has."`
	Format     script.Text `key:"format" doc:"How text shows the value: a Go time layout, or a pattern such as %05d."`
	CSV        struct {
		Header script.Text `key:"header" doc:"The column's header, if not its name."`
		Format script.Text `key:"format" doc:"A Go time layout, or a pattern such as %05d."`
	} `key:"csv"`
	Parquet struct {
		Name script.Text `key:"column_name" doc:"The column's name in the file."`
	} `key:"parquet"`
}

// isShort reports whether the columns are in the short form, in which they name no format of their own.
func (s *outputSettings) isShort(builder *node.Builder) bool {
	if len(s.Columns) == 0 {
		return s.Columns == nil
	}
	first := s.Columns[0]
	return !first.CSV.Header.Present() && first.Parquet.Name.Value == "" && (builder.Node.Short || !first.Type.Present())
}

// spellOutColumns turns columns in the short form into those that every format finds its settings in.
func (s *outputSettings) spellOutColumns(builder *node.Builder, input expression.Input) {
	var listed script.Map[node.FieldSettings]
	given := map[script.Text]outputColumnSettings{}
	for _, c := range s.Columns {
		if !c.Name.Present() {
			c.Name = c.Expression
			c.Name.Value = strings.TrimPrefix(c.Name.Value, "r.")
			if builder.Column(c.Name, input.Schema) < 0 && input.Schema != nil {
				continue
			}
			c.Expression.Value = "r." + c.Name.Value
		}
		if slices.Contains(listed.Names(), c.Name.Value) {
			builder.Errorf(c.Name.Span, "there is already a column %q", c.Name.Value)
		}
		given[c.Expression] = c
		listed = append(listed, script.Entry[node.FieldSettings]{Name: c.Name, Value: node.FieldSettings{Expression: c.Expression, Type: c.Type}})
	}
	s.Columns = nil
	for _, field := range builder.Fields(listed, &s.FieldChanges, input) {
		c := given[field.Value.Expression]
		c.Span, c.Name, c.Expression, c.Type = field.Name.Span, field.Name, field.Value.Expression, field.Value.Type
		c.CSV.Header, c.CSV.Format, c.Parquet.Name = cmp.Or(c.CSV.Header, c.Name), cmp.Or(c.Format, c.CSV.Format), cmp.Or(c.Parquet.Name, c.Name)
		s.Columns = append(s.Columns, c)
	}
}

func newOutputFormat(builder *node.Builder, output *outputSettings, projection *node.Projection, short bool) outputFormat {
	name := cmp.Or(output.Format.Value, formatOf(output.Template.Value, ""))
	switch suffix := path.Ext(contentName(output.Template.Value, "")); {
	case !short && output.Columns[0].Parquet.Name.Value != "":
		name = formatParquet
	case !short:
		name = formatCSV
	case name == "" && suffix != "" && !builder.Failed():
		builder.Errorf(output.Template.Span, "no format has the suffix %q", suffix).Hint = `set "format" to the one that is meant`
	}
	if stated := output.Format; stated.Value != "" && stated.Value != name {
		builder.Errorf(stated.Span, `"format" is %s, but the columns have the settings of %s`, stated.Value, name).
			Hint = "give each column only a name and an expression"
	}
	switch name {
	case formatParquet:
		if short {
			output.Parquet.Codec.Value = cmp.Or(output.Parquet.Codec.Value, "snappy")
		}
		return newParquetOutput(builder, output, projection)
	case formatJSON, formatNDJSON:
		return newJSONOutput(builder, output, projection.Schema, name == formatJSON)
	case formatXLSX:
		return newXLSXOutput(builder, output, projection)
	case formatTSV:
		output.CSV.Separator.Value = cmp.Or(output.CSV.Separator.Value, "\t")
	}
	return newCSVOutput(builder, output, projection.Schema, short)
}
