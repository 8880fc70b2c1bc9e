- name: tags
  about: 1M products with 400 bytes of attributes, 4 regex criteria, totals by tag
  groups: [suite, text, grouped-lookup]
  inputs: [products, criteria-4]
  sources: {tags: tags.csv, products: products.tsv}
  outputs: [{file: totals.csv, sorted: true}]
  duckdb: [in/criteria.sql, steps.sql]
  spark: [steps.sql]
  polars: tags_job

# Spark is left out, as too slow to wait for.
- name: tags-2000
  about: the tags job with 2,000 criteria
  groups: [suite, text, grouped-lookup]
  inputs: [products, criteria-2000]
  sources: {tags: tags.csv, products: products.tsv}
  outputs: [{file: totals.csv, sorted: true}]
  duckdb: [in/criteria.sql, steps.sql]
  polars: tags_job
  peer_runs: 1
  targets:
    - {of: local, peer: duckdb-query, speed_at_least: 10}
    - {of: local, peer: polars, speed_at_least: 10}
