- name: group-many
  about: 20M payments from CSV, totals for 10M accounts, CSV out
  groups: [suite, text]
  inputs: [payments]
  sources: {payments: payments.csv}
  outputs: [{file: totals.csv}]
  duckdb: [steps.sql]
  spark: [steps.sql]
  polars: group_many
