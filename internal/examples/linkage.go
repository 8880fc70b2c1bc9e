package examples

import "github.com/runnel-etl/runnel/pkg/node"

var (
	linkExamples = []node.Example{{
		Title: "Find the people who are listed twice",
		Script: `nodes:
  people:
    r: {urls: [people.csv], columns: {id: int, name: string, born: date, phone: "string?"}}
  pairs:
    r: people
    p:
      id: id
      block_on: [born, phone, strings.Soundex(r.name)]
      compare: {name: name, born: date, phone: code}
    w: {fields: {left_id: p.left_id, right_id: p.right_id, match: p.match, name: p.name_level}}
`,
		Inputs: files{"people.csv": `id,name,born,phone
1,Zoë Lee,1980-02-03,5550143
2,Omar Haddad,1975-11-30,7712908
3,ZOE LEE,1980-02-03,5550143
4,Ines Costa,1992-06-17,
5,Omar Hadad,1975-11-30,7712908
6,Piet Smit,1968-09-21,3094411
`},
		Tables: files{"pairs": "left_id,right_id,match,name\n1,3,true,exact\n2,5,true,close\n"},
	}}

	clusterExamples = []node.Example{{
		Title: "Give the records of one customer one id",
		Script: ordersNode + `  pairs:
    r: {urls: [pairs.csv], columns: {left_id: int, right_id: int}}
  result:
    r: orders
    p: {cluster: pairs, id: id}
`,
		Inputs: files{"orders.csv": ordersFile, "pairs.csv": "left_id,right_id\n1,3\n3,4\n"},
		Tables: files{"result": "id,customer,total,entity\n1,ann,12.50,1\n2,bob,80.00,2\n3,ann,7.25,1\n4,,30.00,1\n"},
	}}

	bestRecordExamples = []node.Example{{
		Title: "Take the newest phone number and the longest name",
		Script: `nodes:
  people:
    r: {urls: [people.csv], columns: {entity: int, name: string, phone: "string?", updated: date}}
  best:
    r: people
    p: {best_record: entity, prefer: updated(desc), choose: {name: longest}}
`,
		Inputs: files{"people.csv": "entity,name,phone,updated\n1,Ann B. Lee,111,2024-01-05\n1,A. Lee,222,2025-03-01\n1,Ann Lee,,2026-07-09\n"},
		Tables: files{"best": "entity,name,phone,updated,records\n1,Ann B. Lee,222,2026-07-09,3\n"},
	}}
)
