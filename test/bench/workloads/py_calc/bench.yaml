- name: py_calc
  about: 1M rows from CSV through four Python formulas, CSV out
  inputs: [shipments]
  outputs: [{file: priced.csv}]
  python:
    - {name: python-loop, arguments: [loop.py]}
    - {name: python-calls, arguments: [loop.py, calls], no_output: true}
  variants:
    - {name: local-1-worker, arguments: [--workers, "1"]}
    - {name: local-2-workers, arguments: [--workers, "2"]}
  targets:
    - {of: local, peer: python-loop, time_at_most: 1.5}
