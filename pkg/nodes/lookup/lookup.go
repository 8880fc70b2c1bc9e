// Package lookup holds the node kind that joins each row of a table (the left,
// r in expressions) to the rows of another (the right, l) that share its key.
//
// A batch holds one side in a hash table and streams the other past it:
//
//	right side small   held whole, once per process; the left streams, and keeps its order
//	otherwise          a bounded share of the left is held; the right's rows of that key range stream
//	grouped            the left is held, and the right is aggregated as it streams
//
// The streamed side can be any size, so a crowded key costs no memory on either side.
package lookup

import (
	"context"
	"slices"
	"strings"

	"github.com/runnel-etl/runnel/pkg/column"
	"github.com/runnel-etl/runnel/pkg/expression"
	"github.com/runnel-etl/runnel/pkg/node"
	"github.com/runnel-etl/runnel/pkg/script"
)

// Kind is the node kind that joins two tables.
var Kind = node.Define("table_lookup_table", "Joins each row to the rows of an index that have its key, or aggregates them.", build)

// The positions of the two sides among the node's inputs.
const (
	left = iota
	right
)

type settings struct {
	Reader node.TableReaderSettings `key:"r" required:"true"`
	Lookup lookupSettings           `key:"l" required:"true"`
	Writer node.TableWriterSettings `key:"w" required:"true"`
}

type lookupSettings struct {
	Index          script.Text    `key:"index_name" required:"true" doc:"The index to look up. Its table's fields are l."`
	JoinOn         script.Text    `key:"join_on" required:"true" doc:"The fields of r that make the index's key, as in r.a,r.b."`
	JoinType       string         `key:"join_type" required:"true" choices:"inner,left" doc:"Whether a row with no match is dropped or kept."`
	Group          bool           `key:"group" doc:"Writes one row for each row of r, with aggregates over its matches."`
	Filter         script.Text    `key:"filter" doc:"A condition on l that a match must meet."`
	IndexBatchSize script.Ignored `key:"idx_read_batch_size"`
	RightBatchSize script.Ignored `key:"right_lookup_read_batch_size"`
}

type lookup struct {
	sides         [2]side
	filter        *expression.Expression
	grouped       bool
	keepUnmatched bool
	writer        *node.TableWriter
	broadcast     sharedIndex
}

// side is what the lookup needs of one input.
type side struct {
	expression.Input
	key column.Key
	// fields lists the columns that the table's fields read, apart from aggregates.
	fields []int
	// aggregated lists those that aggregates read.
	aggregated []int
	// columns lists all that are needed.
	columns []int
}

func build(builder *node.Builder, settings *settings) node.Node {
	n := &lookup{grouped: settings.Lookup.Group, keepUnmatched: settings.Lookup.JoinType == "left"}
	l, r := &n.sides[left], &n.sides[right]
	l.Input, r.Input = builder.Input(left, "r"), builder.Input(right, "l")
	r.key = builder.InputKey(right)
	l.key = joinKey(builder, settings.Lookup.JoinOn, l, r)
	n.filter = builder.Condition(settings.Lookup.Filter, builder.Scope(r.Input))
	if n.grouped {
		n.writer = builder.GroupWriter(&settings.Writer, l.Input, r.Input)
	} else {
		n.writer = builder.TableWriter(&settings.Writer, l.Input, r.Input)
	}
	for input := range n.sides {
		s := &n.sides[input]
		s.fields = n.writer.Uses(input)
		for _, aggregate := range n.writer.Aggregates {
			if aggregate != nil {
				s.aggregated = node.Union(s.aggregated, aggregate.Uses(input))
			}
		}
		s.columns = node.Union(s.key.Columns(), s.fields, s.aggregated)
	}
	if n.filter != nil {
		r.columns = node.Union(r.columns, n.filter.Uses(0))
	}
	return n
}

// joinKey returns the left side's key: the index's own, over the fields that join_on lists.
func joinKey(builder *node.Builder, joinOn script.Text, l, r *side) column.Key {
	if !joinOn.Present() || r.key == nil {
		return nil
	}
	fields := strings.Split(joinOn.Value, ",")
	if len(fields) != len(r.key) {
		builder.Errorf(joinOn.Span, "join_on lists %d fields, but the index has %d", len(fields), len(r.key))
		return nil
	}
	key, offset := slices.Clone(r.key), 0
	for i, source := range fields {
		text := script.Text{Value: source, Span: joinOn.Part(offset, len(source))}
		offset += len(source) + 1
		field := builder.Compile(text, builder.Scope(l.Input), column.Type{})
		if field == nil {
			continue
		}
		indexed := r.Schema[r.key[i].Column]
		_, position, bare := field.Column()
		if !bare {
			builder.Errorf(text.Span, "join_on takes only fields, as in r.a,r.b").Hint = "compute the key in the node before"
		} else if got := field.Type(); got != indexed.Type && got.Valid() && indexed.Type.Valid() {
			builder.Errorf(text.Span, "this field is %s, but the index's field %q is %s", got, indexed.Name, indexed.Type)
		}
		key[i].Column = position
	}
	return key
}

func (n *lookup) Execute(ctx context.Context, attempt *node.Attempt) error {
	return n.writer.Write(ctx, attempt, func(sink *node.Sink) error {
		join := n.newJoin(attempt, sink)
		switch {
		case n.grouped:
			return join.aggregate(ctx)
		case attempt.Stage.Name == broadcastStage:
			return join.streamLeft(ctx)
		default:
			return join.streamRight(ctx)
		}
	})
}
