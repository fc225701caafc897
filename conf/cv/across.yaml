name: across
column: ??? # each of its values is left out in turn
train: null # or the values to train on
test: null # and those to test on
train_share: 1 # of each fold's training rows
