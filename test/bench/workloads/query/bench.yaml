- name: query
  about: point queries with random keys on an index of 10M rows, over 8 connections, beside the same server's /healthz
  driver: query
  targets:
    - {of: local, figure: share_of_empty_handler, at_least: 0.5}
    - {of: local, figure: warm_p99_ms, at_most: 5}
    - {of: local, figure: compacted_share_of_one_part, at_least: 0.9}
    - {of: cluster, figure: share_of_empty_handler, at_least: 0.5}
    - {of: cluster, figure: warm_p99_ms, at_most: 5}
    - {of: cluster, figure: cold_p99_ms, at_most: 50}
    - {of: cluster, figure: compacted_share_of_one_part, at_least: 0.9}
