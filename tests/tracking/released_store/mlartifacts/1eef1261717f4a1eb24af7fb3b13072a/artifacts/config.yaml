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
  run_name: rfe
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
  _target_: sklearn.discriminant_analysis.LinearDiscriminantAnalysis
preprocess:
  name: auto
sweep:
  name: rfe
  step: 1
cv:
  name: auto
  folds: 3
