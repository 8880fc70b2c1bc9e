- name: lookup-anti
  about: 2M orders and 5M items from CSV, the orders that have no item
  groups: [nodes]
  inputs: [orders]
  sources: {orders: orders.csv, items: items.csv}
  outputs: [{file: empty_orders.csv}]
  duckdb: [steps.sql]
  targets:
    - {of: local, peer: duckdb-tables, time_at_most: 1}
