- name: wide
  about: 600,000 rows of 300 columns from CSV, totals of 20 columns
  groups: [suite, text]
  inputs: [survey]
  sources: {survey: survey.csv}
  outputs: [{file: totals.csv}]
  duckdb: [steps.sql]
  spark: [steps.sql]
  polars: wide
