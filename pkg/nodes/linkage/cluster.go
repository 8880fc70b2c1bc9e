package linkage

import (
	"context"
	"fmt"
	"slices"

	"github.com/runnel-etl/runnel/pkg/column"
	"github.com/runnel-etl/runnel/pkg/expression"
	"github.com/runnel-etl/runnel/pkg/node"
	"github.com/runnel-etl/runnel/pkg/script"
)

// Cluster is the node kind that gives each record the id of its entity.
var Cluster = node.Define("cluster", "Adds entity: an id that records share if a chain of matching pairs joins them.", buildCluster)

const entityField = "entity"

// The stages of a cluster node, in order. Only the first and the last always run.
const (
	joinStage      = "join pairs"
	smallStarStage = "link to lowest neighbours"
	largeStarStage = "link higher neighbours"
	groupStage     = "group pairs by cluster"
	splitStage     = "keep decided pairs apart"
	claimStage     = "claim earlier ids"
	awardStage     = "award earlier ids"
	renameStage    = "rename clusters"
	labelStage     = "label records"
)

type clusterSettings struct {
	Pairs    script.Text `key:"cluster" holds:"table" required:"true" doc:"The table of pairs, with left_id and right_id. If it has a field match, only the rows where that is true join records."`
	ID       script.Text `key:"id" holds:"column" required:"true" doc:"The field that identifies a record: an int or a string, never null or repeated."`
	Previous script.Text `key:"previous" holds:"table" doc:"An earlier result, with the id and entity, whose entity ids are kept."`
}

type cluster struct {
	records idColumn
	pairs   pairTable
	// These columns of pairs are -1 if it lacks them.
	match, decided, weight int
	// previous has a nil input if there is no earlier result.
	previous, previousEntity idColumn
	writer                   *node.TableWriter
}

func buildCluster(builder *node.Builder, settings *node.ProcessorSettings[clusterSettings]) node.Node {
	given, records := &settings.Processor, inputAt(builder, 0)
	id := records.idField(builder, given.ID)
	n := &cluster{records: records.ids(builder, id.Name, id.Type)}
	if pairs := namedInput(builder, given.Pairs); pairs != nil {
		refuseOneOfTwo(builder, records, pairs)
		n.pairs = newPairTable(builder, pairs, id.Type)
		n.match, n.decided = pairs.optional(builder, matchField, column.Bool), pairs.optional(builder, decidedField, column.Bool)
		if n.weight = pairs.schema.Index(weightField); n.weight >= 0 && pairs.schema[n.weight].Type.NotNull() != weightType {
			n.weight = -1
		}
	}
	if previous := namedInput(builder, given.Previous); previous != nil {
		n.previous, n.previousEntity = previous.ids(builder, id.Name, id.Type), previous.ids(builder, entityField, id.Type)
	}
	n.writer = builder.TableWriter(&settings.Writer, expression.Input{Alias: "r", Schema: records.schema},
		expression.Input{Alias: "p", Schema: column.Schema{{Name: entityField, Type: id.Type}}})
	return n
}

// refuseOneOfTwo keeps the ids of a second linked table from being taken for those of the first.
func refuseOneOfTwo(builder *node.Builder, records, pairs *input) {
	linker := builder.Node.Inputs[pairs.number].Node
	if linker == nil || linker.Kind.Value != Link.Name || linker.Settings.Member("p").Member("with") == nil || len(linker.Inputs) < 2 {
		return
	}
	if first, second := linker.Inputs[0].Name(), linker.Inputs[1].Name(); first != second && (records.name == first || records.name == second) {
		builder.Errorf(records.span, "%q links two tables, so both must be clustered", pairs.name).Hint =
			fmt.Sprintf("read a node with r: [%s, %s], whose ids must all differ", first, second)
	}
}

// pairColumns returns those of the pairs' columns that are read.
func (n *cluster) pairColumns() []int {
	columns := node.Union([]int{n.pairs.left.position, n.pairs.right.position, n.match, n.decided, n.weight})
	return slices.DeleteFunc(columns, func(position int) bool { return position < 0 })
}

func (n *cluster) Plan(_ context.Context, planner *node.Planner) (*node.Output, error) {
	labels, apart, err := n.findComponents(planner)
	var notes []string
	if err == nil && apart > 0 {
		labels, notes, err = n.keepApart(planner, labels)
	}
	if err == nil && n.previous.input != nil {
		labels, err = n.carryIDs(planner, labels)
	}
	if err != nil {
		return nil, err
	}
	records := n.records.keyed(planner, n.writer.Uses(0)...)
	batches, err := keyRanges(planner, 1, records, labels)
	if err != nil {
		return nil, err
	}
	written, err := planner.RunStage(&node.Stage{Name: labelStage, Batches: batches, Rows: new(records.Table.Rows())})
	if err != nil {
		return nil, err
	}
	output, err := n.writer.Finish(planner, written)
	if err == nil {
		output.Notes = notes
	}
	return output, err
}

func (n *cluster) Execute(ctx context.Context, attempt *node.Attempt) error {
	return map[string]func(context.Context, *node.Attempt) error{
		joinStage: n.executeJoin, smallStarStage: executeSmallStar, largeStarStage: executeLargeStar,
		groupStage: n.executeGrouping, splitStage: n.executeSplit,
		claimStage: n.executeClaims, awardStage: executeAwards, renameStage: executeRenaming,
		labelStage: n.executeLabelling,
	}[attempt.Stage.Name](ctx, attempt)
}

func (n *cluster) executeLabelling(ctx context.Context, attempt *node.Attempt) error {
	added := column.NewBatch(n.writer.Inputs[1].Schema, []int{0})
	return n.writer.Write(ctx, attempt, func(sink *node.Sink) error {
		return n.label(ctx, attempt, n.writer.Uses(0), func(rows *column.Batch, _, labels *column.Vector) error {
			added.Reset()
			for added.Rows = 0; added.Rows < rows.Rows; added.Rows++ {
				appendID(added.Columns[0], labels.Text(added.Rows))
			}
			return sink.Add(rows.Rows, rows, added)
		})
	})
}

// label visits the records of a batch's first input, with their labels from its second. A record with none has its own id.
func (n *cluster) label(ctx context.Context, attempt *node.Attempt, columns []int, visit func(rows *column.Batch, ids, labels *column.Vector) error) error {
	known, err := loadLowest(ctx, attempt, 1)
	if err != nil {
		return err
	}
	encode, labels, used := n.records.uniqueEncoder(), column.NewVector(column.String), make([]bool, known.len())
	err = attempt.Read(ctx, n.records.schema, node.Union(columns, []int{n.records.position}), func(rows *column.Batch) error {
		ids, err := encode(rows)
		if err != nil {
			return err
		}
		labels.Reset(column.String)
		for row, number := range known.lookUp(ids) {
			if number < 0 {
				labels.AppendText(ids.Text(row))
			} else {
				labels.AppendText(known.values[number])
				used[number] = true
			}
		}
		return visit(rows, ids, labels)
	})
	if stray := slices.Index(used, false); err == nil && stray >= 0 {
		return fmt.Errorf("a pair in %q has the id %s, but no record of %q does", n.pairs.name, n.records.describe(known.id(int32(stray))), n.records.name)
	}
	return err
}
