name: iris
target: target
features: null
exclude: []
groups: null
units: null
