# @package _global_
# The chosen K, refitted on all rows and logged as a model.
defaults:
  - override /dataset: iris
  - override /estimator: knn
  - override /sweep: none

estimator:
  n_neighbors: 11
refit: true
