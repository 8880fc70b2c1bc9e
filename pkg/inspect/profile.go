package inspect

import (
	"context"

	"github.com/runnel-etl/runnel/pkg/column"
	"github.com/runnel-etl/runnel/pkg/table"
)

// ExactDistinct is the most distinct values that a profile counts exactly.
const ExactDistinct = 10_000

// Profile describes the values of a table.
type Profile struct {
	Rows    int64           `json:"rows"`
	Columns []ColumnProfile `json:"columns"`
}

// ColumnProfile describes the values of one column, leaving out its nulls.
type ColumnProfile struct {
	column.Field
	Nulls int64 `json:"nulls"`
	// NonFinite counts NaNs and infinities, which Min, Max and Histogram leave out.
	NonFinite int64 `json:"non_finite,omitempty"`
	// Min and Max are absent if there are no values. Long strings are cut, here and in Top.
	Min *string `json:"min,omitempty"`
	Max *string `json:"max,omitempty"`
	// Distinct is exact unless Estimated is set; then its standard error is 0.8%.
	Distinct  int64 `json:"distinct"`
	Estimated bool  `json:"estimated,omitempty"`
	// Sum and Mean are for numbers. They are worked out exactly and rounded once.
	Sum  string `json:"sum,omitempty"`
	Mean string `json:"mean,omitempty"`
	// Histogram is for numbers and times of many values, and Top for other columns.
	Histogram []Bin `json:"histogram,omitempty"`
	// Top has exact counts. If Estimated is set, its values were picked from a sample.
	Top []Frequency `json:"top,omitempty"`
}

// Bin counts the values from From up to To. The last bin includes its To.
type Bin struct {
	From string `json:"from"`
	To   string `json:"to"`
	Rows int64  `json:"rows"`
}

// Frequency counts the rows that have a value.
type Frequency struct {
	Value string `json:"value"`
	Rows  int64  `json:"rows"`
}

// Profile describes the named columns, or all. It reads them once, and once
// more those that need a histogram or have too many values to tally.
func (s Source) Profile(ctx context.Context, names ...string) (*Profile, error) {
	selection, err := s.Select(Query{Columns: names})
	if err != nil {
		return nil, err
	}
	profile := &Profile{Rows: selection.Total(), Columns: make([]ColumnProfile, len(selection.columns))}
	summaries, err := gather(ctx, s, selection.chunks, selection.columns, func(i int) *summary {
		return newSummary(selection.Schema[i].Type, profile.Rows)
	})
	if err != nil {
		return nil, err
	}
	var again, columns []int
	for i, summary := range summaries {
		profile.Columns[i].Field = selection.Schema[i]
		if summary.describe(&profile.Columns[i], selection.formatters[i]); summary.needsSpread() {
			again, columns = append(again, i), append(columns, selection.columns[i])
		}
	}
	spreads, err := gather(ctx, s, selection.chunks, columns, func(i int) *spread { return newSpread(summaries[again[i]]) })
	if err != nil {
		return nil, err
	}
	for i, spread := range spreads {
		spread.describe(&profile.Columns[again[i]], selection.formatters[again[i]])
	}
	return profile, nil
}

// gatherer learns about one column. The order of its calls does not change what it learns.
type gatherer[Self any] interface {
	add(v *column.Vector, first int64)
	merge(other Self)
}

// gather reads some columns on all cores, and returns a gatherer for each that has seen all of it.
func gather[G gatherer[G]](ctx context.Context, s Source, chunks table.Chunks, columns []int, start func(i int) G) ([]G, error) {
	if len(columns) == 0 {
		return nil, nil
	}
	pieces := s.pieces(chunks, 0, table.ValueBytes)
	cores, err := inParallel(ctx, len(pieces), func() (gatherers []G) {
		for i := range columns {
			gatherers = append(gatherers, start(i))
		}
		return gatherers
	}, func(ctx context.Context, gatherers []G, task int) error {
		return pieces[task].scan(ctx, columns, func(batch *column.Batch, first int64) error {
			for i, position := range columns {
				gatherers[i].add(batch.Columns[position], first)
			}
			return nil
		})
	})
	if err != nil {
		return nil, err
	}
	for _, gatherers := range cores[1:] {
		for i := range columns {
			cores[0][i].merge(gatherers[i])
		}
	}
	return cores[0], nil
}
