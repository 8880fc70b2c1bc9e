package files

import (
	"cmp"
	"io"

	"github.com/runnel-etl/runnel/pkg/column"
	"github.com/runnel-etl/runnel/pkg/format/archive"
	"github.com/runnel-etl/runnel/pkg/format/compress"
	"github.com/runnel-etl/runnel/pkg/location"
	"github.com/runnel-etl/runnel/pkg/node"
)

// compressedOutput compresses what another format writes.
type compressedOutput struct {
	text  outputFormat
	codec compress.Codec
}

// withCompression returns a format that compresses text as the URL's suffix says.
func withCompression(builder *node.Builder, output *outputSettings, format outputFormat, short bool) outputFormat {
	name := location.Base(output.Template.Value)
	_, codec := compress.Cut(name)
	if _, kind := archive.Cut(name); short && kind != (archive.Kind{}) && !builder.Failed() {
		builder.Errorf(output.Template.Span, "archives can be read, but not written").Hint = "end the name with .gz or .zst to compress one file"
	}
	switch format.(type) {
	case *csvOutput, *jsonOutput:
		if codec != "" {
			return compressedOutput{text: format, codec: codec}
		}
	default:
		if codec != "" && short {
			builder.Errorf(output.Template.Span, "this format compresses its own contents; remove the last suffix")
		}
	}
	return format
}

func (f compressedOutput) write(out io.Writer, attempt *node.Attempt, produce func(add func(*column.Batch) error) error) error {
	compressor, err := compress.NewWriter(f.codec, out)
	if err != nil {
		return err
	}
	err = f.text.write(compressor, attempt, produce)
	return cmp.Or(err, compressor.Close())
}
