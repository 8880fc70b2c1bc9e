package files

import (
	"io"

	"github.com/runnel-etl/runnel/pkg/column"
	"github.com/runnel-etl/runnel/pkg/format/json"
	"github.com/runnel-etl/runnel/pkg/node"
)

// jsonOutput writes an object on each line, and may make an array of them.
type jsonOutput struct {
	encoder *json.Encoder
	array   bool
}

func newJSONOutput(builder *node.Builder, output *outputSettings, schema column.Schema, array bool) *jsonOutput {
	formatters := newFormatters(builder, output, schema)
	if builder.Failed() || formatters == nil {
		return nil
	}
	return &jsonOutput{encoder: json.NewEncoder(schema.Names(), formatters), array: array}
}

func (f *jsonOutput) write(out io.Writer, attempt *node.Attempt, produce func(add func(*column.Batch) error) error) error {
	if !f.array {
		return writeText(out, attempt, f.encoder.AppendLines, produce)
	}
	if _, err := io.WriteString(out, "["); err != nil {
		return err
	}
	if err := writeText(&withoutFirstByte{out: out}, attempt, f.encoder.AppendElements, produce); err != nil {
		return err
	}
	_, err := io.WriteString(out, "\n]\n")
	return err
}

// withoutFirstByte drops the comma before an array's first element.
type withoutFirstByte struct {
	out     io.Writer
	dropped bool
}

func (w *withoutFirstByte) Write(text []byte) (int, error) {
	if w.dropped || len(text) == 0 {
		return w.out.Write(text)
	}
	w.dropped = true
	count, err := w.out.Write(text[1:])
	return count + 1, err
}
