- name: parquet
  about: the orders job from Parquet to Parquet, with Snappy
  groups: [suite]
  inputs: [orders-parquet]
  sources: {orders: orders.parquet, items: items.parquet}
  outputs: [{file: totals.parquet}]
  duckdb: [steps.sql]
  spark: [steps.sql]
  polars: orders_parquet
