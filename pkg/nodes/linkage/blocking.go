package linkage

import (
	"context"
	"fmt"
	"strings"

	"github.com/runnel-etl/runnel/pkg/column"
	"github.com/runnel-etl/runnel/pkg/node"
)

var blocksSchema = column.Schema{
	{Name: "rule", Type: column.String}, {Name: "records", Type: column.Int}, {Name: "blocks", Type: column.Int},
	{Name: "pairs", Type: column.Int}, {Name: "largest", Type: column.Int}, {Name: "skipped_blocks", Type: column.Int},
}

func (n *link) skippedSchema() column.Schema {
	return column.Schema{
		{Name: "rule", Type: column.String}, {Name: "key", Type: column.String},
		{Name: "records", Type: column.Int}, {Name: "id", Type: n.records[recordIDColumn].Type},
	}
}

func (n *link) formBlocks(planner *node.Planner, done *progress) (err error) {
	decisions := n.decisions.all(planner)
	if decisions.Rows() > maxDecisions {
		return fmt.Errorf("the table %q has %d decisions, and the limit is %d", n.decisions.name, decisions.Rows(), maxDecisions)
	}
	done.blocked, err = planner.RunStage(&node.Stage{
		Name: blockStage, Auxiliary: true, Rows: new(done.records()),
		Batches: node.WithInputs(n.recordBatches(planner, len(n.rules)), done.oversized, decisions),
	})
	if err != nil {
		return err
	}
	var pairs, blocks int64
	for _, found := range done.census {
		pairs, blocks = pairs+found.Pairs, blocks+found.Blocks
	}
	done.blocks, err = keyRanges(planner, 1+min(pairs/pairsPerBatch, blocks), n.records.keyed(done.blocked))
	return err
}

// oversize is the size of a block that is too large.
type oversize struct{ records, pairs int64 }

func (n *link) executeBlocking(ctx context.Context, attempt *node.Attempt, side int) error {
	oversized := map[int64]oversize{}
	err := tallies.scan(ctx, attempt, 1, func(rows *column.Batch) error {
		for row, block := range rows.Columns[0].Ints {
			oversized[block] = oversize{rows.Columns[2].Ints[row], rows.Columns[3].Ints[row]}
		}
		return nil
	})
	if err != nil {
		return err
	}
	decided, err := n.loadDecisions(ctx, attempt, 2)
	if err != nil {
		return err
	}
	p, named := n.newPreparer(side), decided.byRecord(side)
	return writeSide(ctx, attempt, n.skippedSchema(), func(skipped *rowBuffer) error {
		return n.records.write(ctx, attempt, func(copies *rowBuffer) error {
			return p.each(ctx, attempt, func() error {
				if err := p.leaveOut(oversized, skipped); err != nil {
					return err
				}
				p.copyToBlocks(copies)
				p.copyToDecisions(copies, named)
				return copies.err
			})
		})
	})
}

// leaveOut takes records out of the blocks that are too large, so that a later rule can still find their pairs.
func (p *preparer) leaveOut(oversized map[int64]oversize, skipped *rowBuffer) error {
	for rule := 0; rule < len(p.rules) && len(oversized) > 0; rule++ {
		for row, block := range p.blocks[rule].Ints {
			size, found := oversized[block]
			if !found {
				continue
			}
			if p.blocks[rule].Ints[row] = noBlock; size.pairs == 0 {
				continue
			}
			name, key := p.rules[rule].name, p.describeKey(rule, row)
			if !p.skips {
				return fmt.Errorf("the rule %q puts the %d records with %s in one block of %d pairs, and max_block is %d: "+
					"add a key to the rule, make such a value null, raise max_block, or set oversized: skip", name, size.records, key, size.pairs, p.maxBlock)
			}
			skipped.addValues(name, key, size.records, p.prepared.Columns[recordIDColumn].Value(row))
		}
	}
	return nil
}

func (p *preparer) describeKey(rule, row int) string {
	var values []string
	for _, key := range p.keys[rule] {
		values = append(values, key.values.Describe(row))
	}
	return strings.Join(values, ", ")
}

func (p *preparer) copyToBlocks(copies *rowBuffer) {
	members := make([]int32, 0, p.prepared.Rows)
	for rule, blocks := range p.blocks {
		members = members[:0]
		for row, block := range blocks.Ints {
			if block != noBlock {
				members = append(members, int32(row))
			}
		}
		copy(p.prepared.Columns[blockColumn].Ints, blocks.Ints)
		p.fill(ruleColumn, int64(rule))
		copies.addRows(p.prepared, members)
	}
}

// copyToDecisions makes a block of each decided pair, so that it is written even if no rule finds it.
func (p *preparer) copyToDecisions(copies *rowBuffer, named map[string][]int64) {
	if len(named) == 0 {
		return
	}
	p.fill(ruleColumn, int64(len(p.rules)))
	ids := p.tables[p.side].key().NewEncoder().Encode(p.input)
	for row := range p.prepared.Rows {
		for _, block := range named[ids.View(row)] {
			p.prepared.Columns[blockColumn].Ints[row] = block
			copies.addRows(p.prepared, []int32{int32(row)})
		}
	}
}
