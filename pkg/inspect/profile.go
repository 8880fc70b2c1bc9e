package inspect

import (
	"context"

	"github.com/runnel-etl/runnel/pkg/column"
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
	// Top has exact counts. If Estimated is set, it can lack a value as rare as one row in a thousand.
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

// Profile describes the named columns, or all, reading them once. It reads again only a
// column of very many strings in which a common one is absent from the table's start.
func (s Source) Profile(ctx context.Context, names ...string) (*Profile, error) {
	selection, err := s.Select(Query{Columns: names})
	if err != nil {
		return nil, err
	}
	tasks := s.pieceOf(selection.chunks, 0).tasks()
	summaries, err := summarize(ctx, tasks, selection)
	if err != nil {
		return nil, err
	}
	profile := &Profile{Rows: selection.Total(), Columns: make([]ColumnProfile, len(summaries))}
	var again, columns []int
	var lists []*tally
	for i, summary := range summaries {
		profile.Columns[i].Field = selection.Schema[i]
		if summary.describe(&profile.Columns[i], selection.formatters[i]); summary.exact != nil || summary.watched == nil {
			continue
		}
		if missed := summary.watched.missed(summary.sample, summary.stretch); len(missed.counts) > 0 {
			again, columns, lists = append(again, i), append(columns, selection.columns[i]), append(lists, missed)
		}
	}
	recounts, err := gather(ctx, tasks, columns, func(i int) *watch { return newWatch(lists[i]) })
	if err != nil {
		return nil, err
	}
	for i, recount := range recounts {
		profile.Columns[again[i]].Top = topOf(selection.formatters[again[i]], summaries[again[i]].watched, recount)
	}
	return profile, nil
}

// summarize reads the first task alone, since its strings are those that all cores then watch.
func summarize(ctx context.Context, tasks []piece, selection *Selection) ([]*summary, error) {
	start := func(i int) *summary { return newSummary(selection.Schema[i].Type, selection.Total()) }
	summaries, err := gather(ctx, tasks[:1], selection.columns, start)
	if err != nil || len(tasks) == 1 {
		return summaries, err
	}
	others, err := gather(ctx, tasks[1:], selection.columns, func(i int) *summary {
		follower := start(i)
		if summaries[i].startWatching(); summaries[i].watched != nil {
			follower.watched = newWatch(summaries[i].watched.list)
		}
		return follower
	})
	for i, other := range others {
		summaries[i].merge(other)
	}
	return summaries, err
}

// gatherer learns about one column. The order of its calls does not change what it learns.
type gatherer[Self any] interface {
	add(v *column.Vector, first int64)
	merge(other Self)
}

// gather reads some columns on all cores, and returns a gatherer for each that has seen all of it.
func gather[G gatherer[G]](ctx context.Context, tasks []piece, columns []int, start func(i int) G) ([]G, error) {
	if len(columns) == 0 {
		return nil, nil
	}
	cores, err := inParallel(ctx, len(tasks), func() (gatherers []G) {
		for i := range columns {
			gatherers = append(gatherers, start(i))
		}
		return gatherers
	}, func(ctx context.Context, gatherers []G, task int) error {
		return tasks[task].scan(ctx, columns, func(batch *column.Batch, first int64) {
			for i, position := range columns {
				gatherers[i].add(batch.Columns[position], first)
			}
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
