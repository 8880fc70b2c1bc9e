package statistics

import (
	"slices"

	"github.com/runnel-etl/runnel/pkg/column"
	"github.com/runnel-etl/runnel/pkg/node"
	"github.com/runnel-etl/runnel/pkg/script"
)

// listedColumns returns the position of each name, as find gives it, without those that are mistakes.
func listedColumns(builder *node.Builder, names []script.Text, schema column.Schema, find func(*node.Builder, script.Text, column.Schema) int) (positions []int) {
	for _, name := range names {
		if position := find(builder, name, schema); slices.Contains(positions, position) {
			builder.Errorf(name.Span, "%q is listed twice", name.Value)
		} else if position >= 0 {
			positions = append(positions, position)
		}
	}
	return positions
}
