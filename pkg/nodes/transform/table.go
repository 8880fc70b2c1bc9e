// Package transform holds the node kinds that compute one table's rows from
// another's, and that keep one row of each key.
//
// Computed rows keep their order. Which row of a key is kept depends on the
// input's order and the node's settings, never on the size of the batches.
package transform

import "github.com/runnel-etl/runnel/pkg/node"

// Table is the node kind that computes fields from each row, keeping their order.
var Table = node.Define("table_table", "Computes a table's fields from each row of another.",
	func(builder *node.Builder, settings *settings) node.Node {
		return node.RowWise(builder, &settings.Writer, nil)
	})

type settings struct {
	Reader node.TableReaderSettings `key:"r" required:"true"`
	Writer node.TableWriterSettings `key:"w" required:"true"`
}
