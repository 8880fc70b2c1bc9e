- name: union
  about: 2M orders and 5M items from CSV, appended by column name and then counted
  groups: [nodes]
  inputs: [orders]
  sources: {orders: orders.csv, items: items.csv}
  outputs: [{file: counts.csv}]
  duckdb: [steps.sql]
  targets:
    - {of: local, peer: duckdb-tables, time_at_most: 1}
