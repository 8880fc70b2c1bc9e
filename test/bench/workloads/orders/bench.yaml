- name: orders
  about: 2M orders and 5M items from CSV, a grouped left lookup, CSV out
  groups: [suite, text, grouped-lookup]
  inputs: [orders]
  sources: {orders: orders.csv, items: items.csv}
  outputs: [{file: totals.csv}]
  duckdb: [steps.sql]
  spark: [steps.sql]
  polars: orders_csv
  targets:
    - {of: cluster, peer: duckdb-tables, time_at_most: 1}

- name: quoted
  about: the orders job with every cell quoted, and commas, quotes and line breaks in some
  groups: [suite, text, grouped-lookup]
  inputs: [orders-quoted]
  sources: {orders: orders.csv, items: items.csv}
  outputs: [{file: totals.csv}]
  duckdb: [steps.sql]
  spark: [steps.sql]
  polars: orders_csv

- name: skewed
  about: the orders job with a third of the items in one order, and a long tail
  groups: [suite, text, grouped-lookup]
  inputs: [orders-skewed]
  sources: {orders: orders.csv, items: items.csv}
  outputs: [{file: totals.csv}]
  duckdb: [steps.sql]
  spark: [steps.sql]
  polars: orders_csv

- name: traffic
  about: what a batch of the orders job moves through Cassandra
  driver: traffic
  inputs: [orders]
