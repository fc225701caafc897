name: time
folds: 5
