- name: overhead
  about: three rows from CSV to CSV, and the same through 20 more nodes
  driver: nodes
  outputs: [{file: rows.csv}]
  targets:
    - {of: local, seconds_under: 0.1}
    - {of: cluster, figure: milliseconds_per_node, at_most: 50}
