package recommend

import (
	"context"
	"slices"

	"github.com/runnel-etl/runnel/pkg/column"
	"github.com/runnel-etl/runnel/pkg/expression"
	"github.com/runnel-etl/runnel/pkg/node"
	"github.com/runnel-etl/runnel/pkg/nodes/internal/figures"
	"github.com/runnel-etl/runnel/pkg/script"
	"github.com/runnel-etl/runnel/pkg/table"
)

// Recommend is the node kind that lists each user's best items. A batch holds a
// range of users with their best so far, and one range of the items at a time.
var Recommend = node.Define("recommend", "Writes, for each user in a table of ratings, the best items that they have not rated.", buildRecommend)

const (
	recommendStage = "recommend"
	mostTop        = 1000
	// firstItemsInput follows a batch's ratings and its users.
	firstItemsInput = 2
)

// The columns of the result, after the two ids.
const (
	rankColumn  = 2
	scoreColumn = 3
)

type recommendSettings struct {
	Recommend struct {
		Span script.Span
		modelSettings
		Top int `key:"top" min:"1" default:"10" doc:"How many items to list for each user; at most 1,000."`
	} `key:"recommend" required:"true"`
}

type recommend struct {
	*application
	top    int
	listed column.Schema
	writer *node.TableWriter
}

func buildRecommend(builder *node.Builder, settings *node.ProcessorSettings[recommendSettings]) node.Node {
	given := &settings.Processor.Recommend
	if given.Top > mostTop {
		builder.Errorf(given.Span, `"top" may be at most %d`, mostTop)
	}
	a := newApplication(builder, &given.modelSettings)
	if a == nil {
		return nil
	}
	n := &recommend{application: a, top: given.Top, listed: column.Schema{a.ids[users], a.ids[items], {Name: "rank", Type: column.Int}, {Name: "prediction", Type: column.Float}}}
	for _, s := range sides {
		if n.listed[s].Name = a.input[a.pair[s]].Name; n.listed[rankColumn:].Index(n.listed[s].Name) >= 0 {
			builder.Errorf(given.Span, "the result has a field %q of its own", n.listed[s].Name).Hint = "rename the input's first"
		}
	}
	n.writer = builder.TableWriter(&settings.Writer, expression.Input{Alias: "p", Schema: n.listed})
	return n
}

func (n *recommend) Plan(_ context.Context, planner *node.Planner) (*node.Output, error) {
	model, err := n.planSeparating(planner)
	if err != nil {
		return nil, err
	}
	windows, err := rangesOf(planner, model[items], table.BitsFor(2*model[items].Footprint(), planner.Sizing.BatchBytes))
	if err != nil {
		return nil, err
	}
	rated, bits := planner.Inputs[0], n.userBits(planner, model)
	factors, err := rangesOf(planner, model[users], bits)
	if err != nil {
		return nil, err
	}
	ranges, err := rangesOf(planner, node.NewKeyed(rated, idKey(n.input, n.pair[users]), n.pair[items]), bits)
	if err != nil {
		return nil, err
	}
	stage := &node.Stage{Name: recommendStage, Rows: new(rated.Rows())}
	for i, keys := range ranges {
		stage.Batches = append(stage.Batches, node.Batch{Label: node.RangeLabel(keys.Range), Inputs: append([]table.Slice{keys, factors[i]}, windows...)})
	}
	return finish(planner, n.writer, stage, "are of users that the model lacks, who get no items")
}

// userBits cuts the users into enough ranges for one to fit in memory, and more if they have many items to try.
func (n *recommend) userBits(planner *node.Planner, model [2]node.Keyed) uint8 {
	const (
		choiceBytes, ratedBytes = 24, 16
		pairsPerBatch           = 1 << 26
		mostBitsForSpeed        = 6
	)
	userCount, itemCount, ratedCount := model[users].Table.Rows(), model[items].Table.Rows(), planner.Inputs[0].Rows()
	choices := min(int64(n.top), itemCount) * (choiceBytes + 2*model[items].Table.ColumnBytes([]int{idColumn})/itemCount)
	memory := model[users].Footprint() + min(userCount, ratedCount)*choices + ratedCount*ratedBytes
	needed := min(table.BitsFor(memory, planner.Sizing.BatchBytes), table.BitsFor(userCount, 1))
	return max(needed, min(table.BitsFor(min(userCount, ratedCount), 1+pairsPerBatch/itemCount), mostBitsForSpeed))
}

