name: breast_cancer
target: target
features: null
exclude: []
groups: null
units: null
