nodes:
  ratings:
    r: {urls: [in/ratings.csv], columns: {user: int, film: int, stars: int}}
  model:
    r: ratings
    p: {als: {user: user, item: film, rating: stars, rank: 10, iterations: 10, regularization: 0.1}}
  save:
    r: model
    w: {url_template: out/model.parquet}
