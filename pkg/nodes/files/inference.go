package files

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/zeebo/xxh3"
	"golang.org/x/sync/errgroup"

	"github.com/runnel-etl/runnel/internal/cores"
	"github.com/runnel-etl/runnel/pkg/column"
	"github.com/runnel-etl/runnel/pkg/format/infer"
	"github.com/runnel-etl/runnel/pkg/location"
	"github.com/runnel-etl/runnel/pkg/node"
)

// inference is the columns that some files proved to have. Every cell is looked
// at, so no value that does not fit can turn up later. A run stores it.
type inference struct {
	// Versions identifies the files, and Settings is a hash of how they were read.
	Versions string        `json:"versions"`
	Settings uint64        `json:"settings,string"`
	Columns  []inputColumn `json:"columns"`
}

func versionsOf(files []inputFile) string {
	hasher := xxh3.New()
	for _, file := range files {
		_, _ = fmt.Fprintf(hasher, "%q %d %q %d\n", file.name, file.Info.Size, file.Info.Version, file.Info.Touched)
	}
	return fmt.Sprintf("%x", hasher.Sum128().Bytes())
}

func (n *reader) inferColumns(builder *node.Builder, file *fileSettings) {
	found, settings := &inference{}, xxh3.Hash(builder.Node.Settings.Member("r").Without("urls").Canonical())
	err := builder.Finding(found, func(ctx context.Context, files *location.Files) error {
		listed, err := listContents(ctx, files, n.urls, n.member, n.format)
		// What is stored serves a run that only reads this node's table, even if the files are gone.
		if found.Columns != nil && found.Settings == settings && (err != nil || versionsOf(listed) == found.Versions) {
			return nil
		}
		if err == nil {
			found.Versions, found.Settings = versionsOf(listed), settings
			found.Columns, err = inferColumns(ctx, files, sampleOf(listed, n.sampleBytes), n.format, file.CSV.mark())
		}
		return err
	})
	if err != nil {
		builder.Errorf(file.Span, "the columns cannot be inferred: %v", err)
		return
	}
	n.inferred, n.columns = found, found.Columns
	for _, c := range found.Columns {
		c.Odd = ""
		builder.DependOn(string(node.Detail(c)))
	}
}

func (i *inference) note() string {
	var columns []string
	for position, c := range i.Columns {
		// A wide table is abridged, but never of a column that may surprise.
		if position >= mostListed && c.Odd == "" {
			continue
		}
		text := c.Name + " " + c.Type.String()
		switch {
		case c.Format != "":
			text += " as " + c.Format
		case hasDecimalComma(c):
			text += " with a decimal comma"
		case c.Odd != "":
			text += " because of " + c.Odd
		}
		columns = append(columns, text)
	}
	if more := len(i.Columns) - len(columns); more > 0 {
		columns = append(columns, fmt.Sprintf("and %d more", more))
	}
	return "inferred " + strings.Join(columns, ", ")
}

func hasFraction(c inputColumn) bool {
	return c.Type.Kind == column.KindDecimal || c.Type.Kind == column.KindFloat
}

func hasDecimalComma(c inputColumn) bool { return c.Style.Mark == ',' && hasFraction(c) }

// inferColumns returns the columns of the first file, with types that suit every file. The decimal mark may be 0.
func inferColumns(ctx context.Context, files *location.Files, listed []inputFile, format inputFormat, mark byte) ([]inputColumn, error) {
	if records, is := format.(*jsonInput); is {
		return records.inferAll(ctx, files, listed)
	}
	var columns []inputColumn
	var first string
	err := withContents(ctx, files, &listed[0], func(reader location.Reader, file *inputFile) (err error) {
		columns, err = describe(format, reader, file)
		first = file.name
		return cmp.Or(err, errEnough)
	})
	if err != nil {
		return nil, err
	}
	seen := make([][]infer.Column, len(listed))
	err = scanContents(ctx, files, listed, func(i int, reader location.Reader, file *inputFile) error {
		own, err := scanFile(format, reader, file, columns, first)
		seen[i] = merged(seen[i], own)
		return err
	})
	if err != nil {
		return nil, err
	}
	for _, later := range seen[1:] {
		merged(seen[0], later)
	}
	columns, err = conclude(columns, seen[0], mark)
	if sheet, is := format.(*xlsxInput); is && err == nil && mark == 0 && slices.ContainsFunc(columns, hasDecimalComma) {
		return sheet.inferWithCommas(ctx, files, listed, columns)
	}
	return columns, err
}

