package toolbelt

import (
	"fmt"
	"strings"

	"github.com/runnel-etl/runnel/pkg/inspect"
	"github.com/spf13/cobra"
)

func (a *app) profileCommand() *cobra.Command {
	var number int
	var columns []string
	var asJSON bool
	command := &cobra.Command{
		Use:   "profile TABLE",
		Short: "Describe a table's columns: nulls, range, distinct values and sums",
		Args:  cobra.ExactArgs(1),
		RunE: func(command *cobra.Command, args []string) error {
			found, err := a.findTable(command.Context(), args[0], number)
			if err != nil {
				return err
			}
			profile, err := found.Profile(command.Context(), columns...)
			if err != nil {
				return asUsage(err)
			}
			if asJSON {
				return a.printJSON(profile)
			}
			fmt.Fprintf(a.stdout, "%s has %s rows in run %d.\n\n", args[0], count(profile.Rows), found.Run.Number)
			return profileListing(profile).print(a.stdout)
		},
	}
	command.Flags().IntVar(&number, "run", 0, "the run whose copy to describe; by default the newest that has one")
	command.Flags().StringSliceVar(&columns, "columns", nil, "the columns to describe; by default all")
	declareJSON(command, &asJSON)
	return command
}

func profileListing(profile *inspect.Profile) *listing {
	l := newListing("COLUMN", "TYPE", "NULLS:", "DISTINCT:", "MIN", "MAX", "SUM:", "MEAN:", "VALUES")
	for _, c := range profile.Columns {
		distinct := count(c.Distinct)
		if c.Estimated {
			distinct = "~" + distinct
		}
		var least, greatest string
		if c.Min != nil {
			least, greatest = shortened(*c.Min), shortened(*c.Max)
		}
		l.add(c.Name, c.Type.String(), count(c.Nulls), distinct, least, greatest, c.Sum, c.Mean, sparkline(c.Histogram)+commonest(c.Top))
	}
	return l
}

func shortened(text string) string {
	const most = 24
	if runes := []rune(text); len(runes) > most {
		return string(runes[:most-1]) + "…"
	}
	return text
}

// sparkline draws a histogram. Only an empty bin is a dot.
func sparkline(bins []inspect.Bin) string {
	bars, tallest := []rune("·▁▂▃▄▅▆▇█"), int64(1)
	for _, bin := range bins {
		tallest = max(tallest, bin.Rows)
	}
	var line []rune
	for _, bin := range bins {
		line = append(line, bars[(bin.Rows*int64(len(bars)-1)+tallest-1)/tallest])
	}
	return string(line)
}

func commonest(top []inspect.Frequency) string {
	var values []string
	for _, value := range top[:min(len(top), 3)] {
		values = append(values, fmt.Sprintf("%s (%s)", shortened(value.Value), count(value.Rows)))
	}
	return strings.Join(values, ", ")
}
