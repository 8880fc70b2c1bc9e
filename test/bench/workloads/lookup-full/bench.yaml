- name: lookup-full
  about: 2M orders and 5M items from CSV, a full lookup with unmatched rows on both sides, CSV out
  groups: [nodes]
  inputs: [orders]
  sources: {orders: orders.csv, items: items.csv}
  outputs: [{file: pairs.csv}]
  duckdb: [steps.sql]
  targets:
    - {of: local, peer: duckdb-tables, time_at_most: 1}
