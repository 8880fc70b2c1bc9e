- name: archive
  about: 10M reviews from a 5 GB tar of NDJSON, kept whole and counted by stars
  inputs: [reviews-tar]
  run: [script.yaml, --set, file=reviews.tar]
  outputs: [{file: stars.csv}]
  targets: &bounded [{of: local, mebibytes_under: 700}]

- name: archive-gzip
  about: the same tar, compressed with gzip
  inputs: [reviews-tgz]
  run: [script.yaml, --set, file=reviews.tar.gz]
  outputs: [{file: stars.csv}]
  targets: *bounded
