- name: parquet
  about: the orders job from Parquet to Parquet, with Snappy
  inputs: [orders-parquet]
  outputs: [{file: totals.parquet}]
  duckdb: [steps.sql]
  targets:
    - {of: local, peer: duckdb-tables, time_at_most: 1}
