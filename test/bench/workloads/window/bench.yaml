- name: window
  about: 5M items from CSV, a row number, lag and running sum within each of 20,000 sellers, CSV out
  groups: [nodes]
  inputs: [orders]
  sources: {items: items.csv}
  outputs: [{file: running.csv}]
  duckdb: [steps.sql]
  targets:
    - {of: local, peer: duckdb-tables, time_at_most: 1}
