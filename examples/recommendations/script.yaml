# Learns viewers' tastes from their ratings, measures the model on ratings that
# it has not seen and, if it is good enough, lists five films for each viewer.
#
#   go run ../../cmd/runnel run script.yaml
#   go run ../../cmd/runnel show quality
#
# The ratings are made up; `go run generate.go` writes them.

params:
  most_error: {type: float, default: 0.7, doc: "The largest RMSE, in stars, at which to recommend."}

nodes:
  ratings:
    r:
      urls: [in/ratings.csv]
      columns: {viewer: string, film: string, stars: int}

  halves:
    r: ratings
    p: {split: {test: 0.2, key: [viewer, film]}}

  tastes:
    r: halves.train
    p: {als: {user: viewer, item: film, rating: stars, rank: 5, regularization: 0.05}}

  predicted:
    r: halves.test
    p: {predict_rating: tastes}

  quality:
    r: predicted
    p: {evaluate: {actual: stars, predicted: prediction}}
    checks:
      - {name: better than the average, assert: w.r2 > 0}

  # It reads all the ratings, so that it leaves out the held-out films too.
  picks:
    r: ratings
    when: max(quality.rmse) <= {most_error}
    p: {recommend: {model: tastes, top: 5}}
    w: {add: {prediction: decimal2(p.prediction)}}

  report:
    r: picks
    w: {url_template: out/picks.csv, top: {order: "viewer,rank"}}
