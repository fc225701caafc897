name: auto
folds: 5
train_share: 1 # of each fold's training rows
