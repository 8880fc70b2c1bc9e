- name: lookup-large
  about: 5M items from CSV, each given its customer from 2M orders, CSV out
  groups: [suite, text]
  inputs: [orders]
  sources: {orders: orders.csv, items: items.csv}
  outputs: [{file: pairs.csv}]
  duckdb: [steps.sql]
  spark: [steps.sql]
  polars: lookup_large
