- name: group-few
  about: 5M items from CSV, totals for 100 groups
  inputs: [orders]
  outputs: [{file: totals.csv}]
  duckdb: [steps.sql]
  targets:
    - {of: local, peer: duckdb-tables, time_at_most: 1}
