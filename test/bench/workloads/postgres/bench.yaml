- name: postgres-read
  about: 5M items from PostgreSQL, CSV out
  inputs: [orders]
  postgres: true
  setup: [psql.py, create, load, vacuum]
  run: [read.yaml]
  outputs: [{file: items.csv}]
  python:
    - {name: psql, arguments: [psql.py, dump]}
  targets:
    - {of: local, peer: psql, time_at_most: 1.5}

- name: postgres-write
  about: 5M items from CSV, replacing the rows of a PostgreSQL table
  inputs: [orders]
  postgres: true
  setup: [psql.py, create]
  run: [write.yaml]
  collect: [psql.py, dump, empty]
  outputs: [{file: items.csv}]
  python:
    - {name: psql, arguments: [psql.py, load]}
  targets:
    - {of: local, peer: psql, time_at_most: 1.5}
