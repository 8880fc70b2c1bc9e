- name: union
  about: 2M orders and 5M items from CSV, appended by column name and then counted
  inputs: [orders]
  outputs: [{file: counts.csv}]
  duckdb: [steps.sql]
  targets:
    - {of: local, peer: duckdb-tables, time_at_most: 1}
