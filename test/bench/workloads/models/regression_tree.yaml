nodes:
  subscribers:
    r:
      urls: [in/subscribers.parquet]
      columns: {x0: float, x1: float, x2: float, x3: float, x4: float, x5: float, x6: float, x7: float, x8: float, x9: float, plan: string, region: string, spend: float}
  model:
    r: subscribers
    p: {decision_tree: {target: spend, max_depth: 5}}
  held_out:
    r: {urls: [in/held_out.parquet]}
  scored:
    r: held_out
    p: {score: model}
    w: {fields: {id: r.id, answer: p.prediction}}
  answers:
    r: scored
    w: {url_template: out/answers.parquet}
