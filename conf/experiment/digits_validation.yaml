# @package _global_
# A validation curve over C.
defaults:
  - override /dataset: digits
  - override /estimator: svc
  - override /sweep: validation

estimator:
  kernel: linear
sweep:
  param: C
  logspace: [-10, 0, 10]
cv:
  folds: 3
