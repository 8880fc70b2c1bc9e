# Each format is read into a table, and written from a table that was read from Parquet.

- name: ndjson
  about: 5M items from NDJSON, summed up
  groups: [suite, text]
  inputs: [items-ndjson]
  sources: {items: items.ndjson}
  outputs: [{file: totals.csv}]
  duckdb: [load.sql, totals.sql]
  spark: [load.sql, totals.sql]
  polars: item_totals
  run: [read.yaml, --set, file=items.ndjson]

- name: gzip
  about: 5M items from gzip CSV, summed up
  groups: [suite, text]
  inputs: [items-gzip]
  sources: {items: items.csv.gz}
  outputs: [{file: totals.csv}]
  duckdb: [load.sql, totals.sql]
  spark: [load.sql, totals.sql]
  polars: item_totals
  run: [read.yaml, --set, file=items.csv.gz]

- name: small-files
  about: 5M items from 2,000 CSV files, summed up
  groups: [suite, text]
  inputs: [items-files]
  sources: {items: "items-*.csv"}
  outputs: [{file: totals.csv}]
  duckdb: [load.sql, totals.sql]
  spark: [load.sql, totals.sql]
  polars: item_totals
  run: [read.yaml, --set, "file=items-*.csv"]

- name: read-csv
  about: 5M items from CSV, summed up
  groups: [formats]
  inputs: [orders]
  sources: {items: items.csv}
  outputs: [{file: totals.csv}]
  duckdb: [load.sql, totals.sql]
  polars: item_totals
  run: [read.yaml, --set, file=items.csv]

- name: read-zstd
  about: 5M items from zstd CSV, summed up
  groups: [formats]
  inputs: [items-zstd]
  sources: {items: items.csv.zst}
  outputs: [{file: totals.csv}]
  duckdb: [load.sql, totals.sql]
  polars: item_totals
  run: [read.yaml, --set, file=items.csv.zst]

- name: read-parquet
  about: 5M items from Parquet, summed up
  groups: [formats]
  inputs: [orders-parquet]
  sources: {items: items.parquet}
  outputs: [{file: totals.csv}]
  duckdb: [load.sql, totals.sql]
  polars: item_totals
  run: [read.yaml, --set, file=items.parquet]

- name: write-csv
  about: 5M items from Parquet to CSV
  groups: [formats]
  inputs: [orders-parquet]
  sources: {items: items.parquet}
  outputs: [{file: items.csv}]
  duckdb: [load.sql, write-csv.sql]
  run: [write.yaml, --set, file=items.csv]

- name: write-gzip
  about: 5M items from Parquet to gzip CSV
  groups: [formats]
  inputs: [orders-parquet]
  sources: {items: items.parquet}
  outputs: [{file: items.csv.gz}]
  duckdb: [load.sql, write-gzip.sql]
  run: [write.yaml, --set, file=items.csv.gz]

- name: write-zstd
  about: 5M items from Parquet to zstd CSV
  groups: [formats]
  inputs: [orders-parquet]
  sources: {items: items.parquet}
  outputs: [{file: items.csv.zst}]
  duckdb: [load.sql, write-zstd.sql]
  run: [write.yaml, --set, file=items.csv.zst]

- name: write-ndjson
  about: 5M items from Parquet to NDJSON
  groups: [formats]
  inputs: [orders-parquet]
  sources: {items: items.parquet}
  outputs: [{file: items.ndjson}]
  duckdb: [load.sql, write-ndjson.sql]
  run: [write.yaml, --set, file=items.ndjson]

- name: write-parquet
  about: 5M items from Parquet to Parquet
  groups: [formats]
  inputs: [orders-parquet]
  sources: {items: items.parquet}
  outputs: [{file: items.parquet}]
  duckdb: [load.sql, write-parquet.sql]
  run: [write.yaml, --set, file=items.parquet]
