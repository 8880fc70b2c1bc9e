// Package lookup holds the node kind that joins each row of a table (the left,
// r in expressions) to the rows of another (the right, l) that share its key.
// A key with a null in it matches nothing.
//
// A batch holds one side in a hash table and streams the other past it:
//
//	right side small   held whole, once per process; the left streams, and keeps its order
//	otherwise          a bounded share of the left is held; the right's rows of that key range stream
//	grouped            the left is held, and the right is aggregated as it streams
//
// The streamed side can be any size, so a crowded key costs no memory on either
// side. A row's matches are all seen by one batch only if that batch has all of
// the other side for its keys; where the right's rows need that, as in a full
// join or under expect, further batches hold the right and stream the left.
package lookup

import (
	"context"
	"encoding/json"
	"slices"

	"github.com/runnel-etl/runnel/pkg/column"
	"github.com/runnel-etl/runnel/pkg/expression"
	"github.com/runnel-etl/runnel/pkg/node"
	"github.com/runnel-etl/runnel/pkg/script"
)

// Kind is the node kind that joins two tables.
var Kind = node.Define("table_lookup_table", "Joins each row to the rows of another table that have its key, or aggregates them.", build)

// The positions of the two sides among the node's inputs.
const (
	left = iota
	right
)

// The types of join.
const (
	innerJoin = "inner"
	leftJoin  = "left"
	fullJoin  = "full"
	semiJoin  = "semi"
	antiJoin  = "anti"
)

type settings struct {
	Reader node.TableReaderSettings `key:"r" required:"true"`
	Lookup lookupSettings           `key:"l" required:"true"`
	Writer node.TableWriterSettings `key:"w" required:"true"`
}

type lookupSettings struct {
	Span           script.Span
	Table          script.Text    `key:"table" doc:"The table to look up. Its fields are l, and null where a row has no match."`
	On             *script.Value  `key:"on" holds:"column" doc:"With table: the key's fields, as a list of names or a mapping from those of r to those of l."`
	Index          script.Text    `key:"index_name" doc:"In place of table: the index to look up. A field that reads l takes its default where a row has no match."`
	JoinOn         script.Text    `key:"join_on" doc:"With index_name: the fields of r that make the index's key, as in r.a,r.b."`
	JoinType       script.Text    `key:"join_type" choices:"inner,left,full,semi,anti" doc:"Which rows are written. With table it is left unless given."`
	Expect         string         `key:"expect" choices:"one_to_one,many_to_one,one_to_many" doc:"Fails the node if a row has more matches than this allows."`
	Group          bool           `key:"group" doc:"Writes one row for each row of r, with aggregates over its matches."`
	Filter         script.Text    `key:"filter" holds:"expression" doc:"A condition on r and l that a match must meet."`
	IndexBatchSize script.Ignored `key:"idx_read_batch_size"`
	RightBatchSize script.Ignored `key:"right_lookup_read_batch_size"`
}

type lookup struct {
	sides    [2]side
	filter   *expression.Expression
	joinType string
	expect   string
	grouped  bool
	// nulls means that a missing row is nulls. Otherwise fields take their defaults.
	nulls     bool
	writer    *node.TableWriter
	broadcast sharedIndex
}

// side is what the lookup needs of one input.
type side struct {
	expression.Input
	table string
	key   column.Key
	// visible is the schema as the table's fields see it; see Padded.
	visible column.Schema
	// fields lists the visible columns that the table's fields read, apart from aggregates.
	fields []int
	// aggregated lists those that aggregates read.
	aggregated []int
	// matching lists the columns that decide a match, and columns all that are needed.
	matching, columns []int
}

func build(builder *node.Builder, settings *settings) node.Node {
	given := &settings.Lookup
	n := &lookup{expect: given.Expect, grouped: given.Group, nulls: given.Table.Value != ""}
	n.joinType = n.readJoinType(builder, given)
	l, r := &n.sides[left], &n.sides[right]
	l.Input, r.Input = builder.Input(left, "r"), builder.Input(right, "l")
	l.key, r.key = joinKeys(builder, given, l, r)
	n.filter = builder.Condition(given.Filter, builder.Scope(l.Input, r.Input))
	n.writer = n.buildWriter(builder, &settings.Writer)
	if builder.Failed() || l.Schema == nil || r.Schema == nil {
		return n
	}
	for input := range n.sides {
		n.sides[input].table = builder.Node.Inputs[input].Name()
		n.findColumns(input)
	}
	return n
}

func (n *lookup) readJoinType(builder *node.Builder, given *lookupSettings) string {
	joinType := given.JoinType
	switch {
	case joinType.Value == "" && n.nulls:
		return leftJoin
	case joinType.Value == "" && given.Index.Value != "" && !builder.Failed():
		builder.Errorf(given.Span, `"join_type" is missing`)
	case joinType.Value == fullJoin && !n.nulls:
		builder.Errorf(joinType.Span, `a full join needs "table" and "on" in place of "index_name" and "join_on"`)
	case n.grouped && joinType.Value != "" && joinType.Value != innerJoin && joinType.Value != leftJoin:
		builder.Errorf(joinType.Span, `with "group", the join is inner or left`)
	}
	return joinType.Value
}

// sifts reports whether the join only chooses among the left rows.
func (n *lookup) sifts() bool { return n.joinType == semiJoin || n.joinType == antiJoin }

func (n *lookup) findColumns(input int) {
	s := &n.sides[input]
	s.fields, s.matching = n.writer.Uses(input), s.key.Columns()
	s.aggregated = n.writer.AggregateUses(input)
	if n.filter != nil {
		s.matching = node.Union(s.matching, n.filter.Uses(input))
	}
	s.columns = s.stored(node.Union(s.matching, s.fields, s.aggregated))
}

// stored returns those of some visible columns that the table holds.
func (s *side) stored(columns []int) []int {
	return slices.DeleteFunc(slices.Clone(columns), func(position int) bool { return position >= len(s.Schema) })
}

func (n *lookup) Execute(ctx context.Context, attempt *node.Attempt) error {
	j := n.newJoin(attempt)
	if err := json.Unmarshal(attempt.Batch.Detail, &j.task); err != nil {
		return err
	}
	if attempt.Stage.Name == expectStage {
		return j.findExcess(ctx)
	}
	return n.writer.Write(ctx, attempt, func(sink *node.Sink) error {
		j.output = n.newOutput(sink)
		return attempt.InPieces(j.Held, func() error { return j.writeRows(ctx) })
	})
}

func (j *join) writeRows(ctx context.Context) error {
	switch {
	case j.Subject == right:
		return j.writeRightOnly(ctx)
	case j.sifts():
		return j.sift(ctx)
	case j.grouped:
		return j.aggregate(ctx)
	case j.Held == right:
		return j.streamLeft(ctx)
	default:
		return j.streamRight(ctx)
	}
}
