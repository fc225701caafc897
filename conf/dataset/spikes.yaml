# A simulated population of Poisson neurons, each tuned to one direction.
name: spikes
n_trials: 400
n_neurons: 64
n_classes: 8
seed: 0 # of the population; the run's own seed changes the draws alone
target: target
features: null
exclude: []
groups: null
groups_from: null
weights: null
units: null
max_gaps: 0.5
where: {}
noun: null