func (n *recommend) Execute(ctx context.Context, attempt *node.Attempt) error {
	if attempt.Stage.Name == separateStage {
		return n.separate(ctx, attempt)
	}
	held, err := n.load(ctx, attempt, users, attempt.Batch.Inputs[1])
	if err != nil {
		return err
	}
	lists, err := n.listsFor(ctx, attempt, held)
	if err != nil || len(lists.wanted) == 0 {
		return err
	}
	for _, slice := range attempt.Batch.Inputs[firstItemsInput:] {
		window, err := n.load(ctx, attempt, items, slice)
		if err != nil {
			return err
		}
		rated, err := n.ratedPairs(ctx, attempt, held, window)
		if err != nil {
			return err
		}
		if err := lists.consider(window, rated, func() error { attempt.Progress(0); return ctx.Err() }); err != nil {
			return err
		}
	}
	return n.writer.Write(ctx, attempt, func(sink *node.Sink) error { return n.write(sink, lists, &attempt.Result.Counts) })
}

// listsFor returns empty lists for the held users that the batch's rows mention.
func (n *recommend) listsFor(ctx context.Context, attempt *node.Attempt, held *factorTable) (*lists, error) {
	l := &lists{users: held, top: n.top, best: make([][]choice, held.known.Len()), names: column.NewVector(n.ids[items].Type)}
	finder, counts := newIDFinder(n.input, n.pair[users]), &attempt.Result.Counts
	err := attempt.Read(ctx, n.input, n.pair[:items], func(rows *column.Batch) error {
		for _, user := range finder.find(&held.known, rows) {
			if user < 0 {
				counts.Unmatched++
			} else {
				l.wanted.Add(int(user))
			}
		}
		return nil
	})
	counts.Filtered, counts.Merged = counts.Unmatched, counts.Read-counts.Unmatched
	return l, err
}

// ratedPairs returns, in order, the different pairs of a held user and a held item in the batch's rows.
func (n *recommend) ratedPairs(ctx context.Context, attempt *node.Attempt, held, window *factorTable) (pairs []pair, err error) {
	userFinder, itemFinder := newIDFinder(n.input, n.pair[users]), newIDFinder(n.input, n.pair[items])
	distinct := 0
	compact := func() {
		slices.Sort(pairs)
		pairs = slices.Compact(pairs)
		distinct = len(pairs)
	}
	err = attempt.Scan(ctx, n.input, node.Union(n.pair[:]), attempt.Batch.Inputs[0], func(rows *column.Batch) error {
		numbers := userFinder.find(&held.known, rows)
		for row, item := range itemFinder.find(&window.known, rows) {
			if numbers[row] >= 0 && item >= 0 {
				pairs = append(pairs, pairOf(numbers[row], item))
			}
		}
		if int64(len(pairs)-2*distinct)*8 > attempt.Storage.Sizing.BatchBytes { // Repeats must not fill the memory.
			compact()
		}
		return nil
	})
	compact()
	return pairs, err
}

func (n *recommend) write(sink *node.Sink, l *lists, counts *node.Counts) error {
	out := figures.NewBatch(n.listed)
	for user, best := range l.best {
		for place, chosen := range best {
			out.Columns[users].AppendRow(l.users.ids, user)
			out.Columns[items].AppendRow(l.names, int(chosen.item))
			out.Columns[rankColumn].AppendInt(int64(place + 1))
			out.Columns[scoreColumn].AppendFloat(chosen.score)
		}
		if out.Rows += len(best); out.Rows < column.BatchRows && user < len(l.best)-1 {
			continue
		}
		counts.Added += int64(out.Rows)
		if err := sink.Add(out.Rows, out); err != nil {
			return err
		}
		out.Reset()
	}
	return nil
}
