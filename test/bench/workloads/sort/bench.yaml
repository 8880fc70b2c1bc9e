- name: sort
  about: 5M items from CSV, sorted by a string and a number, CSV out
  inputs: [orders]
  outputs: [{file: sorted.csv, sorted: true}]
  duckdb: [steps.sql]
  targets:
    - {of: local, peer: duckdb-tables, time_at_most: 1}
