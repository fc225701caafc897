# @package _global_
# Three models on one split, each refitted on all rows.
defaults:
  - override /dataset: iris
  - override /sweep: none
  - override /cv: split

cv:
  test_size: 0.4
  shuffle: true
seed: 4
refit: true

hydra:
  mode: MULTIRUN
  sweeper:
    params:
      estimator: logistic,knn,variants/knn1
