package toolbelt

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/runnel-etl/runnel/internal/preview"
	"github.com/runnel-etl/runnel/pkg/inspect"
	"github.com/runnel-etl/runnel/pkg/run"
)

// printContent prints the start of the tables that a gate shows, and of the files that it would publish.
// If no file can be read as text, as with a workbook or a database, the tables that feed the gate stand in.
func (a *app) printContent(ctx context.Context, gate *run.Gate, lines int) error {
	if lines <= 0 {
		return nil
	}
	previews, err := preview.Gate(ctx, a.engine, gate.Run, gate.Name, lines)
	if err != nil {
		return err
	}
	readable := slices.ContainsFunc(previews, func(file preview.FilePreview) bool { return file.Text != "" })
	for _, table := range gate.Tables {
		if table.Rows == 0 || table.Feeds && readable {
			continue
		}
		if err := a.printFirstRows(ctx, run.Ref{Keyspace: gate.Run.Keyspace, Number: table.Run}, table.Name, int64(max(lines-1, 1))); err != nil {
			return err
		}
	}
	a.printPreviews(previews)
	return nil
}

func (a *app) printFirstRows(ctx context.Context, ref run.Ref, name string, rows int64) error {
	found, err := a.engine.Table(ctx, ref, name)
	if err != nil {
		return err
	}
	selection, err := found.Select(inspect.Query{})
	if err != nil {
		return err
	}
	fmt.Fprintf(a.stdout, "\nTable %q:\n", name)
	shown, err := printAligned(ctx, a.stdout, selection, 0, rows)
	if left := selection.Total() - shown; err == nil && left > 0 {
		fmt.Fprintf(a.stdout, "and %s more: %s --limit 0\n", count(left), commandToShow(ref, name))
	}
	return err
}

func (a *app) printPreviews(previews []preview.FilePreview) {
	for _, file := range previews {
		switch url := printable(file.URL, ""); {
		case file.Unavailable != "":
			fmt.Fprintf(a.stdout, "\nNo preview of %q: %s\n", file.Node, printable(file.Unavailable, ""))
		case file.Files == 0:
			fmt.Fprintf(a.stdout, "\n%q would write no file.\n", file.Node)
		case file.Partial:
			fmt.Fprintf(a.stdout, "\nWould write %s (previewed from the start of the table only)\n", url)
		case file.Files > 1:
			fmt.Fprintf(a.stdout, "\nWould write %d files, first %s (%s rows)\n", file.Files, url, count(file.Rows))
		default:
			fmt.Fprintf(a.stdout, "\nWould write %s (%s rows)\n", url, count(file.Rows))
		}
		for line := range strings.Lines(file.Text) {
			fmt.Fprintln(a.stdout, "  "+printable(strings.TrimRight(line, "\r\n"), "\t"))
		}
	}
}
