package toolbelt

import (
	"fmt"
	"strings"

	"github.com/runnel-etl/runnel/pkg/column"
	"github.com/runnel-etl/runnel/pkg/inspect"
	"github.com/spf13/cobra"
)

// tableDiff is what diff prints as JSON.
type tableDiff struct {
	Table string `json:"table"`
	From  int    `json:"from"`
	To    int    `json:"to"`
	*inspect.Difference
}

func (a *app) diffCommand() *cobra.Command {
	var from, to int
	var options inspect.DiffOptions
	var asJSON bool
	command := &cobra.Command{
		Use:     "diff TABLE",
		Short:   "Compare a table between two runs",
		Example: "  runnel diff totals --from 3 --to 5 --key month,category",
		Args:    cobra.ExactArgs(1),
		RunE: func(command *cobra.Command, args []string) error {
			ctx, name := command.Context(), args[0]
			after, err := a.findTable(ctx, name, to)
			if err != nil {
				return err
			}
			before, err := a.engine.EarlierTable(ctx, after.Run, name, from)
			if err != nil {
				return err
			}
			d := tableDiff{Table: name, From: before.Run.Number, To: after.Run.Number}
			if d.Difference, err = inspect.Diff(ctx, before.Source, after.Source, options); err != nil {
				return asUsage(err)
			}
			if asJSON {
				return a.printJSON(d)
			}
			return a.printDiff(d)
		},
	}
	flags := command.Flags()
	flags.IntVar(&to, "to", 0, "the later run; by default the newest that has the table")
	flags.IntVar(&from, "from", 0, "the earlier run; by default the one before that has the table")
	flags.StringVar(&options.Key, "key", "", "the columns that identify a row; by default the table's unique key or index, or else the whole row")
	flags.IntVar(&options.Sample, "limit", 10, "the most added, removed and changed rows to print, of each")
	flags.BoolVar(&options.SkipTotals, "no-totals", false, "leave out the sums, and so read only the chunks that differ")
	declareJSON(command, &asJSON)
	return command
}

func (a *app) printDiff(d tableDiff) error {
	fmt.Fprintf(a.stdout, "%s: %s rows in run %d, %s in run %d.\n", d.Table, count(d.RowsBefore), d.From, count(d.RowsAfter), d.To)
	if d.Same() {
		_, err := fmt.Fprintln(a.stdout, "They have the same columns and rows.")
		return err
	}
	for _, change := range d.Schema {
		fmt.Fprintf(a.stdout, "Column %s.\n", describeChange(change))
	}
	if len(d.Key) == 0 {
		fmt.Fprintf(a.stdout, "As whole rows: %s added, %s removed, %s unchanged. Name a --key to see changes.\n",
			count(d.Added), count(d.Removed), count(d.Unchanged))
	} else {
		fmt.Fprintf(a.stdout, "By %s: %s added, %s removed, %s changed, %s unchanged.\n",
			strings.Join(d.Key, ", "), count(d.Added), count(d.Removed), count(d.Changed), count(d.Unchanged))
	}
	if d.AmbiguousKeys > 0 {
		fmt.Fprintf(a.stdout, "Keys with several differing rows, which count as removed and added: %s.\n", count(d.AmbiguousKeys))
	}
	for _, l := range []*listing{changesListing(d.Difference), totalsListing(d.Totals), sampleListing(d.Difference)} {
		if len(l.rows) == 1 {
			continue
		}
		fmt.Fprintln(a.stdout)
		if err := l.print(a.stdout); err != nil {
			return err
		}
	}
	return nil
}

func describeChange(change inspect.ColumnChange) string {
	switch before, after := change.Before, change.After; {
	case before == nil:
		return fmt.Sprintf("%s (%s) was added", change.Name, after)
	case after == nil:
		return fmt.Sprintf("%s (%s) was removed", change.Name, before)
	case before.Kind != after.Kind || before.Scale != after.Scale:
		return fmt.Sprintf("%s went from %s to %s, so its values are not compared", change.Name, before, after)
	default:
		return fmt.Sprintf("%s went from %s to %s", change.Name, before, after)
	}
}

func changesListing(d *inspect.Difference) *listing {
	l := newListing("COLUMN", "ROWS CHANGED:")
	for _, c := range d.Columns {
		if c.Changed > 0 {
			l.add(c.Name, count(c.Changed))
		}
	}
	return l
}

func totalsListing(totals []inspect.Total) *listing {
	l := newListing("SUM OF", "BEFORE:", "AFTER:", "CHANGE:")
	for _, total := range totals {
		l.add(total.Name, total.Before, total.After, total.Change)
	}
	return l
}

func sampleListing(d *inspect.Difference) *listing {
	var schema column.Schema
	for _, c := range d.Columns {
		schema = append(schema, c.Field)
	}
	l := newListing(append([]string{""}, headings(schema)...)...)
	add := func(mark string, before, after inspect.Row) {
		cells := []string{mark}
		for i, cell := range after.Cells {
			text := cellText(cell)
			if old := before.Cells[i]; cellText(old) != text || (old == nil) != (cell == nil) {
				text = cellText(old) + " → " + text
			}
			cells = append(cells, text)
		}
		l.add(cells...)
	}
	for _, row := range d.Sample.Removed {
		add("-", row, row)
	}
	for _, row := range d.Sample.Added {
		add("+", row, row)
	}
	for _, row := range d.Sample.Changed {
		add("~", row.Before, row.After)
	}
	return l
}
