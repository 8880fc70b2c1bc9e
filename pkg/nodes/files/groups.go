package files

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/zeebo/xxh3"

	"github.com/runnel-etl/runnel/pkg/column"
	"github.com/runnel-etl/runnel/pkg/format/cell"
	"github.com/runnel-etl/runnel/pkg/format/compress"
	"github.com/runnel-etl/runnel/pkg/location"
	"github.com/runnel-etl/runnel/pkg/node"
	"github.com/runnel-etl/runnel/pkg/table"
)

// partitionStage orders each part of the input by the partition's column. A
// file then reads its stretch of each, so only one is open at a time.
const partitionStage = "partition"

var errTooManyPartitions = fmt.Errorf("the column of partition_by has more than %d values", mostFiles)

// groupBySource returns a group for each source file, named by its stem.
func groupBySource(input *table.Table, local bool) (groups []share, err error) {
	places, sources := map[string]int{}, map[string]string{}
	for _, part := range input.Parts {
		if part.Source == "" {
			return nil, errors.New("{source} needs each batch of rows to come from one file, but a node before this one has mixed them " +
				"(by grouping, distinct, or a lookup in a large table); give the reader a source column, and use that as partition_by")
		}
		name := stem(part.Source)
		if !local {
			name = safeName(name)
		}
		// Some file systems ignore case.
		key := strings.ToLower(name)
		if other, seen := sources[key]; !seen {
			places[key], sources[key] = len(groups), part.Source
			groups = append(groups, share{group: name, slices: make([]table.Slice, 1)})
		} else if other != part.Source {
			return nil, fmt.Errorf("%s and %s would both be %q as {source}; rename one, or partition by the reader's source column", other, part.Source, name)
		}
		slice := &groups[places[key]].slices[0]
		slice.Chunks = append(slice.Chunks, part.Chunks...)
	}
	return groups, nil
}

// stem returns a file's name without its suffix.
func stem(url string) string {
	name, _ := compress.Cut(location.Base(url))
	if bare := strings.TrimSuffix(name, path.Ext(name)); strings.Trim(bare, ".") != "" {
		return bare
	}
	return location.Base(url)
}

// stretch is neighbouring rows that have the same value.
type stretch struct {
	Name string `json:"name"`
	Rows int64  `json:"rows"`
}

// groupByPartition returns a group for each value, in the order of their names.
func groupByPartition(planner *node.Planner) ([]share, error) {
	input := planner.Inputs[0]
	sealed, err := planner.RunStage(&node.Stage{
		Name: partitionStage, Batches: node.PartBatches(input, planner.Sizing.BatchBytes, node.SortCost), Rows: new(input.Rows()), Auxiliary: true,
	})
	if err != nil {
		return nil, err
	}
	byName, alike := map[string][]table.Slice{}, map[string]int{}
	for _, result := range sealed.Results {
		var stretches []stretch
		if err := decodeDetail(result.Detail, &stretches); err != nil {
			return nil, err
		}
		var start int64
		for _, each := range stretches {
			if byName[each.Name] == nil {
				alike[strings.ToLower(each.Name)]++
			}
			byName[each.Name] = append(byName[each.Name], rowsBetween(result.Part.Chunks, start, start+each.Rows))
			start += each.Rows
		}
		if len(byName) > mostFiles {
			return nil, errTooManyPartitions
		}
	}
	var groups []share
	for _, name := range slices.Sorted(maps.Keys(byName)) {
		group := share{group: name, slices: byName[name]}
		if lower := strings.ToLower(name); alike[lower] > 1 && name != lower {
			group.group = withHash(name, name) // Some file systems ignore case.
		}
		groups = append(groups, group)
	}
	return groups, nil
}

// partitionRows executes a batch of partitionStage.
func (n *writer) partitionRows(ctx context.Context, attempt *node.Attempt) error {
	shape, position := n.inputShape(), n.division.partition[0].Column
	formatter, err := cell.NewFormatter(shape.Schema[position].Type, "")
	if err != nil {
		return err
	}
	held := column.NewBatch(shape.Schema, shape.Columns)
	err = attempt.Read(ctx, shape.Schema, shape.Columns, func(batch *column.Batch) error {
		held.AppendRange(batch, 0, batch.Rows)
		return nil
	})
	if err != nil {
		return err
	}
	stretches, rows, err := orderByValue(held.Columns[position], formatter)
	if err != nil {
		return err
	}
	attempt.Result.Detail = node.Detail(stretches)
	return attempt.WritePart(ctx, shape, func(write func(*column.Batch) error) error {
		var ordered column.Batch
		for some := range slices.Chunk(slices.Concat(rows...), column.BatchRows) {
			ordered.Gather(held, some)
			if err := write(&ordered); err != nil {
				return err
			}
		}
		return nil
	})
}

// orderByValue returns each different value, and its rows in their order.
func orderByValue(values *column.Vector, formatter *cell.Formatter) (stretches []stretch, rows [][]int32, err error) {
	const null = "\xff" // No text has this byte.
	places, text := map[string]int{}, []byte(nil)
	for row := range values.Len() {
		if text = formatter.Append(text[:0], values, row); values.Nulls.Has(row) {
			text = append(text, null...)
		}
		place, seen := places[string(text)]
		if !seen {
			if place = len(stretches); place == mostFiles {
				return nil, nil, errTooManyPartitions
			}
			name := safeName(string(text))
			if string(text) == null {
				name = "~null"
			}
			places[string(text)], stretches, rows = place, append(stretches, stretch{Name: name}), append(rows, nil)
		}
		stretches[place].Rows++
		rows[place] = append(rows[place], int32(row))
	}
	return stretches, rows, nil
}

var windowsDevice = regexp.MustCompile(`^(?i:con|prn|aux|nul|com\d|lpt\d)(\.|$)`)

// safeName returns a text as part of a file's name on any system, and different texts as different names.
// A byte that could do harm becomes ~ and two hexadecimal digits.
func safeName(text string) string {
	const longest = 100
	if text == "" {
		return "~empty"
	}
	var name []byte
	for i, b := range []byte(text) {
		safe := 'a' <= b && b <= 'z' || 'A' <= b && b <= 'Z' || '0' <= b && b <= '9' || b == '_' || b == '-' || b == '.' && 0 < i && i < len(text)-1
		if safe && (i > 0 || !windowsDevice.MatchString(text)) {
			name = append(name, b)
		} else {
			name = fmt.Appendf(name, "~%02x", b)
		}
		if len(name) > longest {
			return withHash(string(name), text)
		}
	}
	return string(name)
}

func withHash(name, text string) string { return fmt.Sprintf("%s~~%016x", name, xxh3.HashString(text)) }
