scoring: null
positive_label: null
goal: null
seed: 0
n_jobs: 1
shortcuts: true
resume: false
refit: false
holdout:
  size: null
  shuffle: false
tracking:
  uri: null
  experiment: fdc
  run_name: multirun
dask:
  address: null
dataset:
  name: iris
  target: target
  features: null
  exclude: []
  groups: null
  units: null
estimator:
  _target_: sklearn.neighbors.KNeighborsClassifier
  n_neighbors: 5
preprocess:
  name: auto
sweep:
  name: dropping
  sizes: auto
  draws: 2
cv:
  name: auto
  folds: 3
