- name: baskets
  about: 2M orders and 5M items from CSV, each order's prices joined by string_agg and scored in Python
  groups: [suite, text, grouped-lookup]
  inputs: [orders]
  sources: {orders: orders.csv, items: items.csv}
  outputs: [{file: totals.csv}]
  duckdb: [steps.sql]
  spark: [steps.sql]
  polars: baskets_job
