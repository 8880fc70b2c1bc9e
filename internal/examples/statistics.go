package examples

import "github.com/runnel-etl/runnel/pkg/node"

var (
	summaryExamples = []node.Example{onOrders("Describe the totals", "p: {summary: {columns: [total], quantiles: [0.5, 0.9]}}\n    w: {drop: [stddev]}",
		"column,count,nulls,mean,min,max,p50,p90\ntotal,4,0,32.44,7.25,80.00,21.25,65.00\n")}

	correlationExamples = []node.Example{onOrders("Correlate the fields of numbers",
		"p: {correlation: {}}\n    w: {add: {correlation: decimal2(p.correlation)}}", "x,y,count,correlation\nid,total,4,-0.08\n")}

	splitExamples = []node.Example{{
		Title:  "Hold out some customers, with all their orders",
		Script: ordersNode + "  halves:\n    r: orders\n    p: {split: {test: 0.3, key: [customer], seed: 1}}\n  held_out: {r: halves.test}\n",
		Inputs: files{"orders.csv": ordersFile},
		Tables: files{"held_out": "id,customer,total\n2,bob,80.00\n"},
	}}

	fillExamples = []node.Example{{
		Title: "Fill ages with the median of each city, and names with a text",
		Script: `nodes:
  people:
    r: {urls: [people.csv], columns: {name: "string?", city: string, age: "int?"}}
  result:
    r: people
    p: {fill: {age: median, name: "'unknown'"}, partition_by: [city]}
`,
		Inputs: files{"people.csv": "name,city,age\nann,Oslo,30\nbob,Oslo,\n,Oslo,40\ndee,Rome,70\n"},
		Tables: files{"result": "name,city,age\nann,Oslo,30\nbob,Oslo,35\nunknown,Oslo,40\ndee,Rome,70\n"},
	}}

	evaluateExamples = []node.Example{{
		Title: "Measure probabilities, and fail unless they rank well",
		Script: `nodes:
  scored:
    r: {urls: [scored.csv], columns: {churned: bool, risk: float}}
  quality:
    r: scored
    p: {evaluate: {actual: churned, probability: risk}}
    w: {drop: [log_loss]}
    checks: [w.auc > 0.7]
`,
		Inputs: files{"scored.csv": "churned,risk\ntrue,0.9\nfalse,0.6\ntrue,0.4\nfalse,0.1\n"},
		Tables: files{"quality": "count,skipped,accuracy,precision,recall,f1,auc\n4,0,0.5,0.5,0.5,0.5,0.75\n"},
	}}
)
