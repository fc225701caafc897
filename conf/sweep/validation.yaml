name: validation
param: ??? # of the estimator, or preprocess.NAME
grid: null
logspace: null # [start, stop, count], in powers of ten
