package linkage

import (
	"bytes"
	"context"

	"github.com/runnel-etl/runnel/pkg/column"
	"github.com/runnel-etl/runnel/pkg/node"
)

// Each cluster claims the earlier entity ids of its records, each id is awarded
// to one claim, and a cluster takes the lowest that it was awarded. One with no
// award keeps its label, which is its lowest record id.
//
// A claim is an arrow from the id to one of these ranks and then the cluster's
// label. The lowest wins, so no id goes to one cluster while it labels another.
const (
	earlierAndLabel byte = iota
	labelOnly
	earlierOnly
)

// carryIDs returns a label for every record.
func (n *cluster) carryIDs(planner *node.Planner, labels node.Keyed) (node.Keyed, error) {
	claimed, err := runByKey(planner, claimStage, n.records.keyed(planner), labels, n.previous.keyed(planner, n.previousEntity.position))
	if err != nil {
		return labels, err
	}
	awarded, err := runByKey(planner, awardStage, node.NewKeyed(claimed.SideTable(arrows.schema()), arrows.key(), 1))
	if err != nil {
		return labels, err
	}
	renamed, err := runByKey(planner, renameStage, arrows.keyed(claimed), arrows.keyed(awarded))
	if err != nil {
		return labels, err
	}
	return arrows.keyed(renamed), nil
}

func (n *cluster) loadPrevious(ctx context.Context, attempt *node.Attempt) (*lowest, error) {
	earlier, encodeID, encodeEntity := &lowest{numbering: newNumbering()}, n.previous.uniqueEncoder(), n.previousEntity.encoder()
	return earlier, scan(ctx, attempt, 2, n.previous.schema, node.Union([]int{n.previous.position, n.previousEntity.position}), func(rows *column.Batch) error {
		ids, err := encodeID(rows)
		if err != nil {
			return err
		}
		entities, err := encodeEntity(rows)
		if err == nil {
			earlier.offer(ids, entities)
		}
		return err
	})
}

// executeClaims writes an arrow from each label to each of its records, and the claims aside.
func (n *cluster) executeClaims(ctx context.Context, attempt *node.Attempt) error {
	earlier, err := n.loadPrevious(ctx, attempt)
	if err != nil {
		return err
	}
	var ranked []byte
	return writeSide(ctx, attempt, arrows.schema(), func(claims *rowBuffer) error {
		claim := func(id []byte, rank byte, label []byte) {
			ranked = append(append(ranked[:0], rank), label...)
			claims.addArrow(id, ranked)
		}
		return arrows.write(ctx, attempt, func(members *rowBuffer) error {
			return n.label(ctx, attempt, nil, func(_ *column.Batch, ids, labels *column.Vector) error {
				for row, number := range earlier.lookUp(ids) {
					id, label := ids.Text(row), labels.Text(row)
					if members.addArrow(label, id); bytes.Equal(id, label) {
						claim(label, labelOnly, label)
					}
					switch {
					case number < 0:
					case bytes.Equal(earlier.values[number], label):
						claim(label, earlierAndLabel, label)
					default:
						claim(earlier.values[number], earlierOnly, label)
					}
				}
				return members.err
			})
		})
	})
}

func executeAwards(ctx context.Context, attempt *node.Attempt) error {
	best, err := loadLowest(ctx, attempt, 0)
	if err != nil {
		return err
	}
	return arrows.write(ctx, attempt, func(awards *rowBuffer) error {
		for number, claim := range best.values {
			if claim[0] != labelOnly {
				awards.addArrow(claim[1:], best.id(int32(number)))
			}
		}
		return nil
	})
}

func executeRenaming(ctx context.Context, attempt *node.Attempt) error {
	awards, err := loadLowest(ctx, attempt, 1)
	if err != nil {
		return err
	}
	return arrows.write(ctx, attempt, func(out *rowBuffer) error {
		return arrows.scan(ctx, attempt, 0, func(members *column.Batch) error {
			for row, number := range awards.lookUp(members.Columns[0]) {
				label := members.Columns[0].Text(row)
				if number >= 0 {
					label = awards.values[number]
				}
				out.addArrow(members.Columns[1].Text(row), label)
			}
			return out.err
		})
	})
}
