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
  run_name: validation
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
  _target_: sklearn.svm.SVC
  C: 1.0
  kernel: rbf
  gamma: scale
  random_state: 0
preprocess:
  name: auto
sweep:
  name: validation
  param: C
  grid:
  - 0.1
  - 1
  - 10
  logspace: null
cv:
  name: auto
  folds: 3
