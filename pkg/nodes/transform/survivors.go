package transform

import (
	"bytes"
	"context"
	"fmt"
	"slices"

	"github.com/runnel-etl/runnel/pkg/column"
	"github.com/runnel-etl/runnel/pkg/node"
)

// chooser is shown a batch's rows in turn, and returns those to keep, lent until its next call.
type chooser func(rows *column.Batch) ([]int32, error)

// newChooser reads the batch's rows once beforehand unless the first of each
// key is kept. It holds a little for each key, and nothing for each row.
func (n *distinct) newChooser(ctx context.Context, attempt *node.Attempt) (chooser, error) {
	keys, agreed := node.NewKeySet(n.key, attempt.Batch.Inputs[0].Rows(), attempt.Storage.Sizing), n.newAgreement()
	firsts := func(rows *column.Batch) ([]int32, error) {
		fresh := keys.Add(rows)
		return fresh, agreed.check(rows, fresh, keys.Numbers())
	}
	if !n.keepLast && n.order == nil {
		return firsts, nil
	}
	best := survivors{}
	if n.order != nil {
		best.encoder = n.order.NewEncoder()
	}
	columns := node.Union(n.key.Columns(), n.order.Columns(), n.mustAgree.Columns())
	err := attempt.Scan(ctx, n.schema, columns, attempt.Batch.Inputs[0], func(rows *column.Batch) error {
		_, err := firsts(rows)
		best.add(rows, keys.Numbers())
		return err
	})
	return best.chooser(), err
}

// survivors finds each key's last row or, given an encoder, the first in its order.
type survivors struct {
	encoder *column.KeyEncoder
	// places counts, for each key, the rows before its survivor. ranks holds that row's encoded order.
	places []int64
	ranks  [][]byte
	seen   int64
}

func (s *survivors) add(rows *column.Batch, keys []int32) {
	var ranks *column.Vector
	if s.encoder != nil {
		ranks = s.encoder.Encode(rows)
	}
	for row, key := range keys {
		fresh := int(key) == len(s.places)
		if fresh {
			s.places = append(s.places, 0)
		}
		switch {
		case ranks == nil:
		case fresh:
			s.ranks = append(s.ranks, bytes.Clone(ranks.Text(row)))
		case bytes.Compare(ranks.Text(row), s.ranks[key]) < 0:
			s.ranks[key] = append(s.ranks[key][:0], ranks.Text(row)...)
		default:
			continue
		}
		s.places[key] = s.seen + int64(row)
	}
	s.seen += int64(rows.Rows)
}

func (s *survivors) chooser() chooser {
	places := s.places
	slices.Sort(places)
	var start int64
	var chosen []int32
	return func(rows *column.Batch) ([]int32, error) {
		for chosen = chosen[:0]; len(places) > 0 && places[0] < start+int64(rows.Rows); places = places[1:] {
			chosen = append(chosen, int32(places[0]-start))
		}
		start += int64(rows.Rows)
		return chosen, nil
	}
}

// agreement compares each row with the first of its key, in the fields of must_agree.
type agreement struct {
	*distinct
	firsts, expected *column.Batch
	// Comparing encoded values makes equal mean here what it means in a key.
	encoders [][2]*column.KeyEncoder
}

func (n *distinct) newAgreement() *agreement {
	a := &agreement{distinct: n, firsts: column.NewBatch(n.schema, n.mustAgree.Columns()), expected: new(column.Batch)}
	for _, field := range n.mustAgree {
		a.encoders = append(a.encoders, [2]*column.KeyEncoder{column.Key{field}.NewEncoder(), column.Key{field}.NewEncoder()})
	}
	return a
}

func (a *agreement) check(rows *column.Batch, fresh, keys []int32) error {
	if a.firsts.AppendRows(rows, fresh); len(fresh) == rows.Rows {
		return nil
	}
	a.expected.Gather(a.firsts, keys)
	for i, field := range a.mustAgree {
		expected, found := a.encoders[i][0].Encode(a.expected), a.encoders[i][1].Encode(rows)
		for row := range rows.Rows {
			if !bytes.Equal(expected.Text(row), found.Text(row)) {
				return fmt.Errorf("must_agree: the rows with %s differ in %q: one has %s and another %s",
					a.key.Describe(a.schema, rows, row), a.schema[field.Column].Name,
					a.expected.Columns[field.Column].Describe(row), rows.Columns[field.Column].Describe(row))
			}
		}
	}
	return nil
}
