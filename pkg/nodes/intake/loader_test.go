package intake_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/runnel-etl/runnel/pkg/column"
	"github.com/runnel-etl/runnel/pkg/node"
	"github.com/runnel-etl/runnel/pkg/nodes/intake"
)

// Parquet's decimals come at the file's scale. Rounding them, or refusing one that is too large, is for Store.
func TestADefaultChangesNoOtherRow(t *testing.T) {
	for _, each := range []struct {
		scale uint8
		units int64
		want  string
	}{{4, 10049, "1.0049"}, {2, 150, "1.5"}, {0, 7, "7"}, {0, 99999999999999999, "99999999999999999"}} {
		read := column.NewVector(column.Type{Kind: column.KindDecimal, Scale: each.scale, Nullable: true})
		read.AppendInt(each.units)
		read.AppendNull()
		read.AppendInt(each.units)
		var got []string
		loader := intake.Loader{
			Columns: []intake.Column{{Field: column.Field{Name: "x", Type: column.Decimal2}, Default: "0.25"}}, Counts: new(node.Counts),
			Store: func(batch *column.Batch) error {
				for row := range batch.Rows {
					got = append(got, batch.Columns[0].Describe(row))
				}
				return nil
			},
		}
		require.NoError(t, loader.Add(&column.Batch{Rows: 3, Columns: []*column.Vector{read}}))
		require.Equal(t, []string{each.want, "0.25", each.want}, got)
		require.EqualValues(t, 1, loader.Defaulted)
	}
}
