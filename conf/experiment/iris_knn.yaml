# @package _global_
# K from 1 to 25 on one split.
defaults:
  - override /dataset: iris
  - override /estimator: knn
  - override /sweep: validation
  - override /cv: split

sweep:
  param: n_neighbors
  grid: [1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18, 19, 20, 21, 22, 23, 24, 25]
cv:
  test_size: 0.4
  shuffle: true
seed: 4
