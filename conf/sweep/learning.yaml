name: learning
sizes: [0.1, 0.325, 0.55, 0.775, 1.0] # of the smallest training fold
draws: 5
