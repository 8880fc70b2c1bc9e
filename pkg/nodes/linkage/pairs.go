package linkage

import (
	"context"
	"errors"

	"github.com/runnel-etl/runnel/pkg/column"
	"github.com/runnel-etl/runnel/pkg/node"
)

// heldRecords is a batch's prepared records, by block, side and id.
type heldRecords struct {
	*link
	rows *column.Batch
}

func (n *link) hold(ctx context.Context, attempt *node.Attempt) (*heldRecords, error) {
	schema := n.records.schema()
	rows, err := holdRows(ctx, attempt, schema, schema.All(), func(*column.Batch) error { return nil })
	if err != nil {
		return nil, err
	}
	key := node.KeyOf(schema, []int{blockColumn, sideColumn, recordIDColumn})
	// With each block's records side by side, comparing them stays in the processor's cache.
	order := new(column.Sorter).Sort(key.NewEncoder().Encode(rows))
	for position, values := range rows.Columns {
		rows.Columns[position] = column.NewVector(values.Type)
		rows.Columns[position].AppendRows(values, order)
	}
	return &heldRecords{link: n, rows: rows}, nil
}

// holdRows reads all of a batch's rows, and shows check those held so far.
func holdRows(ctx context.Context, attempt *node.Attempt, schema column.Schema, columns []int, check func(held *column.Batch) error) (*column.Batch, error) {
	held := column.NewBatch(schema, columns)
	return held, attempt.Read(ctx, schema, columns, func(rows *column.Batch) error {
		if expected := int(attempt.Batch.Inputs[0].Rows()); held.Rows == 0 {
			held.Reserve(rows, min(expected+expected/16, holdingLimit(attempt)/(1+rows.Size()/rows.Rows)))
		}
		if held.Size()+rows.Size() > column.MaxVectorBytes {
			return errors.New("the records of one key take more than 2 GiB")
		}
		held.AppendRange(rows, 0, rows.Rows)
		return check(held)
	})
}

func (h *heldRecords) ints(position int) []int64 { return h.rows.Columns[position].Ints }

// eachPair visits the pairs of each block. The left record has the lower id, or is of the first table.
func (h *heldRecords) eachPair(attempt *node.Attempt, visit func(rule int, left, right int32) error) error {
	blocks, sides, rules := h.ints(blockColumn), h.ints(sideColumn), h.ints(ruleColumn)
	for start, end := 0, 0; start < len(blocks); start = end {
		lefts := start
		for ; end < len(blocks) && blocks[end] == blocks[start]; end++ {
			if sides[end] == 0 {
				lefts++
			}
		}
		for left := start; left < lefts; left++ {
			right := lefts
			if len(h.tables) == 1 {
				right = left + 1
			}
			if end-right > column.BatchRows {
				attempt.Progress(0)
			}
			for ; right < end; right++ {
				if err := visit(int(rules[start]), int32(left), int32(right)); err != nil {
					return err
				}
			}
		}
	}
	return nil
}

// foundEarlier reports whether two records share a block under a rule before this one, which then scores them.
func (h *heldRecords) foundEarlier(rule int, left, right int32) bool {
	for _, blocks := range h.rows.Columns[h.firstBlockColumn():][:rule] {
		if block := blocks.Ints[left]; block == blocks.Ints[right] && block != noBlock {
			return true
		}
	}
	return false
}

// eachRandomPair visits up to that many different pairs of a sample, which is in random order.
func (h *heldRecords) eachRandomPair(count int, visit func(left, right int32) error) error {
	var bySide [2][]int32
	for row, side := range h.ints(sideColumn) {
		bySide[side] = append(bySide[side], int32(row))
	}
	lefts, rights := bySide[0], bySide[len(h.tables)-1]
	for i, left := range lefts {
		partners := min(count/len(lefts), len(rights))
		if len(h.tables) == 1 {
			partners = min(partners, len(rights)-i-1)
		} else {
			i *= partners
		}
		for step := range partners {
			if err := visit(left, rights[(i+1+step)%len(rights)]); err != nil {
				return err
			}
		}
	}
	return nil
}

// pairList gathers pairs of held records, to be compared some thousands at a time.
type pairList struct{ left, right []int32 }

func (p *pairList) add(left, right int32) (full bool) {
	p.left, p.right = append(p.left, left), append(p.right, right)
	return len(p.left) == column.BatchRows
}

func (p *pairList) truncate(count int) { p.left, p.right = p.left[:count], p.right[:count] }
