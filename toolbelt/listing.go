package toolbelt

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"
)

// listing is a table for people to read.
type listing struct {
	// rightAligned has an entry for each column.
	rightAligned []bool
	rows         [][]string
}

// newListing starts a listing. A heading that ends in a colon is aligned right.
func newListing(headings ...string) *listing {
	l := &listing{}
	for i, heading := range headings {
		var right bool
		headings[i], right = strings.CutSuffix(heading, ":")
		l.rightAligned = append(l.rightAligned, right)
	}
	l.add(headings...)
	return l
}

func (l *listing) add(cells ...string) {
	row := make([]string, len(cells))
	for i, cell := range cells {
		row[i] = printable(cell, "")
	}
	l.rows = append(l.rows, row)
}

func (l *listing) print(out io.Writer) error {
	widths := make([]int, len(l.rightAligned))
	for _, row := range l.rows {
		for i, cell := range row {
			widths[i] = max(widths[i], utf8.RuneCountInString(cell))
		}
	}
	buffered := bufio.NewWriter(out)
	for _, row := range l.rows {
		var line string
		for i, cell := range row {
			if l.rightAligned[i] {
				line += fmt.Sprintf("%*s  ", widths[i], cell)
			} else {
				line += fmt.Sprintf("%-*s  ", widths[i], cell)
			}
		}
		fmt.Fprintln(buffered, strings.TrimRight(line, " "))
	}
	return buffered.Flush()
}

func declareJSON(command *cobra.Command, value *bool) {
	command.Flags().BoolVar(value, "json", false, "print JSON")
}

func (a *app) printJSON(value any) error {
	encoder := json.NewEncoder(a.stdout)
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	return encoder.Encode(value)
}

func count(number int64) string { return humanize.Comma(number) }

func moment(at time.Time) string { return at.Local().Format(time.DateTime) }

// elapsed returns the time from start to end, or to now if it has not ended.
func elapsed(start, end time.Time) time.Duration {
	if end.IsZero() {
		end = time.Now()
	}
	return max(end.Sub(start), 0)
}

func duration(length time.Duration) string {
	switch {
	case length < time.Second:
		return length.Round(time.Millisecond).String()
	case length < time.Minute:
		return length.Round(100 * time.Millisecond).String()
	default:
		return length.Round(time.Second).String()
	}
}
