- name: corpus-tags
  about: Capillaries' own tag_and_denormalize case, checked against its baseline
  corpus: scripts/tag_and_denormalize
  run: [script.json, --params, params.json]
  outputs:
    - {file: tag_totals.tsv, sorted: true}
    - {file: tagged_products_for_operator_review.csv}
  targets:
    - {of: local, seconds_under: 0.3}
    - {of: cluster, seconds_under: 1}
