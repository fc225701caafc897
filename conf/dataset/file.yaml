name: file
path: ???
target: null # a column, or a list of them
features: null # names or globs; by default every numeric column
exclude: []
groups: null # a column whose rows stay on one side of every split
units: null # a pattern whose first group names the unit that a column belongs to
sheet: null
missing: null # codes that stand for a gap, such as [-200]
encoding: null
