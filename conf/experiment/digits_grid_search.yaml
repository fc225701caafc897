# @package _global_
# C is chosen on the first 1,000 rows, and tested on the other 797.
defaults:
  - override /dataset: digits
  - override /estimator: svc
  - override /sweep: validation

estimator:
  kernel: linear
sweep:
  param: C
  logspace: [-6, -1, 10]
cv:
  folds: 3
holdout:
  size: 797
