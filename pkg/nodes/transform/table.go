// Package transform holds the node kinds that make one table from another with
// nothing but expressions.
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
