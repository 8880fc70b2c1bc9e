- name: group-few
  about: 5M items from CSV, totals for 100 groups
  groups: [suite, text]
  inputs: [orders]
  sources: {items: items.csv}
  outputs: [{file: totals.csv}]
  duckdb: [steps.sql]
  spark: [steps.sql]
  polars: group_few
