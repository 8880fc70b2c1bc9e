- name: tags
  about: 1M products with 400 bytes of attributes, 4 regex criteria, totals by tag
  inputs: [products, criteria-4]
  outputs: [{file: totals.csv, sorted: true}]
  duckdb: [in/criteria.sql, steps.sql]

- name: tags-2000
  about: the tags job with 2,000 criteria
  inputs: [products, criteria-2000]
  outputs: [{file: totals.csv, sorted: true}]
  duckdb: [in/criteria.sql, steps.sql]
  peer_runs: 1
