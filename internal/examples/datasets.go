package examples

import "github.com/runnel-etl/runnel/pkg/node"

var (
	datasetWriterExamples = []node.Example{{
		Title: "Replace one month, with an index for queries", NeedsServer: true, Inputs: files{"orders.csv": ordersFile},
		Script: `params: {month: {default: "2026-10"}}
` + ordersNode + `  keep:
    r: orders
    w: {dataset: {name: orders, period: "{month}", indexes: {by_customer: [customer, id]}}}
`,
	}}
	datasetReaderExamples = []node.Example{{
		Title: "Take each order into another dataset, once", NeedsServer: true,
		Script: `nodes:
  large:
    r: {dataset: {name: orders, new: true}}
    w: {having: w.total > 20}
  keep:
    r: large
    w: {dataset: large_orders}
`,
		Tables: files{"large": "id,customer,total\n2,bob,80.00\n4,,30.00\n"},
	}}
	compactorExamples = []node.Example{{
		Title: "Merge small parts", NeedsServer: true, Script: "nodes:\n  tidy:\n    p: {compact: orders}\n",
	}}
)
