# Each contender loads only the columns that its query uses.

- name: tpch-q1
  about: TPC-H Q1 at scale factor 1, from CSV
  groups: [suite, text]
  inputs: [tpch]
  sources: {lineitem: lineitem.csv}
  outputs: [{file: totals.csv, sorted: true}]
  duckdb: [q1.sql]
  spark: [q1.sql]
  polars: tpch_q1
  run: [q1.yaml]

- name: tpch-q3
  about: TPC-H Q3 at scale factor 1, from CSV
  groups: [suite, text, grouped-lookup]
  inputs: [tpch]
  sources: {customer: customer.csv, purchases: orders.csv, lineitem: lineitem.csv}
  outputs: [{file: totals.csv, sorted: true}]
  duckdb: [q3.sql]
  spark: [q3.sql]
  polars: tpch_q3
  run: [q3.yaml]

- name: tpch-q6
  about: TPC-H Q6 at scale factor 1, from CSV
  groups: [suite, text]
  inputs: [tpch]
  sources: {lineitem: lineitem.csv}
  outputs: [{file: totals.csv, sorted: true}]
  duckdb: [q6.sql]
  spark: [q6.sql]
  polars: tpch_q6
  run: [q6.yaml]
