// Package examples shows each built-in node kind at work. The examples appear
// in docs/nodes.md and run as tests; the engine does not use them.
package examples

import (
	"fmt"

	"github.com/runnel-etl/runnel/pkg/node"
)

// Attach returns a registry in which the built-in kinds have their examples.
func Attach(registry *node.Registry) *node.Registry {
	for name, examples := range byKind {
		if kind, found := registry.Kind(name); found {
			registry = registry.With(kind.WithExamples(examples...))
		}
	}
	return registry
}

type files = map[string]string

const (
	ordersFile = "id,customer,total\n1,ann,12.50\n2,bob,80.00\n3,ann,7.25\n4,,30.00\n"
	ordersNode = `nodes:
  orders:
    r: {urls: [orders.csv], columns: {id: int, customer: "string?", total: decimal2}}
`
)

// onOrders returns an example whose last node, result, reads the orders and has the given keys too.
func onOrders(title, keys, result string) node.Example {
	return node.Example{
		Title: title, Script: fmt.Sprintf("%s  result:\n    r: orders\n    %s\n", ordersNode, keys),
		Inputs: files{"orders.csv": ordersFile}, Tables: files{"result": result},
	}
}

// toDatabase returns an example that writes the orders to the database that a parameter names.
func toDatabase(title, writer string) node.Example {
	return node.Example{
		Title: title, NeedsServer: true, Inputs: files{"orders.csv": ordersFile},
		Script: "params: {database: {type: string}}\n" + ordersNode + "  save:\n    r: orders\n    w:\n      " + writer + "\n",
	}
}

