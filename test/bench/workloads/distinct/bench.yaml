- name: distinct
  about: 5M items from CSV, one whole row kept for each of 1.8M orders
  inputs: [orders]
  outputs: [{file: limits.csv}]
  duckdb: [steps.sql]
  targets:
    - {of: local, peer: duckdb-tables, time_at_most: 1}
