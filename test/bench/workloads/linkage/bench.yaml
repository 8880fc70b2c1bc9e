- name: linkage
  about: 1M contacts from CSV, linked by 5 rules and 7 comparisons with no labels, and clustered; CSV out
  inputs: [contacts]
  python:
    - {name: splink, arguments: [link_splink.py]}
  peer_runs: 1
  variants:
    - {name: local-household, arguments: [--params, household.yaml]}
  collect: [link_quality.py]
  targets:
    - {of: local, peer: splink, speed_at_least: 1}
    - {of: local, peer: splink, figure: f1, at_least: 0.99}
    - {of: local-household, figure: f1, at_least: 0.95}
