name: split
test_size: 0.25
shuffle: false
