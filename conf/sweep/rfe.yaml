name: rfe
step: 1 # features dropped at a time: a count or a fraction
