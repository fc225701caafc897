# @package _global_
# A dropping curve at Yellowbrick's five default sizes.
defaults:
  - override /dataset: digits
  - override /estimator: svc
  - override /sweep: dropping

sweep:
  sizes: [0.1, 0.325, 0.55, 0.775, 1.0]
  draws: 5
