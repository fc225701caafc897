# @package _global_
# A linear SVC, tested on the last 100 rows.
defaults:
  - override /dataset: digits
  - override /estimator: svc
  - override /sweep: none
  - override /cv: split

estimator:
  kernel: linear
cv:
  test_size: 100
