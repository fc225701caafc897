name: file
path: ???
target: null # a column, or a list of them
features: null # names or globs; by default every numeric column
exclude: []
groups: null # a column whose rows stay on one side of every split
groups_from: null # a pattern whose first group finds the group in that column's text
weights: null # a column of row weights
units: null # a pattern whose first group names the unit that a column belongs to
max_gaps: 0.5 # a column with a larger share of gaps is left out
missing: null # codes that stand for a gap, such as [-200]
format: null # where the file's name does not tell
sheet: null
encoding: null
names: null # of the columns, for a file without a header
transpose: false # true for a file with a column per trial
axes: null # of a 3-D array, such as [units,bins,trials]
