name: forward
max_size: 20 # or all features, if they are fewer
fixed: [] # names that are in every set
costs: null # prices by name, such as {light:5,co2:40}; any other name's is 1
