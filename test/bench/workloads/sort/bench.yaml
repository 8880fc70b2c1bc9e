- name: sort
  about: 5M items from CSV, sorted by a string and a number, CSV out
  groups: [suite, text]
  inputs: [orders]
  sources: {items: items.csv}
  outputs: [{file: sorted.csv, sorted: true}]
  duckdb: [steps.sql]
  spark: [steps.sql]
  polars: sort
