# @package _global_
# A linear SVC on three plain folds, with two scorers.
defaults:
  - override /dataset: digits
  - override /estimator: svc
  - override /sweep: none
  - override /cv: kfold

estimator:
  kernel: linear
cv:
  folds: 3
scoring: [accuracy, precision_macro]