// merged adds what later cells say to seen, which may be nil.
func merged(seen, later []infer.Column) []infer.Column {
	if seen == nil {
		return later
	}
	for i := range later {
		seen[i].Merge(&later[i])
	}
	return seen
}

// scanContents visits the listed files side by side, with their positions, and returns the failure of the first.
func scanContents(ctx context.Context, files *location.Files, listed []inputFile, visit func(int, location.Reader, *inputFile) error) error {
	failures := make([]error, len(listed))
	var scans errgroup.Group
	scans.SetLimit(cores.Count())
	for i := range listed {
		scans.Go(func() error {
			failures[i] = withContents(ctx, files, &listed[i], func(reader location.Reader, file *inputFile) error { return visit(i, reader, file) })
			return nil
		})
	}
	_ = scans.Wait()
	return cmp.Or(failures...)
}

func inFile(file *inputFile, err error) error {
	if bad, is := errors.AsType[*badRow](err); is {
		return errors.New(located(file.URL, "line", bad.line, bad.Error()))
	}
	if err != nil {
		return fmt.Errorf("%s: %w", file.URL, err)
	}
	return nil
}

// describe returns a file's columns, under the names that expressions use.
func describe(format inputFormat, reader location.Reader, file *inputFile) ([]inputColumn, error) {
	columns, err := format.describe(reader, file.Info.Size)
	if err == nil && len(columns) == 0 {
		err = errors.New("the file has no column that can be read")
	}
	return named(columns), inFile(file, err)
}

// named gives columns that are called by their headers the names that expressions use.
func named(columns []inputColumn) []inputColumn {
	headers := make([]string, len(columns))
	for i, c := range columns {
		headers[i] = c.Name
	}
	for i, name := range infer.Names(headers) {
		columns[i].Name, columns[i].Exact, columns[i].unnamed = name, true, strings.TrimSpace(headers[i]) == ""
	}
	return columns
}

// scanFile checks that a file has the first one's columns, and weighs those that have no type.
func scanFile(format inputFormat, reader location.Reader, file *inputFile, columns []inputColumn, first string) ([]infer.Column, error) {
	own, err := describe(format, reader, file)
	if err != nil {
		return nil, err
	}
	if theirs, ours := signature(columns), signature(own); !slices.Equal(theirs, ours) {
		return nil, fmt.Errorf("%s has the columns %s, but %s has %s; declare those to read",
			file.URL, strings.Join(abridged(ours), ", "), first, strings.Join(abridged(theirs), ", "))
	}
	seen := make([]infer.Column, len(columns))
	if columns[0].Type.Valid() {
		return seen, nil
	}
	var firstRow []string
	read, err := eachText(format, reader, request{source: file.Source, columns: columns}, func(batch *column.Batch) {
		for i, cells := range batch.Columns {
			if seen[i].Add(cells); len(firstRow) == i {
				firstRow = append(firstRow, string(cells.Text(0)))
			}
		}
	})
	if err == nil && read.LastRow.isTotal() && !read.Cut {
		err = totalError{read.LastRow}
	}
	if unit := infer.Unit(firstRow, seen); err == nil && unit != "" {
		err = fmt.Errorf("the row under the header seems to hold units, such as %q; skip it with csv.first_data_line_idx, "+
			"where 2 skips one row, or declare the columns", unit)
	}
	return seen, inFile(file, err)
}

// signature is equal for files whose columns differ at most in order and spelling.
func signature(columns []inputColumn) (names []string) {
	for _, c := range columns {
		name := strings.ToLower(c.Name)
		if c.From == "" {
			name += fmt.Sprintf(" (field %d)", c.Index+1)
		}
		if c.Type.Valid() {
			name += " " + c.Type.NotNull().String()
		}
		names = append(names, name)
	}
	slices.Sort(names)
	return names
}

// conclude gives the columns their types. It drops those with neither a header nor a value, which a stray separator makes.
func conclude(columns []inputColumn, seen []infer.Column, mark byte) (concluded []inputColumn, err error) {
	usual, headed := infer.Mark(seen), slices.ContainsFunc(columns, func(c inputColumn) bool { return !c.unnamed })
	for i, c := range columns {
		if c.unnamed && headed && seen[i].Empty() {
			continue
		}
		if !c.Type.Valid() {
			if c.Type, c.Style, err = seen[i].Verdict(infer.Marks{Stated: mark, Usual: usual, PresumesPoint: c.presumesPoint}); err != nil {
				return nil, fmt.Errorf("column %q: %w", c.Name, err)
			}
			if c.Odd = seen[i].Odd(); c.Type.DateOnly {
				c.Format = c.Style.Layout()
			}
		}
		concluded = append(concluded, c)
	}
	return concluded, nil
}
