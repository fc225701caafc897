name: auto
folds: 5
