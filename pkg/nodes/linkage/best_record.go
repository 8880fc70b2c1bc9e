package linkage

import (
	"bytes"
	"context"
	"fmt"
	"slices"

	"github.com/dustin/go-humanize"

	"github.com/runnel-etl/runnel/pkg/column"
	"github.com/runnel-etl/runnel/pkg/expression"
	"github.com/runnel-etl/runnel/pkg/node"
	"github.com/runnel-etl/runnel/pkg/script"
	"github.com/runnel-etl/runnel/pkg/table"
)

// BestRecord is the node kind that makes one record of each entity's.
var BestRecord = node.Define("best_record", "Writes a row for each entity, with each field taken from the record that has its best value.", buildBestRecord)

const (
	versionsSide  = "versions"
	suppliedField = "supplied"
	recordsField  = "records"
)

type bestRecordSettings struct {
	Entity   []script.Text           `key:"best_record" holds:"column" required:"true" single:"true" min:"1" doc:"The fields that identify an entity."`
	Prefer   []script.Text           `key:"prefer" holds:"column" single:"true" doc:"The order of an entity's records, as in updated(desc). A field takes the first value that is not null or blank."`
	Choose   script.Map[script.Text] `key:"choose" doc:"Other rules for some fields: most_common, longest, min, max, or an order of their own."`
	Together []fieldGroupSettings    `key:"together" doc:"Lists of fields that come from one record, such as the parts of an address. The first of each chooses it."`
}

type fieldGroupSettings struct {
	Fields []script.Text `key:"fields" holds:"column" required:"true" short:"true" min:"2" doc:"The fields."`
}

type bestRecord struct {
	schema column.Schema
	// order sorts by entity, then as preferred, and then by every field, so that no tie is left to the rows' order.
	entity, order column.Key
	// choices and leaders are by field. A field's leader is the one whose choice it follows, usually itself.
	choices []choice
	leaders []int
	writer  *node.TableWriter
}

func buildBestRecord(builder *node.Builder, settings *node.ProcessorSettings[bestRecordSettings]) node.Node {
	given, records := &settings.Processor, builder.Input(0, "r")
	schema := records.Schema
	n := &bestRecord{schema: schema, entity: builder.KeyList(given.Entity, schema).Unordered(), choices: make([]choice, len(schema)), leaders: schema.All()}
	n.order = slices.Concat(n.entity, builder.KeyList(given.Prefer, schema), node.KeyOf(schema, schema.All()))
	for _, group := range given.Together {
		n.setGroup(builder, group.Fields)
	}
	for _, entry := range given.Choose {
		if position := builder.Column(entry.Name, n.schema); position >= 0 {
			n.choices[position] = newChoice(builder, schema, position, entry.Value)
			if leader := n.leaders[position]; leader != position {
				builder.Errorf(entry.Name.Span, "%q comes together with %q, so it cannot have a rule of its own", entry.Name.Value, schema[leader].Name)
			}
		}
	}
	for _, name := range []string{suppliedField, recordsField} {
		if schema.Index(name) >= 0 {
			builder.Errorf(settings.Reader.Table.Span, "the table has a field %q, which this node adds", name).Hint = "rename it in the node before"
		}
	}
	n.writer = builder.TableWriter(&settings.Writer, records, expression.Input{Alias: "p", Schema: column.Schema{{Name: recordsField, Type: column.Int}}})
	builder.DeclareSide(versionsSide, n.versionsSchema())
	return n
}

func (n *bestRecord) setGroup(builder *node.Builder, names []script.Text) {
	leader := -1
	for _, name := range names {
		position := builder.Column(name, n.schema)
		if position < 0 {
			continue
		}
		if n.leaders[position] != position || slices.Index(n.leaders, position) != position || slices.Contains(n.leaders[position+1:], position) {
			builder.Errorf(name.Span, "%q is in two lists of fields that come together", name.Value)
		}
		if leader < 0 {
			leader = position
		}
		n.leaders[position] = leader
	}
}

func (n *bestRecord) versionsSchema() column.Schema {
	return slices.Concat(n.schema, column.Schema{{Name: suppliedField, Type: column.String}})
}

func (n *bestRecord) Plan(_ context.Context, planner *node.Planner) (*node.Output, error) {
	records := node.NewKeyed(planner.Inputs[0], n.entity, n.schema.All()...)
	batches, err := keyRanges(planner, 1, records)
	if err != nil {
		return nil, err
	}
	written, err := planner.RunStage(&node.Stage{Name: "choose values", Batches: batches, Rows: new(records.Table.Rows())})
	if err != nil {
		return nil, err
	}
	output, err := n.writer.Finish(planner, written)
	if err == nil {
		output.Sides = map[string]*table.Table{versionsSide: written.SideTable(n.versionsSchema())}
	}
	return output, err
}

func (n *bestRecord) Execute(ctx context.Context, attempt *node.Attempt) error {
	held, err := holdRows(ctx, attempt, n.schema, n.schema.All(), func(held *column.Batch) error {
		if held.Size() > holdingLimit(attempt) {
			return n.tooLarge(attempt, held)
		}
		return nil
	})
	if err != nil {
		return err
	}
	if slices.ContainsFunc(n.entity.NullRows(held, nil), func(word uint64) bool { return word != 0 }) {
		return fmt.Errorf("every record needs an entity, but a row has a null in %q", n.schema[n.entity[0].Column].Name)
	}
	order, entities := new(column.Sorter).Sort(n.order.NewEncoder().Encode(held)), n.entity.NewEncoder().Encode(held)
	return writeSide(ctx, attempt, n.versionsSchema(), func(versions *rowBuffer) error {
		return n.writer.Write(ctx, attempt, func(sink *node.Sink) error {
			m := n.newMerger(held, sink, versions)
			for len(order) > 0 {
				count := 1
				for count < len(order) && bytes.Equal(entities.Text(int(order[count])), entities.Text(int(order[0]))) {
					count++
				}
				if err := m.add(order[:count]); err != nil {
					return err
				}
				attempt.Result.Counts.Merged += int64(count - 1)
				order = order[count:]
			}
			return m.flush()
		})
	})
}

// tooLarge names the entity with the most of the held records.
func (n *bestRecord) tooLarge(attempt *node.Attempt, held *column.Batch) error {
	entities := node.NewKeySet(n.entity, int64(held.Rows), attempt.Storage.Sizing)
	firsts := entities.Add(held)
	sizes := make([]int, entities.Len())
	for _, number := range entities.Numbers() {
		sizes[number]++
	}
	most := slices.Max(sizes)
	return fmt.Errorf("at least %[2]d records have %[1]s, too many to merge in %[3]s: check the links that joined them, or raise --batch-bytes",
		n.entity.Describe(n.schema, held, int(firsts[slices.Index(sizes, most)])), most, humanize.IBytes(uint64(holdingLimit(attempt))))
}
