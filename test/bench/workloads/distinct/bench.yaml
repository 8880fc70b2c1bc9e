- name: distinct
  about: 5M items from CSV, one whole row kept for each of 1.8M orders
  groups: [suite, text]
  inputs: [orders]
  sources: {items: items.csv}
  outputs: [{file: limits.csv}]
  duckdb: [steps.sql]
  spark: [spark.sql]
  polars: distinct
