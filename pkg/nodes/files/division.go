package files

import (
	"fmt"
	"slices"
	"strings"

	"github.com/runnel-etl/runnel/pkg/column"
	"github.com/runnel-etl/runnel/pkg/location"
	"github.com/runnel-etl/runnel/pkg/node"
	"github.com/runnel-etl/runnel/pkg/script"
	"github.com/runnel-etl/runnel/pkg/table"
)

const (
	// measureStage writes files to nowhere, to learn their sizes.
	measureStage = "measure"
	// mostFiles bounds the files that a column's values or a size may make.
	mostFiles = 10_000
)

// division says which rows go to which file. Rows are grouped by their source or
// by a column, if at all, and each group is cut into numbered files.
type division struct {
	template string
	// shares is the number of files in a group, before any limit cuts it further.
	shares            int
	maxRows, maxBytes int64
	bySource          bool
	// partition is nil unless a column names the files.
	partition column.Key
	// earlier is for node.Output.
	earlier string
}

// share is the rows of one file, in order.
type share struct {
	// group is what stands for {source} or {partition}.
	group  string
	slices []table.Slice
}

func newDivision(builder *node.Builder, settings *writerSettings, input column.Schema) division {
	output := &settings.Writer
	d := division{template: destination(builder, output.Template), shares: 1, maxRows: output.MaxRows, maxBytes: output.MaxBytes}
	has := func(reference string) bool { return strings.Contains(d.template, reference) }
	if has(script.BatchIndexReference) {
		d.shares = max(settings.Reader.Batches, 1)
	}
	d.bySource, d.earlier = has(script.SourceReference), output.Earlier.Value
	switch at, by := output.Template.Span, output.PartitionBy; {
	case d.template == "":
	case (d.maxRows > 0 || d.maxBytes > 0) && !has(script.BatchIndexReference):
		builder.Errorf(at, "max_rows and max_bytes make several files, so the URL needs %s", script.BatchIndexReference)
	case by.Present() != has(script.PartitionReference):
		builder.Errorf(at, "partition_by and %s in the URL need each other", script.PartitionReference)
	case d.earlier != "" && !by.Present() && !d.bySource:
		builder.Errorf(output.Earlier.Span, "earlier_files needs %s or %s in the URL", script.SourceReference, script.PartitionReference)
	case by.Present() && d.bySource:
		builder.Errorf(at, "files are named by %s or by %s, not both", script.SourceReference, script.PartitionReference)
	case by.Present():
		d.partition = column.Key{{Column: builder.Column(by, input)}}
	}
	return d
}

func (d *division) url(runNumber int) string {
	return strings.ReplaceAll(d.template, script.RunIDReference, fmt.Sprintf("%05d", runNumber))
}

// series returns the name of an output whose files depend on its rows, or nothing.
func (d *division) series(runNumber int) string {
	if d.bySource || d.partition != nil {
		return d.url(runNumber)
	}
	return ""
}

// urls returns each share's URL. Those of one group are neighbours.
func (d *division) urls(shares []share, runNumber int) ([]string, error) {
	urls, taken, index := make([]string, len(shares)), map[string]bool{}, 0
	for i, each := range shares {
		if index++; i == 0 || each.group != shares[i-1].group {
			index = 0
		}
		urls[i] = strings.NewReplacer(script.BatchIndexReference, fmt.Sprintf("%05d", index),
			script.SourceReference, each.group, script.PartitionReference, each.group).Replace(d.url(runNumber))
		if taken[urls[i]] {
			return nil, fmt.Errorf("two files would both be %s; put a dash or a slash between the URL's placeholders", urls[i])
		}
		taken[urls[i]] = true
	}
	return urls, nil
}

