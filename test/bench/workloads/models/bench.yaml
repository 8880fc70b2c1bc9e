- name: models-linear
  about: Exact linear regression on 5M rows from Parquet; RMSE on 100,000 others
  groups: [models]
  inputs: [subscribers]
  run: [linear.yaml]
  python:
    - {name: spark-mllib, arguments: [mllib.py, linear]}
  peer_runs: 1
  collect: [quality.py, rmse]
  targets:
    - {of: local, peer: spark-mllib, speed_at_least: 2}
    - {of: local, peer: spark-mllib, figure: rmse, at_most: 1.01}

- name: models-sgd
  about: Linear regression by SGD, against MLlib's L-BFGS, on 5M rows from Parquet; RMSE on 100,000 others
  groups: [models]
  inputs: [subscribers]
  run: [sgd.yaml]
  python:
    - {name: spark-mllib, arguments: [mllib.py, sgd]}
  peer_runs: 1
  collect: [quality.py, rmse]
  targets:
    - {of: local, peer: spark-mllib, speed_at_least: 2}
    - {of: local, peer: spark-mllib, figure: rmse, at_most: 1.01}

- name: models-logistic
  about: Logistic regression on 5M rows from Parquet; log loss on 100,000 others
  groups: [models]
  inputs: [subscribers]
  run: [logistic.yaml]
  python:
    - {name: spark-mllib, arguments: [mllib.py, logistic]}
  peer_runs: 1
  collect: [quality.py, log_loss]
  targets:
    - {of: local, peer: spark-mllib, speed_at_least: 2}
    - {of: local, peer: spark-mllib, figure: log_loss, at_most: 1.01}

- name: models-tree
  about: A classification tree of depth 5 on 5M rows from Parquet; log loss on 100,000 others
  groups: [models]
  inputs: [subscribers]
  run: [tree.yaml]
  python:
    - {name: spark-mllib, arguments: [mllib.py, tree]}
  peer_runs: 1
  collect: [quality.py, log_loss]
  targets:
    - {of: local, peer: spark-mllib, speed_at_least: 2}
    - {of: local, peer: spark-mllib, figure: log_loss, at_most: 1.01}

- name: models-regression-tree
  about: A regression tree of depth 5 on 5M rows from Parquet; RMSE on 100,000 others
  groups: [models]
  inputs: [subscribers]
  run: [regression_tree.yaml]
  python:
    - {name: spark-mllib, arguments: [mllib.py, regression_tree]}
  peer_runs: 1
  collect: [quality.py, rmse]
  targets:
    - {of: local, peer: spark-mllib, speed_at_least: 2}
    - {of: local, peer: spark-mllib, figure: rmse, at_most: 1.01}

- name: models-kmeans
  about: K-means with 8 clusters on 5M rows from Parquet; inertia on 100,000 others
  groups: [models]
  inputs: [subscribers]
  run: [kmeans.yaml]
  python:
    - {name: spark-mllib, arguments: [mllib.py, kmeans]}
  peer_runs: 1
  collect: [quality.py, inertia]
  targets:
    - {of: local, peer: spark-mllib, speed_at_least: 2}
    - {of: local, peer: spark-mllib, figure: inertia, at_most: 1.01}
