- name: towns
  about: 50 towns and 24M narrow sales from CSV with many nulls, a grouped left lookup on text that is not ASCII
  groups: [suite, text, grouped-lookup]
  inputs: [sales]
  sources: {towns: towns.csv, sales: sales.csv}
  outputs: [{file: totals.csv}]
  duckdb: [steps.sql]
  spark: [steps.sql]
  polars: towns_sold