// divide returns the rows of each file.
func (d *division) divide(planner *node.Planner) (shares []share, err error) {
	groups := []share{{slices: []table.Slice{planner.Inputs[0].Whole()}}}
	if d.bySource {
		groups, err = groupBySource(planner.Inputs[0], location.IsLocal(d.template))
	} else if d.partition != nil {
		groups, err = groupByPartition(planner)
	}
	if err != nil {
		return nil, err
	}
	for _, group := range groups {
		if d.maxRows == 0 {
			shares = append(shares, group.cutEvenly(int64(d.shares))...)
			continue
		}
		rows := group.rows()
		if int64(len(shares))+rows/d.maxRows > mostFiles {
			return nil, fmt.Errorf("max_rows of %d would make more than %d files", d.maxRows, mostFiles)
		}
		for start := int64(0); start == 0 || start < rows; start += d.maxRows {
			shares = append(shares, group.between(start, min(start+d.maxRows, rows)))
		}
	}
	if d.maxBytes > 0 {
		return d.fit(planner, shares)
	}
	return shares, nil
}

// fit cuts shares until the file of each is small enough.
func (d *division) fit(planner *node.Planner, shares []share) ([]share, error) {
	for fitting := make([]bool, len(shares)); slices.Contains(fitting, false); {
		stage := &node.Stage{Name: measureStage, Auxiliary: true}
		for i, each := range shares {
			if !fitting[i] {
				stage.Batches = append(stage.Batches, node.Batch{Label: fmt.Sprint("file ", i+1), Inputs: each.slices})
			}
		}
		measured, err := planner.RunStage(stage)
		if err != nil {
			return nil, err
		}
		if shares, fitting, err = d.cutOversized(shares, fitting, measured.Results); err != nil {
			return nil, err
		}
	}
	return shares, nil
}

// cutOversized takes a result for each share that was not yet known to fit.
func (d *division) cutOversized(shares []share, fitting []bool, results []*node.Result) (cut []share, fit []bool, err error) {
	for i, each := range shares {
		var size int64
		if !fitting[i] {
			if err := decodeDetail(results[0].Detail, &size); err != nil {
				return nil, nil, err
			}
			results = results[1:]
		}
		// Rows differ in size, and a little room saves most files a second cut.
		count := min((size+size/16)/d.maxBytes+1, each.rows())
		switch {
		case size <= d.maxBytes:
			cut, fit = append(cut, each), append(fit, true)
		case count < 2:
			return nil, nil, fmt.Errorf("max_bytes is %d, but a file of %d rows takes %d bytes", d.maxBytes, each.rows(), size)
		case int64(len(cut))+count > mostFiles:
			return nil, nil, fmt.Errorf("max_bytes of %d would make more than %d files", d.maxBytes, mostFiles)
		default:
			cut, fit = append(cut, each.cutEvenly(count)...), append(fit, make([]bool, count)...)
		}
	}
	return cut, fit, nil
}

func (s share) rows() (rows int64) {
	for _, slice := range s.slices {
		rows += slice.Rows()
	}
	return rows
}

func (s share) cutEvenly(count int64) []share {
	cut, rows := make([]share, count), s.rows()
	for i := range count {
		cut[i] = s.between(rows*i/count, rows*(i+1)/count)
	}
	return cut
}

// between returns the rows from start up to end, in at least one slice.
func (s share) between(start, end int64) share {
	some := share{group: s.group}
	for _, slice := range s.slices {
		rows := slice.Rows()
		if from, to := max(start, 0), min(end, rows); from < to {
			some.slices = append(some.slices, rowsBetween(slice.Chunks, slice.Skip+from, slice.Skip+to))
		}
		start, end = start-rows, end-rows
	}
	if some.slices == nil {
		some.slices = []table.Slice{{}}
	}
	return some
}

// rowsBetween returns some rows of the chunks, at least one.
func rowsBetween(chunks table.Chunks, start, end int64) table.Slice {
	for chunks[0].Rows <= start {
		start, end, chunks = start-chunks[0].Rows, end-chunks[0].Rows, chunks[1:]
	}
	slice := chunks.Head(end)
	slice.Skip = start
	return slice
}
