defaults:
  - _self_
  - dataset: digits
  - estimator: auto
  - preprocess: auto
  - sweep: dropping
  - cv: auto
  - chance: none
  - experiment: null

by: null # file, or a column of trials or units: a run for each value, and their mean
scoring: null # the estimator's own score; or a name, or a list whose first entry leads
positive_label: null # the class that f1, precision and recall are about
max_fpr: 0.05 # the share of false alarms that scoring=recall_at_fpr allows
goal: null # the score to reach; by default 95% of the way from the baseline to the best
require_goal: false # exit with code 3 if the goal is missed or chance is not beaten
select: auto # the point that is named, held out and saved: auto, best, or a size
seed: 0
n_jobs: -1
max_minutes: null # stop each curve at a whole draw once this time is spent
shortcuts: true
resume: false
refit: false

holdout:
  size: null # rows kept out of the sweep: a count or a fraction
  shuffle: false
  path: null # or a second file, read like the first

plot:
  style: screen # or paper: one column wide, with no title or forecast, and also as PDF
  title: null # by default the model and the data
  logx: null # by default the values of x decide
  train: null # whether to draw the training scores; by default for one curve, but not for paper

tracking:
  uri: null # else MLFLOW_TRACKING_URI, else mlflow.db in the launch folder
  experiment: null # else MLFLOW_EXPERIMENT_NAME or MLFLOW_EXPERIMENT_ID, else fdc
  run_name: null

dask:
  address: null

hydra:
  # Microseconds, so that commands which start together do not share a folder.
  run:
    dir: outputs/${now:%Y-%m-%d}/${now:%H-%M-%S-%f}
  sweep:
    dir: outputs/${now:%Y-%m-%d}/${now:%H-%M-%S-%f}
