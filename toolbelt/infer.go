package toolbelt

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"strings"

	"github.com/runnel-etl/runnel/pkg/nodes/files"
	"github.com/spf13/cobra"
)

func (a *app) inferCommand() *cobra.Command {
	var hints files.Hints
	command := &cobra.Command{
		Use:     "infer FILE",
		Short:   "Print a first script, which loads a file into a table named after it",
		Example: "  runnel infer bank.csv --encoding windows-1252 > bank.json",
		Args:    cobra.ExactArgs(1),
		RunE: func(command *cobra.Command, args []string) error {
			directory, err := os.Getwd()
			if err != nil {
				return err
			}
			url := args[0]
			if info, err := os.Stat(url); err == nil && info.IsDir() {
				url = strings.TrimSuffix(url, "/") + "/"
			}
			text, err := files.InferScript(command.Context(), a.files, directory, url, hints)
			if err == nil {
				_, err = fmt.Fprint(a.stdout, text)
			}
			return err
		},
	}
	flags := command.Flags()
	flags.StringVar(&hints.Format, "format", "", "the file's `FORMAT`, if its suffix does not say")
	flags.StringVar(&hints.Member, "member", "", "a `PATTERN` for the files to read in a tar or zip archive")
	flags.StringVar(&hints.Sheet, "sheet", "", "the `SHEET` to read in a workbook")
	flags.StringVar(&hints.Encoding, "encoding", "", "the `ENCODING` of its text, such as windows-1252")
	flags.StringVar(&hints.Separator, "separator", "", "the `CHARACTER` between its fields (csv.separator)")
	flags.StringVar(&hints.Decimal, "decimal", "", "its decimal `MARK`, a point or a comma (csv.decimal)")
	flags.BoolVar(&hints.NoHeader, "no-header", false, "its first line is data (csv.header)")
	flags.IntVar(&hints.HeaderRecord, "header-line", 0, "the `NUMBER` of its header, from 0, not counting empty lines (csv.hdr_line_idx)")
	flags.IntVar(&hints.FirstDataRecord, "first-data-line", 0, "the `NUMBER` of its first row, counted likewise (csv.first_data_line_idx)")
	flags.StringSliceVar(&hints.Skip, "skip", nil, "the `LABELS` of rows to leave out, such as Total; '' if no row is a total")
	return command
}

// protoFileReaderCreator is infer, with a second node that writes the table out again.
func (a *app) protoFileReaderCreator(ctx context.Context, f *capillariesFlags) error {
	hints := f.hints
	if hints.Format == "parquet" {
		hints = files.Hints{Format: hints.Format}
	} else {
		hints.NoHeader, hints.HeaderRecord = hints.HeaderRecord < 0, max(hints.HeaderRecord, 0)
	}
	directory, err := os.Getwd()
	if err != nil {
		return err
	}
	reader, err := files.InferReader(ctx, a.files, directory, f.file, hints)
	if err != nil {
		return err
	}
	_, err = fmt.Fprintf(a.stdout, `{
  "nodes": {
    "read_file": {
      "r": %s
    },
    "write_file": {"r": "read_file", "w": {"url_template": "%s_copy.%s"}}
  }
}
`, files.NestReader(reader), files.TableNamedAfter(f.file), cmp.Or(hints.Format, "csv"))
	return err
}
