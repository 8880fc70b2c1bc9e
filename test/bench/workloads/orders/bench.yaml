- name: orders
  about: 2M orders and 5M items from CSV, a grouped left lookup, CSV out
  inputs: [orders]
  outputs: [{file: totals.csv}]
  duckdb: [steps.sql]
  targets:
    - {of: local, peer: duckdb-tables, speed_at_least: 1.5}
    - {of: local, mebibytes_under: 700}
    - {of: cluster, peer: duckdb-tables, time_at_most: 1.5}
