- name: models-als
  about: ALS of rank 10, 10 iterations, on 5M ratings from CSV; RMSE on 500,000 others
  groups: [models]
  inputs: [ratings]
  python:
    - {name: spark-mllib, arguments: [als_spark.py]}
  peer_runs: 1
  collect: [als_error.py]
  targets:
    - {of: local, peer: spark-mllib, speed_at_least: 2}
    - {of: local, peer: spark-mllib, figure: rmse, at_most: 1.02}
