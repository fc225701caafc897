name: split
test_size: 0.25
shuffle: false
train_share: 1 # of each fold's training rows
