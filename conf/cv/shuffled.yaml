name: shuffled
folds: 5
