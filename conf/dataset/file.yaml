name: file
path: ??? # a file, a glob or a list
target: null # a column, or a list of them
features: null # names or globs; by default every numeric column
exclude: []
groups: null # a column whose rows stay on one side of every split
groups_from: null # a pattern whose first group finds the group in that column's text
weights: null # a column of row weights
units: null # a pattern whose first group names the unit that a column belongs to; a second, its time
max_gaps: 0.5 # a column with a larger share of missing values is left out
missing: null # codes that stand for a missing value, such as [-200]
format: null # where the file's name does not tell
sheet: null
encoding: null
names: null # of the columns, for a file without a header
transpose: false # true for a file with a column per trial
axes: null # of a 3-D array, such as [units,bins,trials]
where: {} # dataset.where.NAME=VALUE keeps the trials, units or files with that value; {min:1,max:5} is a range
noun: null # what reports call the features, such as neurons
rate: null # in Hz: says that a table's rows are samples; of a Phy folder without params.py
events: null # a table of trials for a recording, in seconds
signal: null # NWB: the table of units or the sampled series, where there are several
trials: null # NWB: the table of intervals; by default the one with the target
align: null # the trials' column of times from which the window counts; by default their start
window: null # [from,to], without its end
bin: null # the length of a time bin
measures: null # of each window of samples: mean, log_std, log_length, or module.function
bands: null # in Hz, such as [[8,13],[13,30]]: the log of the mean power in each
lags: 0 # how many previous rows to add to each row, or a list; negative ones are later rows
circular: null # degrees or radians, for a target that is an angle; false for one that is not
combine: null # of several files: rows or pseudo
pseudo_trials: null # per class; by default as many as every file has
