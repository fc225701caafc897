# @package _global_
# K-means on principal components, without and with weights.
defaults:
  - override /dataset: iris
  - override /estimator: kmeans
  - override /preprocess: pca
  - override /sweep: validation
  - override /cv: none

estimator:
  n_clusters: 3
preprocess:
  n_components: 0.99
sweep:
  param: preprocess.weight
  grid: [false, true]
scoring: matched_accuracy
refit: true
