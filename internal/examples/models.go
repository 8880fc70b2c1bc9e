package examples

import "github.com/runnel-etl/runnel/pkg/node"

// onFlats returns an example in which the node model learns from some flats, and the node result has the given keys.
func onFlats(title, training, keys, result string) []node.Example {
	return []node.Example{{
		Title: title,
		Script: `nodes:
  flats:
    r: {urls: [flats.csv], columns: {area: int, city: string, rent: decimal2, let: bool}}
  model:
    r: flats
    p: ` + training + `
  result:
    ` + keys + "\n",
		Inputs: files{"flats.csv": "area,city,rent,let\n30,Oslo,900,true\n40,Rome,700,true\n80,Oslo,1900,false\n90,Rome,1700,false\n"},
		Tables: files{"result": result},
	}}
}

var (
	linearExamples = onFlats("See what adds to the rent", "{linear_regression: {target: rent, features: [area, city]}}",
		"r: model\n    w:\n      fields: {part: r.part, name: r.name, category: r.category, value: decimal2(r.value)}\n      having: w.part in [\"intercept\", \"coefficient\"]",
		"part,name,category,value\nintercept,,,100.00\ncoefficient,area,,20.00\ncoefficient,city,Oslo,200.00\ncoefficient,city,Rome,-200.00\n")

	logisticExamples = onFlats("Estimate the chance that a flat is let", "{logistic_regression: {target: let, features: [rent], l2: 0.1}}",
		"r: flats\n    p: {score: model}\n    w: {fields: {rent: r.rent, chance: decimal2(p.probability)}}",
		"rent,chance\n900.00,0.89\n700.00,0.96\n1900.00,0.04\n1700.00,0.11\n")

	treeExamples = onFlats("Read a tree's conditions", "{decision_tree: {target: let, features: [city, rent], max_depth: 3}}",
		"r: model\n    w: {fields: {condition: r.condition, rows: r.rows, class: r.class}, having: w.condition != \"\"}",
		"condition,rows,class\nrent <= 1300,2,true\nrent > 1300,2,false\n")

	kMeansExamples = onFlats("Group the flats by size and rent", "{k_means: {clusters: 2, features: [area, rent]}}",
		"r: flats\n    p: {score: model}\n    w: {fields: {area: r.area, cluster: p.cluster}}",
		"area,cluster\n30,1\n40,1\n80,2\n90,2\n")

	scoreExamples = onFlats("Compare each rent with a model's", "{linear_regression: {target: rent, features: [area]}}",
		"r: flats\n    p: {score: {model: model, missing: blank}}\n    w: {fields: {rent: r.rent, fair: decimal2(p.prediction)}}",
		"rent,fair\n900.00,746.15\n700.00,930.77\n1900.00,1669.23\n1700.00,1853.85\n")
)
