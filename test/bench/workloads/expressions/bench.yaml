- name: expressions
  about: 16M shipments from CSV, seven formulas on decimals, text and dates, then totals
  groups: [suite, text]
  inputs: [shipments-large]
  sources: {shipments: shipments.csv}
  outputs: [{file: totals.csv}]
  duckdb: [load.sql, duckdb.sql, totals.sql]
  spark: [load.sql, spark.sql, totals.sql]
  polars: expressions
