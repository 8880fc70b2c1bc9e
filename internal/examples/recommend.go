package examples

import "github.com/runnel-etl/runnel/pkg/node"

// onRatings returns an example whose last node, result, follows a model of ratings and has the given keys.
func onRatings(title, keys, result string) []node.Example {
	return []node.Example{{
		Title: title,
		Script: `nodes:
  ratings:
    r: {urls: [ratings.csv], columns: {viewer: string, film: string, stars: int}}
  tastes:
    r: ratings
    p: {als: {user: viewer, item: film, rating: stars, rank: 1}}
  result:
    ` + keys + "\n",
		Inputs: files{"ratings.csv": "viewer,film,stars\nann,Up,5\nann,Jaws,2\nann,Heat,4\nbob,Up,5\n"},
		Tables: files{"result": result},
	}}
}

var (
	alsExamples = onRatings("Train a model, which is a table", "r: tastes\n    w: {add: {factor_1: decimal2(r.factor_1)}}",
		"viewer,film,ratings,factor_1\nann,,3,1.61\nbob,,1,1.62\n,Up,2,3.05\n,Jaws,1,1.23\n,Heat,1,2.45\n")
	predictRatingExamples = onRatings("Predict the rating of each row", "r: ratings\n    p: {predict_rating: tastes}\n    w: {add: {prediction: decimal2(p.prediction)}}",
		"viewer,film,stars,prediction\nann,Up,5,4.90\nann,Jaws,2,1.97\nann,Heat,4,3.94\nbob,Up,5,4.95\n")
	recommendExamples = onRatings("List what each viewer has yet to see", "r: ratings\n    p: {recommend: {model: tastes, top: 2}}\n    w: {drop: [prediction]}",
		"viewer,film,rank\nbob,Heat,1\nbob,Jaws,2\n")
)
