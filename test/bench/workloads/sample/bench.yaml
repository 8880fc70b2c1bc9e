- name: sample
  about: 5M items from CSV, a tenth of them drawn at random and counted
  groups: [nodes]
  inputs: [orders]
  sources: {items: items.csv}
  outputs: [{file: size.csv}]
  duckdb: [steps.sql]
  targets:
    - {of: local, peer: duckdb-tables, time_at_most: 1}