var byKind = map[string][]node.Example{
	"file_table": {{
		Title: "Load several files, with a blank cell as null",
		Script: `params: {month: {default: "2026-10"}}
nodes:
  sales:
    r:
      urls: ["{month}/shop_*.csv"]
      columns: {day: date, amount: {from: Amount EUR, type: "decimal2?"}}
`,
		Inputs: files{"2026-10/shop_a.csv": "day,Amount EUR\n2026-10-01,5.5\n", "2026-10/shop_b.csv": "day,Amount EUR\n2026-10-02,\n"},
		Tables: files{"sales": "day,amount\n2026-10-01,5.50\n2026-10-02,\n"},
	}},
	"table_file": {{
		Title:  "Write the two largest orders",
		Script: ordersNode + "  report:\n    r: orders\n    w: {url_template: out/largest.csv, top: {order: total(desc), limit: 2}}\n",
		Inputs: files{"orders.csv": ordersFile},
		Files:  files{"out/largest.csv": "id,customer,total\n2,bob,80.00\n4,,30.00\n"},
	}},
	"table_table": {
		onOrders("Compute fields and filter", `w:
      fields: {who: "r.customer ?? 'guest'", gross: {expression: r.total * 1.19, type: decimal2}}
      having: w.gross > 10`, "who,gross\nann,14.88\nbob,95.20\nguest,35.70\n"),
		onOrders("Change some fields and keep the rest", `w: {drop: [customer], rename: {total: net}, add: {large: r.total > 25}}`,
			"id,net,large\n1,12.50,false\n2,80.00,true\n3,7.25,false\n4,30.00,true\n"),
	},
	"table_lookup_table": {{
		Title: "Add each order's city, if it has one",
		Script: ordersNode + `  customers:
    r: {urls: [customers.csv], columns: {name: string, city: string}}
  result:
    r: orders
    l: {table: customers, on: {customer: name}, expect: many_to_one}
    w: {fields: {id: r.id, city: l.city, known: l.matched}}
`,
		Inputs: files{"orders.csv": ordersFile, "customers.csv": "name,city\nann,Oslo\n"},
		Tables: files{"result": "id,city,known\n1,Oslo,true\n2,,false\n3,Oslo,true\n4,,false\n"},
	}},
	"distinct_table": {
		onOrders("Keep each customer's largest order", `p: {distinct: [customer], keep: total(desc)}`,
			"id,customer,total\n1,ann,12.50\n2,bob,80.00\n4,,30.00\n"),
	},
	"tag_and_denormalize": {
		onOrders("Tag by the first rule that holds", `p:
      tag: size
      first_match: [[large, r.total >= 50], [medium, r.total >= 10]]
      else: small`, "id,customer,total,size\n1,ann,12.50,medium\n2,bob,80.00,large\n3,ann,7.25,small\n4,,30.00,medium\n"),
	},
	"group_by": {
		onOrders("Total by customer", `p: {group_by: [customer]}
    w: {fields: {orders: count(), total: sum(r.total), range: max(r.total) - min(r.total)}}`,
			"customer,orders,total,range\nann,2,19.75,5.25\nbob,1,80.00,0.00\n,1,30.00,0.00\n"),
	},
	"window": {
		onOrders("Number each customer's orders, with a running total", `p:
      window: {nth: row_number(), so_far: running_sum(r.total)}
      partition_by: [customer]
      order_by: [id]`, "id,customer,total,nth,so_far\n1,ann,12.50,1,12.50\n3,ann,7.25,2,19.75\n2,bob,80.00,1,80.00\n4,,30.00,1,30.00\n"),
	},
	"sample": {
		onOrders("Pick two orders, the same each time", `p: {sample: {count: 2, seed: 7}}`, "id,customer,total\n1,ann,12.50\n4,,30.00\n"),
	},
	"union": {{
		Title: "Put two tables together",
		Script: ordersNode + `  refunds:
    r: {urls: [refunds.csv], columns: {id: int, total: decimal2}}
  result:
    r: {tables: [orders, refunds], source: kind}
    w: {having: w.id == 2}
`,
		Inputs: files{"orders.csv": ordersFile, "refunds.csv": "id,total\n2,-20.00\n"},
		Tables: files{"result": "id,customer,total,kind\n2,bob,80.00,orders\n2,,-20.00,refunds\n"},
	}},
	"summary":        summaryExamples,
	"correlation":    correlationExamples,
	"split_rows":     splitExamples,
	"fill":           fillExamples,
	"evaluate":       evaluateExamples,
	"als":            alsExamples,
	"predict_rating": predictRatingExamples,
	"recommend":      recommendExamples,

	"linear_regression":   linearExamples,
	"logistic_regression": logisticExamples,
	"decision_tree":       treeExamples,
	"k_means":             kMeansExamples,
	"score":               scoreExamples,

	"kafka_table": {{
		Title: "Append a topic's new messages to a dataset", NeedsServer: true,
		Script: `params: {broker: {type: string}, topic: {type: string}}
nodes:
  readings:
    r:
      kafka: {url: "{broker}", topic: "{topic}"}
      columns: {vehicle: string, speed: {type: float, from: gps.speed}}
      offset: offset
      rejects: {max: 100}
  keep:
    r: readings
    w: {dataset: readings}
`,
		Tables: files{"readings": "vehicle,speed,offset\nv1,52.5,0\nv2,0,1\n"},
	}},
	"link":            linkExamples,
	"cluster":         clusterExamples,
	"best_record":     bestRecordExamples,
	"dataset_table":   datasetReaderExamples,
	"table_dataset":   datasetWriterExamples,
	"compact_dataset": compactorExamples,
	"postgres_table": {{
		Title: "Load the result of a query", NeedsServer: true,
		Script: `params: {database: {type: string}, least: {default: 2}}
nodes:
  squares:
    r:
      postgres:
        url: "{database}"
        query: SELECT n, (n * n)::numeric(9, 2) AS square FROM generate_series(1, 3) AS n WHERE n >= {least}
`,
		Tables: files{"squares": "n,square\n2,4.00\n3,9.00\n"},
	}},
	"table_postgres":  {toDatabase("Replace the rows of a table", `postgres: {url: "{database}", table: orders, mode: replace, key: id}`)},
	"table_cassandra": {toDatabase("Upsert rows by their key", `cassandra: {url: "{database}", table: orders, key: id}`)},
	"py_calc": {{
		Title: "Call a Python function",
		Script: ordersNode + `  result:
    r: orders
    p:
      python_code_urls: [codes.py]
      calculated_fields: {code: {expression: order_code(r.id), type: string}}
    w: {fields: {id: r.id, code: p.code}}
`,
		Inputs: files{"orders.csv": ordersFile, "codes.py": "def order_code(number: int) -> str:\n    return f\"A-{number:03}\"\n"},
		Tables: files{"result": "id,code\n1,A-001\n2,A-002\n3,A-003\n4,A-004\n"},
	}},
}
