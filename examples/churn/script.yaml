# Learns who left last year, measures the model on customers that it has not seen
# and, once someone approves it, lists the current customers who are likely to leave.
#
#   go run ../../cmd/runnel run script.yaml      # stops at the gate
#   go run ../../cmd/runnel show model
#   go run ../../cmd/runnel show quality
#   go run ../../cmd/runnel approve 1 approved
#
# The customers are made up; `go run generate.go` writes them.

params:
  least_auc: {type: float, default: 0.8, doc: "A model that ranks customers worse than this fails."}
  least_risk: {type: float, default: 0.7, doc: "The chance of leaving at which a customer gets a call."}

nodes:
  history:
    r:
      urls: [in/history.csv]
      columns: {customer: string, plan: string, months: int, fee: "decimal2?", complaints: int, autopay: bool, churned: bool}

  halves:
    r: history
    p: {split: {test: 0.25, key: customer}}

  # Customers with no fee on file are left out, and the run says how many.
  model:
    r: halves.train
    p:
      logistic_regression:
        target: churned
        features: [plan, months, fee, complaints, autopay]

  # A small tree says the same in rules that are easier to read.
  rules:
    r: halves.train
    p:
      decision_tree:
        target: churned
        features: [plan, months, fee, complaints, autopay]
        max_depth: 2

  tested:
    r: halves.test
    p: {score: {model: model, missing: blank}}

  quality:
    r: tested
    p: {evaluate: {actual: churned, probability: probability}}
    checks:
      - {name: ranks well enough, assert: "w.auc >= {least_auc}"}

  approved:
    r: model
    start_policy: manual
    review: {show: [quality, rules]}

  # Other scripts, and published queries, can score with this copy.
  keep:
    r: approved
    w: {dataset: {name: churn_model, mode: replace}}

  current:
    r:
      urls: [in/current.csv]
      columns: {customer: string, plan: string, months: int, fee: "decimal2?", complaints: int, autopay: bool}

  risks:
    r: current
    p: {score: {model: approved, missing: blank}}
    w:
      fields: {customer: r.customer, plan: r.plan, fee: r.fee, risk: decimal2(p.probability)}

  calls:
    r: risks
    w:
      url_template: out/calls.csv
      having: "w.risk >= {least_risk}"
      top: {order: "risk(desc),customer"}
