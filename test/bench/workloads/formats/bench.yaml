# Each format is read into a table, and written from a table that was read from Parquet.

- name: read-csv
  about: 5M items from CSV, summed up
  inputs: [orders]
  run: [read.yaml, --set, file=items.csv]
  outputs: [{file: totals.csv}]
  duckdb: [columns.sql, read-csv.sql, totals.sql]
  targets: &even [{of: local, peer: duckdb-tables, time_at_most: 1}]

- name: write-csv
  about: 5M items from Parquet to CSV
  inputs: [orders-parquet]
  run: [write.yaml, --set, file=items.csv]
  outputs: [{file: items.csv}]
  duckdb: [read-parquet.sql, write-csv.sql]
  targets: *even

- name: read-gzip
  about: 5M items from gzip CSV, summed up
  inputs: [items-gzip]
  run: [read.yaml, --set, file=items.csv.gz]
  outputs: [{file: totals.csv}]
  duckdb: [columns.sql, read-gzip.sql, totals.sql]
  targets: *even

- name: write-gzip
  about: 5M items from Parquet to gzip CSV
  inputs: [orders-parquet]
  run: [write.yaml, --set, file=items.csv.gz]
  outputs: [{file: items.csv.gz}]
  duckdb: [read-parquet.sql, write-gzip.sql]
  targets: *even

- name: read-zstd
  about: 5M items from zstd CSV, summed up
  inputs: [items-zstd]
  run: [read.yaml, --set, file=items.csv.zst]
  outputs: [{file: totals.csv}]
  duckdb: [columns.sql, read-zstd.sql, totals.sql]
  targets: *even

- name: write-zstd
  about: 5M items from Parquet to zstd CSV
  inputs: [orders-parquet]
  run: [write.yaml, --set, file=items.csv.zst]
  outputs: [{file: items.csv.zst}]
  duckdb: [read-parquet.sql, write-zstd.sql]
  targets: *even

- name: read-ndjson
  about: 5M items from NDJSON, summed up
  inputs: [items-ndjson]
  run: [read.yaml, --set, file=items.ndjson]
  outputs: [{file: totals.csv}]
  duckdb: [columns.sql, read-ndjson.sql, totals.sql]
  targets: *even

- name: write-ndjson
  about: 5M items from Parquet to NDJSON
  inputs: [orders-parquet]
  run: [write.yaml, --set, file=items.ndjson]
  outputs: [{file: items.ndjson}]
  duckdb: [read-parquet.sql, write-ndjson.sql]
  targets: *even

- name: read-parquet
  about: 5M items from Parquet, summed up
  inputs: [orders-parquet]
  run: [read.yaml, --set, file=items.parquet]
  outputs: [{file: totals.csv}]
  duckdb: [columns.sql, read-parquet.sql, totals.sql]
  targets: *even

- name: write-parquet
  about: 5M items from Parquet to Parquet
  inputs: [orders-parquet]
  run: [write.yaml, --set, file=items.parquet]
  outputs: [{file: items.parquet}]
  duckdb: [read-parquet.sql, write-parquet.sql]
  targets: *even
